// What a pass costs when there is nothing to do, and when 200 schedules are due, against a real API server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { API_VERSION } from '@kopiur/shared/resources';
import { BOOKMARK } from '../../controller/src/pass/bookmark.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { asImage } from './as-image.ts';
import { addApps, addRepositories } from './history.ts';
import { mediansBy } from './timing.ts';

export const needs = 'nothing';

const BUDGET_SECONDS = 50;

/** It goes through a relay, which counts the bytes that it is sent. */
async function pass(image, api, budgetSeconds = BUDGET_SECONDS) {
  const settings = { namespace: 'default', budgetSeconds, mover: { image: 'unused' }, logging: { format: 'json' } };
  const upstreams = [];
  const relay = net.createServer({ noDelay: true }, (client) => {
    upstreams.push(net.connect({ host: '127.0.0.1', port: new URL(api.url).port, noDelay: true }));
    pipeline(client, upstreams.at(-1), client, () => {});
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const usage = await image
    .usageOf('controller', {
      api: { ...api, url: `https://127.0.0.1:${relay.address().port}` },
      env: { KOPIUR_SETTINGS: JSON.stringify(settings) },
    })
    .finally(() => relay.close());
  const summary = JSON.parse(usage.log.split('\n').find((line) => line.includes('"pass finished"')));
  assert.equal(summary.faults, 0, usage.log.slice(-2000));
  return { ...usage, ...summary, kB: upstreams.reduce((sum, { bytesRead }) => sum + bytesRead, 0) / 1000 };
}

/** Gives `work` a cluster of this size at rest: a way to run an idle pass, and one to run a full read. */
async function withHistory(image, policies, snapshots, work) {
  const api = await startApiServer();
  try {
    const kube = api.kube.in('default');
    await addRepositories(kube);
    await addApps(kube, { to: policies, snapshots, etcdUrl: api.etcdUrl });
    const count = async () =>
      (await kube.request({ path: `/apis/${API_VERSION}/snapshots?limit=1` })).metadata.remainingItemCount + 1;
    await waitFor("the API server's cache", async () => (await count()) === snapshots, { seconds: 600, everyMs: 2000 });
    while ((await pass(image, api)).writes > 0);
    await pass(image, api);
    async function reading(namespacesRead) {
      const run = await pass(image, api);
      assert.deepEqual([run.namespacesRead, run.writes], [namespacesRead, 0], run.log.slice(-2000));
      return run;
    }
    const dropBookmark = () =>
      kube.patch('Lease', 'kopiur-controller', { metadata: { annotations: { [BOOKMARK]: null } } });
    return await work({ idle: () => reading(0), full: () => dropBookmark().then(() => reading('all')) });
  } finally {
    await api.stop();
  }
}

const byCpu = (rounds, ...measurements) => mediansBy(({ cpuMs }) => cpuMs, rounds, ...measurements);
const againstNode = (run, bare) => ({
  unit: 'ms',
  value: run.cpuMs,
  baseline: { name: 'node -e 0', value: bare.cpuMs },
});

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

async function largeCluster(image) {
  const [idle, bare, full] = await withHistory(image, 1000, 50_000, async (passes) => [
    ...(await byCpu(5, passes.idle, image.bare)),
    await passes.full(),
  ]);
  const name = '1,000 policies and 50,000 Snapshots';
  return [
    { name: `${name}, idle: CPU`, ...againstNode(idle, bare), ratioAtMost: 40 },
    { name: `${name}, idle: peak memory`, unit: 'MiB', value: idle.mib, atMost: 128 },
    { name: `${name}, full read: time`, unit: 's', value: full.ms / 1000, atMost: BUDGET_SECONDS },
    { name: `${name}, full read: peak memory`, unit: 'MiB', value: full.mib, atMost: 384 },
  ];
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
    for (const part of [usualCluster, longHistory, largeCluster]) figures.push(...(await part(image)));
    return figures;
  } finally {
    await image.remove();
  }
}
