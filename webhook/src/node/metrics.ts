import type { KopiurKind } from '@kopiur/shared/api';
import type { Logger } from '@kopiur/shared/log';
import { annotations } from '@kopiur/shared/names';
import { Hono } from 'hono';
import * as v from 'valibot';
import { withProbes } from '../app.ts';
import type { OpenReader } from '../deadline.ts';

/** Where a pass leaves its metrics and the time of its last success. */
export interface Relay {
  reader: OpenReader;
  namespace: string;
  configMap: string;
  lease: string;
}

const RELAY_TIMEOUT_MS = 8000;
const Published = v.object({ data: v.object({ metrics: v.string() }) });

/** Counts verdicts. Both labels come from closed sets, so they need no escaping. */
export class Admissions {
  readonly #counts = new Map<KopiurKind, { allowed: number; denied: number }>();

  record = (kind: KopiurKind, allowed: boolean): void => {
    const counts = this.#counts.get(kind) ?? { allowed: 0, denied: 0 };
    counts[allowed ? 'allowed' : 'denied'] += 1;
    this.#counts.set(kind, counts);
  };

  render(): string {
    const samples = [...this.#counts].flatMap(([kind, counts]) =>
      Object.entries(counts).map(([decision, count]) => `{kind="${kind}",decision="${decision}"} ${count}`),
    );
    return family('kopiur_webhook_admission_total', 'counter', 'Objects that the webhook has judged.', samples);
  }
}

/** The metrics port: the webhook's own counter, and what the last pass published. */
export function createMetricsApp(admissions: Admissions, relay: Relay | undefined, log: Logger): Hono {
  return withProbes(new Hono()).get('/metrics', async (c) => {
    try {
      const text = admissions.render() + (relay ? await relayed(relay) : '');
      return c.text(text, 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' });
    } catch (error) {
      // Half an answer would read as "no failed backups". A failed scrape shows in `up`.
      log.warn("the pass's metrics cannot be read", { error: String(error) });
      return c.text(`The pass's metrics cannot be read: ${error}\n`, 503);
    }
  });
}

async function relayed({ reader, namespace, configMap, lease }: Relay): Promise<string> {
  const cluster = reader(AbortSignal.timeout(RELAY_TIMEOUT_MS));
  const [published, held] = await Promise.all([
    cluster.get('ConfigMap', configMap, namespace),
    cluster.get('Lease', lease, namespace),
  ]);
  const text = v.is(Published, published) ? `${published.data.metrics.trimEnd()}\n` : '';
  const lastGood = Date.parse(held?.metadata.annotations?.[annotations.lastGoodPass] ?? '');
  const samples = Number.isNaN(lastGood) ? [] : [` ${lastGood / 1000}`];
  return (
    text + family('kopiur_pass_last_success_timestamp_seconds', 'gauge', 'When a pass last ran to its end.', samples)
  );
}

function family(name: string, type: 'counter' | 'gauge', help: string, samples: string[]): string {
  if (samples.length === 0) return '';
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...samples.map((sample) => name + sample), ''].join('\n');
}
