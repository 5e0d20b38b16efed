// Stands in for the API server's exec. Commands run on this machine, and the pod `mover` runs the real bridge.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { WebSocketServer } from 'ws';
import { LOOPBACK } from '../tools/daemon.ts';
import { folder, moverFile } from './kit.ts';
import { privateCertificate } from './servers.ts';

/** `scratch` is the mover's TMPDIR, and commands run in `cwd`. `env` is what a relay needs. */
export async function startExecServer(test, { scratch, cwd }) {
  const { cert, key } = await privateCertificate(test);
  const server = createServer({ cert, key }).listen(0, LOOPBACK);
  const sockets = {};
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const url = new URL(request.url, 'https://api');
    const pod = url.pathname.split('/').at(-2);
    const asked = url.searchParams.getAll('command');
    const [file, ...args] = pod === 'mover' ? [process.execPath, moverFile(), asked.at(-1)] : asked;
    const child = spawn(file, args, { cwd, env: { PATH: process.env.PATH, TMPDIR: scratch }, detached: true });
    sockets[pod] = socket;
    const send = (channel, bytes) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(bytes)]));
    child.stdout.on('data', (bytes) => send(1, bytes));
    child.stderr.on('data', (bytes) => send(2, bytes));
    child.stdin.on('error', () => undefined);
    socket.on('message', (bytes) => (bytes[0] === 255 ? child.stdin.end() : child.stdin.write(bytes.subarray(1))));
    socket.on('close', () => child.stdin.end());
    const kill = () => process.kill(-child.pid, 'SIGKILL');
    let hasEnded = false;
    child.on('close', (code) => {
      hasEnded = true;
      send(3, JSON.stringify(code === 0 ? { status: 'Success' } : { status: 'Failure', message: `exit code ${code}` }));
      socket.close();
    });
    test.onTestFinished(() => void (hasEnded || kill()));
  });
  await once(server, 'listening');
  test.onTestFinished(() => void server.close());
  const env = {
    KUBERNETES_SERVICE_HOST: LOOPBACK,
    KUBERNETES_SERVICE_PORT: String(server.address().port),
    KOPIUR_SERVICE_ACCOUNT_DIR: await folder({ token: 'token', 'ca.crt': cert }),
  };
  return { env, sockets };
}
