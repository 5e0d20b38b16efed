import { createLogger } from '@kopiur/shared/log';
import { Hono } from 'hono';
import { env } from 'hono/adapter';
import { apiReader } from './api-reader.ts';
import { createApp } from './app.ts';
import { CommonEnvironment, onlyNamespace, readEnvironment } from './environment.ts';

function appFrom(variables: unknown): Hono {
  const settings = readEnvironment(CommonEnvironment, variables);
  const { KOPIUR_API_URL: url, KOPIUR_API_TOKEN: token } = settings;
  return createApp({
    token: settings.KOPIUR_WEBHOOK_TOKEN,
    reader: url === undefined ? undefined : apiReader({ url, token, namespace: onlyNamespace(settings) }),
    log: createLogger({ level: settings.KOPIUR_LOG_LEVEL, format: settings.KOPIUR_LOG_FORMAT, write: console.error }),
  });
}

let app: Hono | undefined;

// Workers hand their variables over with the first request, so the app cannot be made any sooner.
const host = new Hono().all('*', (c) => {
  app ??= appFrom({ ...env(c) });
  return app.fetch(c.req.raw);
});

/**
 * The webhook for Bun, Deno and Workers, set up from the runtime's environment variables.
 *
 * @example
 * export { default } from 'kopiur-ts/webhook';
 */
export const handler: { fetch: Hono['fetch'] } = { fetch: host.fetch };
