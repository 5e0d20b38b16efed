import { groupBy } from '@kopiur/shared/group';
import { Counter, Gauge, Registry } from 'prom-client';
import { BUCKETS, COUNTERS, type CounterName, DURATIONS, type Labels } from '../pass/counts.ts';
import { GAUGES, gauges, type Sample } from './families.ts';

/** With the counters, once as text and once as JSON, this stays under a ConfigMap's 1 MiB. */
const MAX_GAUGE_BYTES = 620_000;

/** Among the current samples, it is how many an earlier text has left out. */
export const DROPPED = 'metrics_dropped_series';

/** As many samples from the start as fit. A sample's JSON is longer than its line of text. */
export function fit<T extends Sample<string>>(samples: readonly T[], bytes: number): T[] {
  let used = 0;
  return samples.filter((sample) => {
    used += Buffer.byteLength(JSON.stringify(sample));
    return used <= bytes;
  });
}

/** The Prometheus text. The same objects give the same text, so that it is written only when they change. */
export async function render(current: readonly Sample[], counters: readonly Sample<CounterName>[]): Promise<string> {
  const byName = groupBy(current, ({ name }) => name);
  const offered = Object.keys(GAUGES).flatMap((name) => (name === DROPPED ? [] : (byName.get(name) ?? [])));
  const kept = fit(offered, MAX_GAUGE_BYTES);
  const dropped = gauges(
    {},
    { [DROPPED]: Math.max(offered.length - kept.length, byName.get(DROPPED)?.[0]?.value ?? 0) },
  );
  const families = groupBy<Sample<string>>([...dropped, ...kept, ...counters], ({ name }) => name);

  const registry = new Registry();
  for (const [name, help] of Object.entries({ ...GAUGES, ...COUNTERS })) {
    const samples = families.get(name)?.map(({ labels, value }) => ({ labels: withValues(labels), value }));
    if (!samples || name === DURATIONS) continue;
    const labelNames = [...new Set(samples.flatMap(({ labels }) => Object.keys(labels)))];
    const options = { name: `kopiur_${name}`, help, labelNames, registers: [registry] };
    const metric = name in COUNTERS ? new Counter(options) : new Gauge(options);
    for (const { labels, value } of samples) metric.inc(labels, value);
  }
  return (await registry.metrics()) + histogram(families.get(DURATIONS) ?? []);
}

/** prom-client cannot take up a histogram from stored counts. The labels are the operator's own words. */
function histogram(samples: readonly Sample<string>[]): string {
  if (samples.length === 0) return '';
  const name = `kopiur_${DURATIONS}`;
  const series = groupBy(samples, ({ labels }) => `operation="${labels.operation}",result="${labels.result}"`);
  const lines = [...series].flatMap(([labels, own]) => {
    const upTo = (bound: number): number =>
      own.reduce(
        (sum, { labels: { le }, value }) => (le && Number(le.replace('Inf', 'Infinity')) <= bound ? sum + value : sum),
        0,
      );
    return [
      ...BUCKETS.map((bound) => `${name}_bucket{${labels},le="${bound}"} ${upTo(bound)}`),
      `${name}_bucket{${labels},le="+Inf"} ${upTo(Infinity)}`,
      `${name}_sum{${labels}} ${own.find(({ labels: { le } }) => !le)?.value ?? 0}`,
      `${name}_count{${labels}} ${upTo(Infinity)}`,
    ];
  });
  return `\n# HELP ${name} ${COUNTERS[DURATIONS]}\n# TYPE ${name} histogram\n${lines.join('\n')}\n`;
}

function withValues(labels: Labels): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).flatMap(([key, value]) => (value ? [[key, value]] : [])));
}
