// 25 apps come back from a bucket. Their manifests are applied while no pass runs, and then the CronJob alone drives.
import { openKit } from '../cluster/kit.ts';
import { isTrue } from '../cluster/kube.ts';
import { SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { applyApps, backUpApps, requireRestored, untilRunning } from './apps.ts';
import { bareJobs, names, seconds } from './bare-jobs.ts';

export const needs = 'cluster';
export const values = { 'pass.suspend': true };

const APPS = names('app', 25);

export async function measure() {
  const s = await openKit('rebuild');
  await backUpApps(s, APPS);
  const baseline = await s.withoutPasses(async () => {
    const value = await bareJobs(s, APPS.length);
    await applyApps(s, APPS);
    return { name: `${APPS.length} bare Jobs`, value };
  });

  const hasPass = async () =>
    (await s.in(SYSTEM_NAMESPACE).list('Job', { labelSelector: 'app.kubernetes.io/component=controller' })).some(
      (job) => !isTrue(job, 'Complete') && !isTrue(job, 'Failed'),
    );
  await s.wait('the first pass', hasPass, { everyMs: 100 });
  const value = await seconds(() => untilRunning(s));
  await requireRestored(s, APPS);
  const name = `rebuild of ${APPS.length} apps, from the first pass's start to all running`;
  return [{ name, unit: 's', value, baseline, ratioAtMost: 4 }];
}
