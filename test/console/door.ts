// A way from this machine's loopback into the cluster's. The two share no network, but they do share files.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { LOOPBACK } from '../tools/daemon.ts';

export async function relay(from, to) {
  const server = createServer((socket) => pipeline(socket, connect(to), socket, () => {}));
  await once(server.listen(from), 'listening');
  return server.unref();
}

/** `use` gets the port, which the console must take inside too since it checks `Host`, and the socket to relay from. */
export async function withDoor(use) {
  const folder = mkdtempSync(path.join(tmpdir(), 'kopiur-door-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  const socket = path.join(folder, 'socket');
  const server = await relay({ host: LOOPBACK, port: 0 }, { path: socket });
  return use(`${server.address().port}`, socket);
}
