// What the CronJob costs a cluster that has nothing to back up. Two ticks are compared with two minutes without any.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { openKit } from '../cluster/kit.ts';
import { SYSTEM_NAMESPACE } from '../cluster/layout.ts';

export const needs = 'cluster';

const MINUTES = 2;

/** etcd's revision counts every write. The CPU time is the whole machine's, so nothing else may run on it. */
async function counters(s) {
  const { metadata } = await s.request({ path: '/api/v1/namespaces?limit=1' });
  const [user, nice, system] = (await readFile('/proc/stat', 'utf8')).split(/\s+/).slice(1, 4).map(Number);
  return { writes: Number(metadata.resourceVersion), cpu: (user + nice + system) / 100 };
}

async function perHour(s) {
  const before = await counters(s);
  await sleep(MINUTES * 60_000);
  const after = await counters(s);
  return { writes: ((after.writes - before.writes) * 60) / MINUTES, cpu: ((after.cpu - before.cpu) * 60) / MINUTES };
}

export async function measure() {
  const s = await openKit('idle hour');
  await sleep((90_000 - (Date.now() % 60_000)) % 60_000);
  const ticking = await perHour(s);
  const pods = await s.in(SYSTEM_NAMESPACE).list('Pod', { labelSelector: 'app.kubernetes.io/component=controller' });
  const log = await s
    .in(SYSTEM_NAMESPACE)
    .logs(pods.find(({ metadata }) => metadata.name.startsWith('kopiur-controller')).metadata.name);
  const quiet = await s.withoutPasses(() => perHour(s));
  const name = 'an idle hour';
  return [
    {
      name: `${name}: API writes`,
      unit: 'writes',
      value: ticking.writes,
      baseline: { name: 'CronJob suspended', value: quiet.writes },
    },
    {
      name: `${name}: CPU of the whole node`,
      unit: 's',
      value: ticking.cpu,
      baseline: { name: 'CronJob suspended', value: quiet.cpu },
    },
    {
      name: `${name}: time in passes, after Node has started`,
      unit: 's',
      value: 60 * Number(/seconds=([\d.]+)/.exec(log)[1]),
    },
  ];
}
