// A backup and a recovery while no pass is warm, beside the time that Kubernetes takes to run a bare Job.
import { setTimeout as sleep } from 'node:timers/promises';
import { openKit } from '../cluster/kit.ts';
import { applyApps, backUpApps, requireRestored, untilRunning } from './apps.ts';
import { bareJobs, seconds } from './bare-jobs.ts';

export const needs = 'cluster';
export const values = { 'pass.warmSeconds': 0 };

/** The time includes the start of the pass's own pod. */
async function smallBackup() {
  const s = await openKit('small backup');
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  return s.withoutPasses(async () => {
    const baseline = { name: 'a bare Job', value: await bareJobs(s) };
    await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
    const succeeded = () =>
      s.wait('the backup', async () => (await s.get('Snapshot', 'first')).status?.phase === 'Succeeded', {
        everyMs: 100,
      });
    const [value] = await Promise.all([seconds(succeeded), s.pass()]);
    return { name: "small backup, from a pass's start to Succeeded", unit: 's', value, baseline, ratioAtMost: 4 };
  });
}

/** The CronJob alone drives, and the manifests are applied at the worst moment: just after a tick's idle pass. */
async function recovery() {
  const s = await openKit('recovery');
  await backUpApps(s, ['app']);
  const baseline = { name: 'a bare Job', value: await s.withoutPasses(() => bareJobs(s)) };
  await sleep((66_000 - (Date.now() % 60_000)) % 60_000);
  const value = await seconds(() => applyApps(s, ['app']).then(() => untilRunning(s)));
  await requireRestored(s, ['app']);
  return { name: 'rebuild, from apply to 1 running app', unit: 's', value, baseline, atMost: 60 + 4 * baseline.value };
}

export async function measure() {
  return [await smallBackup(), await recovery()];
}
