// What the CronJob costs a cluster that has nothing to back up. Three ticks are compared with as many minutes without any.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { openKit } from '../cluster/kit.ts';
import { memoryOf, processes } from '../cluster/processes.ts';

export const needs = 'cluster';

const MINUTES = 3;

/** etcd's revision counts every write. The CPU time is the whole machine's, so nothing else may run on it. */
async function counters(s) {
  const { metadata } = await s.request({ path: '/api/v1/namespaces?limit=1' });
  const [user, nice, system] = (await readFile('/proc/stat', 'utf8')).split(/\s+/).slice(1, 4).map(Number);
  return { writes: Number(metadata.resourceVersion), cpu: (user + nice + system) / 100 };
}

async function passMemory() {
  const samples = [];
  for (const end = Date.now() + MINUTES * 60_000; Date.now() < end; await sleep(200)) {
    const [pid] = await processes(/^node .*controller\.js/);
    samples.push(pid ? await memoryOf(pid, 'VmRSS') : 0);
  }
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  return { peak: Math.max(...samples), mean: mean(samples), seconds: 3600 * mean(samples.map(Math.sign)) };
}

async function perHour(s) {
  const before = await counters(s);
  const memory = await passMemory();
  const after = await counters(s);
  const rate = (counter) => ((after[counter] - before[counter]) * 60) / MINUTES;
  return { writes: rate('writes'), cpu: rate('cpu'), ...memory };
}

export async function measure() {
  const s = await openKit('idle hour');
  await sleep((90_000 - (Date.now() % 60_000)) % 60_000);
  const ticking = await perHour(s);
  const quiet = await s.withoutPasses(() => perHour(s));
  const figure = (what, unit, field) => ({ name: `an idle hour: ${what}`, unit, value: ticking[field] });
  const compared = (what, unit, field) => ({
    ...figure(what, unit, field),
    baseline: { name: 'CronJob suspended', value: quiet[field] },
  });
  return [
    compared('API writes', 'writes', 'writes'),
    compared('CPU of the whole node', 's', 'cpu'),
    figure('time that a pass is running', 's', 'seconds'),
    figure("a pass's memory, at most", 'MiB', 'peak'),
    figure("a pass's memory, averaged over the hour", 'MiB', 'mean'),
  ];
}
