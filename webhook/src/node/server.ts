import { once } from 'node:events';
import { readFileSync, watchFile } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { getRequestListener } from '@hono/node-server';
import type { Logger } from '@kopiur/shared/log';

interface TlsFiles {
  cert: string;
  key: string;
}

export interface Listening {
  port: number;
  /** Takes no more connections, and resolves once the requests under way are answered. */
  stop(): Promise<void>;
}

interface Listener {
  port: number;
  address: string | undefined;
  tls?: TlsFiles | undefined;
  log: Logger;
}

/** The longest that an API server waits for a webhook. */
const LONGEST_REQUEST_MS = 30_000;
const timeouts = {
  requestTimeout: LONGEST_REQUEST_MS,
  headersTimeout: LONGEST_REQUEST_MS,
  // Longer than the API server keeps an idle connection (90 s), or it could send on one that we are closing.
  keepAliveTimeout: 120_000,
};

export async function listen(
  app: { fetch: Parameters<typeof getRequestListener>[0] },
  { port, address, tls, log }: Listener,
): Promise<Listening> {
  const server = tls ? createTlsServer(tls, log) : http.createServer(timeouts);
  server.on('request', getRequestListener(app.fetch));
  await once(server.listen(port, address), 'listening');
  const bound = server.address();
  return { port: typeof bound === 'object' && bound ? bound.port : port, stop: () => drain(server) };
}

function createTlsServer(files: TlsFiles, log: Logger): https.Server {
  const read = (): https.ServerOptions => ({ cert: readFileSync(files.cert), key: readFileSync(files.key) });
  const reload = (): void => {
    try {
      server.setSecureContext(read());
      log.info('certificate reloaded');
    } catch (error) {
      log.warn('the new certificate cannot be used, so the old one is kept', { error: String(error) });
    }
  };
  // The kubelet swaps a symlink above the files, which polling sees and a watch on the files does not.
  for (const file of [files.cert, files.key]) watchFile(file, { interval: 1000, persistent: false }, reload);
  const server = https.createServer({ ...timeouts, ...read() });
  return server;
}

async function drain(server: http.Server | https.Server): Promise<void> {
  // close() ends only the connections that are idle at that moment.
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const lastCall = setTimeout(() => server.closeAllConnections(), LONGEST_REQUEST_MS);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(lastCall);
}
