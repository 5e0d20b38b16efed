// A backup and a recovery on the real cluster, beside the time that Kubernetes takes to run bare Jobs.
import { setTimeout as sleep } from 'node:timers/promises';
import { BUSYBOX } from '../cluster/images.ts';
import { openKit } from '../cluster/kit.ts';
import { isTrue } from '../cluster/kube.ts';
import { usualApp } from '../e2e/usual-app.ts';
import { timed } from './timing.ts';

export const needs = 'cluster';

const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

const seconds = async (work) => (await timed(work)) / 1000;

function bareJobs(s, count) {
  const template = {
    spec: { restartPolicy: 'Never', containers: [{ name: 'bare', image: BUSYBOX, command: ['true'] }] },
  };
  const labels = { bare: `${count}` };
  return seconds(async () => {
    await Promise.all(names(`bare-${count}`, count).map((name) => s.object('Job', name, { template }, { labels })));
    await s.wait(
      'the bare Jobs',
      async () => (await s.list('Job', { labelSelector: `bare=${count}` })).every((job) => isTrue(job, 'Complete')),
      { everyMs: 100 },
    );
  });
}

/** The time includes the start of the pass's own pod. */
async function smallBackup() {
  const s = await openKit('small backup');
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  return s.withoutPasses(async () => {
    const baseline = { name: 'a bare Job', value: await bareJobs(s, 1) };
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
async function recovery(count) {
  const s = await openKit(`recovery ${count}`);
  const apps = names('app', count);
  await Promise.all([s.keys(), s.claim('origin', { state: 'saved' })]);
  await s.kopia(['repository', 'create']);
  const folder = await s.claimPath('origin');
  for (const app of apps)
    await s.kopia(['snapshot', 'create', `--override-source=${app}@${s.namespace}:/pvc/${app}`, folder]);
  const bare = await s.withoutPasses(() => bareJobs(s, count));
  await sleep((66_000 - (Date.now() % 60_000)) % 60_000);

  const value = await seconds(async () => {
    // Only the schedule is left out, since a slot that fell into the measurement would compete with it.
    const manifests = apps.flatMap((app) => usualApp(app)).filter(({ kind }) => kind !== 'SnapshotSchedule');
    await Promise.all([s.repository('main', {}, { wait: false }), ...manifests.map((manifest) => s.apply(manifest))]);
    await s.wait('the apps', async () =>
      (await s.list('Pod', { labelSelector: '!job-name' })).every((pod) => isTrue(pod, 'Ready')),
    );
  });
  for (const app of apps) await s.wait(`${app} to have its data`, async () => (await s.files(app)).found === 'saved');
  const baseline = { name: `${count} bare Job${count > 1 ? 's' : ''}`, value: bare };
  return {
    name: `rebuild, from apply to ${count} running app${count > 1 ? 's' : ''}`,
    unit: 's',
    value,
    baseline,
    atMost: 60 + 4 * bare,
  };
}

export async function measure() {
  return [await smallBackup(), await recovery(1), await recovery(25)];
}
