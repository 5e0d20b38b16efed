import { createLogger } from '@kopiur/shared/log';
import { annotations } from '@kopiur/shared/names';
import { memoryReader } from '@kopiur/shared/reader';
import { expect, it } from 'vitest';
import { Admissions, createMetricsApp } from './metrics.ts';

async function scrape(reader, admissions = new Admissions()) {
  const relay = reader && { reader: () => reader, namespace: 'ops', configMap: 'metrics', lease: 'pass' };
  const response = await createMetricsApp(admissions, relay, createLogger({ write: () => {} })).request('/metrics');
  const lines = (await response.text()).split('\n').filter((line) => line && !line.startsWith('#'));
  return { status: response.status, lines };
}

it("serves its own counter, the pass's series and the time of the last good pass", async () => {
  const admissions = new Admissions();
  for (const allowed of [true, true, false]) admissions.record('Restore', allowed);
  const reader = memoryReader([
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'metrics', namespace: 'ops' }, data: { metrics: 'a 1' } },
    {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'pass', namespace: 'ops', annotations: { [annotations.lastGoodPass]: '1970-01-01T00:01:00Z' } },
    },
  ]);
  expect((await scrape(reader, admissions)).lines).toEqual([
    'kopiur_webhook_admission_total{kind="Restore",decision="allowed"} 2',
    'kopiur_webhook_admission_total{kind="Restore",decision="denied"} 1',
    'a 1',
    'kopiur_pass_last_success_timestamp_seconds 60',
  ]);
});

it('makes up no value before the first pass, or without a cluster', async () => {
  expect(await scrape(memoryReader([]))).toEqual({ status: 200, lines: [] });
  expect(await scrape(undefined)).toEqual({ status: 200, lines: [] });
});

it('fails the scrape when the series cannot be read, rather than show none', async () => {
  expect((await scrape({ get: () => Promise.reject(new Error('forbidden')) })).status).toBe(503);
});
