// What a pass costs when there is nothing to do, and when 200 schedules are due, against a real API server.
import assert from 'node:assert/strict';
import path from 'node:path';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { resourcePath } from '@kopiur/shared/resources';
import { startApiServer } from '../cluster/api-server.ts';
import { projectRoot } from '../tools/tools.ts';
import { addApps, addRepositories } from './history.ts';
import { mediansBy } from './timing.ts';
import { usageOf } from './usage.ts';

export const needs = 'api';

const CHART_FLAGS = ['--max-semi-space-size=8'];

async function pass({ kubeconfig }, budgetSeconds = 50) {
  const settings = { namespace: 'default', budgetSeconds, mover: { image: 'unused' }, logging: { format: 'json' } };
  const usage = await usageOf([...CHART_FLAGS, path.join(projectRoot, 'dist/controller.js')], {
    KUBECONFIG: kubeconfig,
    KOPIUR_SETTINGS: JSON.stringify(settings),
  });
  const summary = JSON.parse(usage.log.split('\n').find((line) => line.includes('"pass finished"')));
  assert.equal(summary.faults, 0, usage.log.slice(-2000));
  return { ...usage, ...summary };
}

/** A fresh Node that downloads the same lists side by side, and throws the bytes away. */
function fetchLists({ url, token, caFile }) {
  const script = `const https = require('https'), agent = new https.Agent({ keepAlive: true, ca: require('fs').readFileSync(process.env.CA) });
    const list = (path) => new Promise((done) => https.get(process.env.URL + path, { agent, headers: { authorization: 'Bearer ' + process.env.TOKEN } }, (r) => r.statusCode === 200 ? r.resume().on('end', done) : process.exit(1)));
    Promise.all(process.argv.slice(1).map(list)).then(() => agent.destroy());`;
  return usageOf(['-e', script, ...[...KOPIUR_KINDS, 'Job'].map((kind) => resourcePath(kind))], {
    URL: url,
    TOKEN: token,
    CA: caFile,
  });
}

async function idle(api, field, ...baselines) {
  while ((await pass(api)).writes > 0);
  return mediansBy(
    (run) => run[field],
    5,
    () => pass(api),
    ...baselines,
  );
}

async function smallCluster(api) {
  const kube = api.kube.in('default');
  await addRepositories(kube);
  await addApps(kube, { to: 43, snapshots: 1850 });
  const [run, bare, raw] = await idle(
    api,
    'cpuMs',
    () => usageOf(['-e', '0']),
    () => fetchLists(api),
  );
  const name = 'idle pass, 43 policies and 1,850 Snapshots';
  return [
    { name: `${name}: API requests`, unit: 'requests', value: run.requests, atMost: 30 },
    { name: `${name}: writes but the Lease`, unit: 'writes', value: run.writes, atMost: 0 },
    {
      name: `${name}: CPU`,
      unit: 'ms',
      value: run.cpuMs,
      baseline: { name: 'node -e 0', value: bare.cpuMs },
      ratioAtMost: 10,
    },
    { name: `${name}: CPU`, unit: 'ms', value: run.cpuMs, baseline: { name: 'the raw lists', value: raw.cpuMs } },
    { name: `${name}: peak memory`, unit: 'MiB', value: run.mib },
  ];
}

async function largeCluster(api) {
  const kube = api.kube.in('default');
  await addRepositories(kube);
  await addApps(kube, { to: 100, snapshots: 1000 });
  const [tenth] = await idle(api, 'ms', () => fetchLists(api));
  await addApps(kube, { from: 100, to: 1000, snapshots: 9000 });
  const [run, raw] = await idle(api, 'ms', () => fetchLists(api));
  const name = 'idle pass, 1,000 policies and 10,000 Snapshots';
  return [
    {
      name: `${name}: time`,
      unit: 'ms',
      value: run.ms,
      baseline: { name: 'the raw lists', value: raw.ms },
      ratioAtMost: 1.5,
    },
    {
      name: `${name}: growth`,
      unit: 'ms',
      value: run.ms,
      baseline: { name: 'a tenth of it', value: tenth.ms },
      ratioAtMost: 10,
    },
    { name: `${name}: peak memory`, unit: 'MiB', value: run.mib, atMost: 150 },
  ];
}

/** No kubelet runs here, so the Jobs that start never end, and their number is the most that ran at once. */
async function burst(api) {
  const kube = api.kube.in('default');
  await addRepositories(kube, { concurrency: { maxConcurrentJobs: 4 } });
  await addApps(kube, { to: 200, schedule: { runOnCreate: true } });
  for (let app = 0; app < 200; app += 1) {
    const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } };
    await kube.create({ kind: 'PersistentVolumeClaim', metadata: { name: `app-${app}` }, spec });
    await kube.patchStatus('PersistentVolumeClaim', `app-${app}`, { phase: 'Bound' });
  }
  await pass(api, 20);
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

export async function measure({ api }) {
  const figures = await smallCluster(api);
  for (const part of [burst, largeCluster]) {
    const own = await startApiServer();
    figures.push(...(await part(own).finally(own.stop)));
  }
  return figures;
}
