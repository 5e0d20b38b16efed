// What a pass costs when there is nothing to do, and when 200 schedules are due, against a real API server.
import assert from 'node:assert/strict';
import { startApiServer } from '../cluster/api-server.ts';
import { asImage } from './as-image.ts';
import { addApps, addRepositories } from './history.ts';
import { againstNode, byCpu, pass, withHistory } from './passes.ts';

export const needs = 'nothing';

async function usualCluster(image) {
  const [idle, full, bare] = await withHistory(image, 43, 1850, (passes) =>
    byCpu(7, passes.idle, passes.full, image.bare),
  );
  const name = '43 policies and 1,850 Snapshots';
  return [
    { name: `${name}, idle: CPU`, ...againstNode(idle, bare), ratioAtMost: 10 },
    { name: `${name}, idle: API requests`, unit: 'requests', value: idle.requests, atMost: 30 },
    { name: `${name}, idle: peak memory`, unit: 'MiB', value: idle.mib },
    { name: `${name}, full read: CPU`, ...againstNode(full, bare) },
    { name: `${name}, full read: peak memory`, unit: 'MiB', value: full.mib },
  ];
}

async function longHistory(image) {
  const [short, long] = await withHistory(image, 43, 200, (few) =>
    withHistory(image, 43, 20_000, (many) => byCpu(7, few.idle, many.idle)),
  );
  return [
    ['CPU', 'ms', 'cpuMs'],
    ['bytes read', 'kB', 'kB'],
    ['peak memory', 'MiB', 'mib'],
  ].map(([what, unit, field]) => ({
    name: `43 policies and 20,000 Snapshots, idle: ${what}`,
    unit,
    value: long[field],
    baseline: { name: 'with 200', value: short[field] },
    ratioAtMost: 1.3,
  }));
}

/** No kubelet runs here, so the Jobs that start never end, and their number is the most that ran at once. */
async function burst(image, api) {
  const kube = api.kube.in('default');
  await addRepositories(kube, { concurrency: { maxConcurrentJobs: 4 } });
  await addApps(kube, { to: 200, schedule: { runOnCreate: true } });
  for (let app = 0; app < 200; app += 1) {
    const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } };
    await kube.create({ kind: 'PersistentVolumeClaim', metadata: { name: `app-${app}` }, spec });
    await kube.patchStatus('PersistentVolumeClaim', `app-${app}`, { phase: 'Bound' });
  }
  await pass(image, api, 20);
  const [snapshots, jobs] = await Promise.all([
    kube.list('Snapshot'),
    kube.list('Job', { labelSelector: 'kopiur.home-operations.com/repo-pool' }),
  ]);
  assert(jobs.length > 0, 'no backup started');
  return [
    {
      name: '200 schedules due at once: Snapshots from one pass',
      unit: 'Snapshots',
      value: snapshots.length,
      atLeast: 200,
    },
    {
      name: '200 schedules due at once: Jobs, 3 repositories limited to 4',
      unit: 'Jobs',
      value: jobs.length,
      atMost: 12,
    },
  ];
}

export async function measure() {
  const image = await asImage();
  try {
    const api = await startApiServer();
    const figures = await burst(image, api).finally(api.stop);
    for (const part of [usualCluster, longHistory]) figures.push(...(await part(image)));
    return figures;
  } finally {
    await image.remove();
  }
}
