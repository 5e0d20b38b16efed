// A CronJob cannot be scraped, so each pass leaves its series in a ConfigMap, and pushes them if told where.
import { applyActions, type Writer } from '../pass/apply.ts';
import { mergePatch } from '../pass/merge-patch.ts';
import type { Report } from '../pass/options.ts';
import { managedObject, Plan } from '../pass/plan.ts';
import type { Settings } from '../settings.ts';
import { advanceCounters, incrementsOf, readCounters } from './counters.ts';
import { gauges } from './families.ts';
import { currentGauges } from './gauges.ts';
import { render } from './render.ts';
import { withSettled } from './settled.ts';

const PUSH_TIMEOUT_MS = 10_000;
const LAST_SUCCESS = 'kopiur_pass_last_success_timestamp_seconds';

export async function publishMetrics(settings: Settings, report: Report, writer: Writer): Promise<void> {
  const { view, clock, lease } = writer;
  const round = { view, now: clock.now(), settings };
  const { configMapName: name, pushUrl } = settings.metrics;
  const stored = await view.get('ConfigMap', name, settings.namespace);
  // It has been deleted, and with it the series of the settled namespaces.
  if (stored?.data?.metrics === undefined && !view.hasRead('everywhere')) await view.read(['everywhere']);
  const counters = advanceCounters(readCounters(stored?.data?.counters), incrementsOf(report), view);
  // In whole minutes, so that the text stays the same from pass to pass.
  const offset = Math.round(lease.clockOffsetMs / 60_000) * 60 || undefined;
  const current = [
    ...gauges({}, { pass_faults: report.faults.length, pass_clock_offset_seconds: offset }),
    ...(await currentGauges(round)),
  ];
  const all = withSettled(current, stored?.data?.metrics ?? '', view);
  const data = { metrics: await render(all, counters), counters: JSON.stringify(counters) };

  const plan = new Plan(round);
  if (!stored) {
    const configMap = { ...managedObject('ConfigMap', { name, namespace: settings.namespace }), data };
    plan.create(configMap);
  } else if (mergePatch({ metrics: stored.data?.metrics, counters: stored.data?.counters }, data)) {
    plan.patch(stored, { data });
  }
  await applyActions(writer, plan.finish().actions);
  if (pushUrl) await push(pushUrl, data.metrics, round.now);
}

/** PUT replaces the whole group, so that the series of a deleted object goes. */
async function push(pushUrl: string, metrics: string, now: number): Promise<void> {
  const url = new URL(pushUrl);
  const headers = new Headers({ 'content-type': 'text/plain; version=0.0.4' });
  // fetch refuses a URL with credentials, in an error that would put them in the log.
  if (url.username || url.password) {
    const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
    Object.assign(url, { username: '', password: '' });
  }
  const time = `# HELP ${LAST_SUCCESS} When a pass last ran to its end.\n# TYPE ${LAST_SUCCESS} gauge\n${LAST_SUCCESS} ${Math.floor(now / 1000)}\n`;
  const request = { method: 'PUT', headers, body: metrics + time, signal: AbortSignal.timeout(PUSH_TIMEOUT_MS) };
  const response = await fetch(url, request).catch((error: Error) => {
    throw new Error(`${url.host} (metrics.pushUrl) cannot be reached: ${error.cause ?? error.message}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} (metrics.pushUrl) answered the push with HTTP ${response.status}.`);
}
