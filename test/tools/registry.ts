// An OCI registry over plain HTTP: Debian's build of the reference implementation.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { accepts, freePort, LOOPBACK, startDaemon } from './daemon.ts';
import { unpackedPackage } from './system.ts';

/** Nothing can be fetched from inside the cluster, so a tier calls this before it boots one. */
export async function registryProgram() {
  return path.join(await unpackedPackage('docker-registry'), 'usr/bin/docker-registry');
}

/** `address` is host:port. The node pulls over plain HTTP only from loopback, and pods reach only NODE_ADDRESS. */
export async function startRegistry({ host = LOOPBACK } = {}) {
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-registry-'));
  const port = await freePort(host);
  const address = `${host}:${port}`;
  const config = { version: 0.1, storage: { filesystem: { rootdirectory: folder } }, http: { addr: address } };
  await writeFile(path.join(folder, 'config.json'), JSON.stringify(config));
  const server = startDaemon(await registryProgram(), ['serve', path.join(folder, 'config.json')], { folder });
  await server.ready(() => accepts(port, host));
  return { address, stop: () => server.stop().then(() => rm(folder, { recursive: true })) };
}
