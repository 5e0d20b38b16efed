import { groupBy } from '@kopiur/shared/group';
import { Counter, Gauge, Registry } from 'prom-client';
import { COUNTERS, type CounterName, type Labels } from '../pass/counts.ts';
import { GAUGES, gauges, type Sample } from './families.ts';

/** With the counters, once as text and once as JSON, this stays under a ConfigMap's 1 MiB. */
const MAX_GAUGE_BYTES = 620_000;

/** As many samples from the start as fit. A sample's JSON is longer than its line of text. */
export function fit<T extends Sample<string>>(samples: readonly T[], bytes: number): T[] {
  let used = 0;
  return samples.filter((sample) => {
    used += Buffer.byteLength(JSON.stringify(sample));
    return used <= bytes;
  });
}

/** The Prometheus text. The same objects give the same text, so that it is written only when they change. */
export function render(current: readonly Sample[], counters: readonly Sample<CounterName>[]): Promise<string> {
  const byName = groupBy(current, ({ name }) => name);
  const kept = fit(
    Object.keys(GAUGES).flatMap((name) => byName.get(name) ?? []),
    MAX_GAUGE_BYTES,
  );
  const dropped = gauges({}, { metrics_dropped_series: current.length - kept.length });
  const families = groupBy<Sample<string>>([...dropped, ...kept, ...counters], ({ name }) => name);

  const registry = new Registry();
  for (const [name, help] of Object.entries({ ...GAUGES, ...COUNTERS })) {
    const samples = families.get(name)?.map(({ labels, value }) => ({ labels: withValues(labels), value }));
    if (!samples) continue;
    const labelNames = [...new Set(samples.flatMap(({ labels }) => Object.keys(labels)))];
    const options = { name: `kopiur_${name}`, help, labelNames, registers: [registry] };
    const metric = name in COUNTERS ? new Counter(options) : new Gauge(options);
    for (const { labels, value } of samples) metric.inc(labels, value);
  }
  return registry.metrics();
}

function withValues(labels: Labels): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).flatMap(([key, value]) => (value ? [[key, value]] : [])));
}
