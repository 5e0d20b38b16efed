#!/usr/bin/env node
import { createLogger, escapeControls, messageOf } from '@kopiur/shared/log';
import { createApp } from '../app.ts';
import { clusterReader } from './cluster.ts';
import { Admissions, createMetricsApp } from './metrics.ts';
import { listen } from './server.ts';
import { readSettings, USAGE } from './settings.ts';

async function serve(): Promise<void> {
  const settings = readSettings(process.env);
  const { KOPIUR_TLS_CERT_FILE: cert, KOPIUR_TLS_KEY_FILE: key, KOPIUR_LISTEN_ADDRESS: address } = settings;
  const { KOPIUR_LOG_LEVEL: level, KOPIUR_LOG_FORMAT: format } = settings;
  const log = createLogger({ level, format, write: console.error });
  const reader = clusterReader(settings);
  const admissions = new Admissions();
  const tls = cert && key ? { cert, key } : undefined;

  const app = createApp({ reader, log, token: settings.KOPIUR_WEBHOOK_TOKEN, onDecision: admissions.record });
  const webhook = await listen(app, { port: settings.PORT ?? (tls ? 8443 : 8080), address, tls, log });

  // Second, so that its probes pass only once reviews are answered.
  const { KOPIUR_NAMESPACE: namespace, KOPIUR_METRICS_CONFIGMAP: configMap, KOPIUR_LEASE: lease } = settings;
  const relay = reader && { reader, namespace, configMap, lease };
  const port = settings.KOPIUR_METRICS_PORT;
  const metrics =
    port === undefined ? undefined : await listen(createMetricsApp(admissions, relay, log), { port, address, log });

  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, async () => {
      log.info('stopping', { signal });
      await Promise.all([webhook.stop(), metrics?.stop()]);
      process.exit(0);
    });
  }
  log.info('listening', { port: webhook.port, tls: Boolean(tls), metricsPort: metrics?.port });
  if (!reader) log.warn('no API server is known: ClusterRepository references are denied, other lookups are skipped');
}

const [argument] = process.argv.slice(2);
if (argument === '--help' || argument === '-h') console.log(USAGE);
else if (argument !== undefined) {
  console.error(`kopiur-webhook takes no arguments.\n\n${USAGE}`);
  process.exitCode = 2;
} else {
  serve().catch((error: unknown) => {
    console.error(escapeControls(`kopiur-webhook cannot start: ${messageOf(error)}`));
    process.exit(1);
  });
}
