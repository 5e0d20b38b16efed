// What the CronJob costs a cluster with nothing due, cold and warm. Both are compared with as many minutes without it.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { openKit } from '../cluster/kit.ts';
import { memoryOf, processes } from '../cluster/processes.ts';
import { addApps, addRepositories } from './history.ts';

export const needs = 'cluster';
export const values = { 'pass.warmSeconds': 0 };

const MINUTES = 2;
const sum = (numbers) => numbers.reduce((total, value) => total + value, 0);

/** etcd's revision counts every write. */
async function counters(s) {
  const { metadata } = await s.request({ path: '/api/v1/namespaces?limit=1' });
  const served = (await s.kubectl(['get', '--raw', '/metrics'])).stdout.matchAll(
    /^apiserver_request_total\S* (\S+)$/gm,
  );
  return { writes: Number(metadata.resourceVersion), requests: sum([...served].map(([, count]) => Number(count))) };
}

/** Of the cluster's processes but this one. That of one that has ended is in its parent's count. */
async function cpuSeconds() {
  const others = (await processes(/./)).filter((pid) => pid !== process.pid);
  const stats = await Promise.all(others.map((pid) => readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '')));
  return sum(stats.flatMap((stat) => stat.split(') ').at(-1).split(' ').slice(11, 15).map(Number))) / 100;
}

async function passMemory() {
  const samples = [];
  for (const end = Date.now() + MINUTES * 60_000; Date.now() < end; await sleep(250)) {
    const pids = await processes(/^node .*controller\.js/);
    samples.push(sum(await Promise.all(pids.map((pid) => memoryOf(pid, 'VmRSS')))));
  }
  return { memory: sum(samples) / samples.length, seconds: (3600 * sum(samples.map(Math.sign))) / samples.length };
}

async function perHour(s) {
  const before = { ...(await counters(s)), cpu: await cpuSeconds() };
  const memory = await passMemory();
  const after = { cpu: await cpuSeconds(), ...(await counters(s)) };
  const rate = (counter) => ((after[counter] - before[counter]) * 60) / MINUTES;
  return { writes: rate('writes'), requests: rate('requests'), cpu: rate('cpu'), ...memory };
}

export async function measure() {
  const s = await openKit('idle hour');
  const quiet = await s.withoutPasses(async () => {
    await addRepositories(s.in('default'));
    await addApps(s.in('default'), { to: 43, snapshots: 200 });
    await s.pass();
    return perHour(s);
  });
  // The CronJob makes up for the last tick that it missed.
  await s.pass();
  const cold = await perHour(s);
  await s.upgrade({ 'pass.standby': true });
  await sleep(10_000);
  const warm = await perHour(s);

  return Object.entries({ 'an idle hour': cold, 'an hour warm or on standby': warm }).flatMap(([name, hour]) => {
    const figure = (what, unit, field) => ({ name: `${name}: ${what}`, unit, value: hour[field] });
    const compared = (what, unit, field) => ({
      ...figure(what, unit, field),
      baseline: { name: 'CronJob suspended', value: quiet[field] },
    });
    return [
      compared('API requests', 'requests', 'requests'),
      compared('API writes', 'writes', 'writes'),
      compared('CPU of the whole node', 's', 'cpu'),
      figure('time that a pass is running', 's', 'seconds'),
      figure('memory of the passes, on average', 'MiB', 'memory'),
    ];
  });
}
