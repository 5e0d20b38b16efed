// Runs the webhook as a process of its own, on loopback.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { accepts, freePort, LOOPBACK } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';

const webhookBundle = path.join(projectRoot, 'dist/webhook.js');

/** Starts a server with only this environment, and waits until its port takes connections. */
export async function startServer(port, program, args, env = {}) {
  const child = execa(program, args, { env, extendEnv: false, reject: false, all: true, buffer: false });
  const server = {
    port,
    pid: child.pid,
    url: `http://${LOOPBACK}:${port}`,
    log: '',
    /** Sends SIGTERM, and resolves with the exit code. */
    async stop() {
      child.kill();
      return (await child).exitCode;
    },
  };
  child.all.on('data', (chunk) => {
    server.log += chunk;
  });
  const ended = child.then(() => 'ended');
  while (!(await accepts(port))) {
    if (await Promise.race([ended, sleep(2)])) throw new Error(`${program} ended before it listened:\n${server.log}`);
  }
  return server;
}

/** The bundle that the image runs. */
export async function startWebhook(env = {}, { node = process.execPath, port = 0 } = {}) {
  const PORT = port || (await freePort());
  return startServer(PORT, node, [webhookBundle], { PORT: String(PORT), KOPIUR_LISTEN_ADDRESS: LOOPBACK, ...env });
}
