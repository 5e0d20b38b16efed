// The console in a pod, behind a proxy that signs people in. Its own account may do nothing but impersonate.
import { createApi, loadConfig, openTransport } from '@kopiur/controller/kube';
import { createLogger, escapeControls, messageOf } from '@kopiur/shared/log';
import { listen } from '@kopiur/webhook/server';
import { Hono } from 'hono';
import { Counter, Registry } from 'prom-client';
import { awaitingAdmission } from '../cluster/connect.ts';
import { createConsole, readAssets } from './app.ts';
import { identify } from './request/identity.ts';
import { readSettings, type Settings } from './request/settings.ts';
import type { Host } from './request/visit.ts';

/** Each request gets a client of its own, which has its user before it can send anything. */
function impersonating({ auth, namespace }: Settings): Host['connect'] {
  return async (request) => {
    const identity = identify(request.headersDistinct, auth);
    const { user, groups, email } = identity;
    const config = loadConfig();
    config.actAs(user, groups, email && auth.impersonateExtraKeys.includes('email') ? { email: [email] } : {});
    const transport = awaitingAdmission(await openTransport(config, 'kopiur-ui'));
    const cluster = { api: createApi(transport), transport, namespace: 'default', operatorNamespace: namespace };
    return { cluster, identity, close: transport.close };
  };
}

async function serve(settings: Settings): Promise<void> {
  const { port, opsPort, address, tls, limits } = settings;
  const log = createLogger({ ...settings.logging, write: console.error });
  const registry = new Registry();
  const requests = new Counter({
    name: 'kopiur_ui_requests_total',
    help: 'Requests that the console has answered.',
    labelNames: ['route', 'status', 'identity_source'],
    registers: [registry],
  });
  const app = createConsole({
    base: '',
    readOnly: false,
    limits,
    assets: readAssets(),
    log,
    connect: impersonating(settings),
    count: (labels) => requests.inc(labels),
  });
  const probes = (): Hono => new Hono().on('GET', ['/healthz', '/readyz'], (c) => c.text('ok'));
  // Knative gives a container one port.
  const front = opsPort === undefined ? probes().mount('/', app.fetch, { replaceRequest: false }) : app;
  const main = await listen(front, { port, address, tls, log });
  const metrics = probes().get('/metrics', async (c) =>
    c.body(await registry.metrics(), 200, { 'content-type': registry.contentType }),
  );
  const ops = opsPort === undefined ? undefined : await listen(metrics, { port: opsPort, address, log });
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, async () => {
      await Promise.all([main.stop(), ops?.stop()]);
      process.exit(0);
    });
  }
  log.info('listening', { port: main.port, opsPort: ops?.port, tls: Boolean(tls) });
}

try {
  await serve(readSettings(process.env));
} catch (error) {
  console.error(escapeControls(`The console cannot start: ${messageOf(error)}`));
  process.exit(1);
}
