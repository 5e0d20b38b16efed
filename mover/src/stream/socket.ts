// How a relay reaches a mover that has no token and no port: it execs the bridge, which joins the mover's Unix socket.

import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ATTACH_STEP, RELAY_WAIT_SECONDS } from '@kopiur/shared/mover/stream';
import type { Environment } from '../base/environment.ts';
import { interrupted, MoverError } from '../base/failure.ts';
import type { Context } from '../kopia/context.ts';
import { Link } from './link.ts';

export const BRIDGE_COMMAND = 'bridge';
export const BEAT_EVERY_MS = 5000;
const SILENCE_MS = 24 * BEAT_EVERY_MS;

function socketPath(env: Environment): string {
  return path.join(env.TMPDIR || tmpdir(), 'stream.sock');
}

/** A mover takes one relay and no second, so one mover pod never has its command started twice. */
export async function withRelay<T>({ env, signal, log }: Context, use: (link: Link) => Promise<T>): Promise<T> {
  const server = createServer().listen(socketPath(env));
  server.maxConnections = 1;
  log.info('waiting for the relay');
  const patience = AbortSignal.timeout(RELAY_WAIT_SECONDS * 1000);
  let socket: Socket;
  try {
    [socket] = await once(server, 'connection', { signal: AbortSignal.any([signal, patience]) });
  } catch (error) {
    if (signal.aborted) throw interrupted(ATTACH_STEP);
    if (!patience.aborted) throw error;
    const message = `No relay came within ${RELAY_WAIT_SECONDS} s, so the command did not run. Look at the Jobs in the operator's namespace.`;
    throw new MoverError('Interrupted', message, { op: ATTACH_STEP });
  } finally {
    server.close();
  }
  // Whoever reads next learns of it.
  socket.on('error', () => undefined);
  const hangUp = (): void => void socket.destroy();
  const write = (...parts: Buffer[]): Promise<void> =>
    new Promise((resolve) => socket.write(Buffer.concat(parts), () => resolve()));
  signal.addEventListener('abort', hangUp);
  try {
    return await use(new Link({ input: socket, write, peer: 'relay', silenceMs: SILENCE_MS }));
  } catch (error) {
    throw signal.aborted ? interrupted() : error;
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
}

/** Run by an exec into the mover's container, with which it ends. The mover listens once its repository is open. */
export async function bridge(env: Environment): Promise<void> {
  for (const giveUpAt = Date.now() + RELAY_WAIT_SECONDS * 1000; Date.now() < giveUpAt; await sleep(100)) {
    const socket = connect(socketPath(env));
    if (!(await once(socket, 'connect').catch(() => false))) continue;
    process.stdout.on('error', () => socket.destroy());
    process.stdin.pipe(socket).pipe(process.stdout);
    await new Promise((resolve) => socket.on('error', resolve).on('close', resolve));
    process.stdin.destroy();
    return;
  }
}
