// Apps that come back from a bucket into an empty namespace.
import assert from 'node:assert/strict';
import { isTrue } from '../cluster/kube.ts';
import { usualApp } from '../e2e/usual-app.ts';

export async function backUpApps(s, apps) {
  await Promise.all([s.keys(), s.claim('origin', { state: 'saved' })]);
  await s.kopia(['repository', 'create']);
  const folder = await s.claimPath('origin');
  for (const app of apps)
    await s.kopia(['snapshot', 'create', `--override-source=${app}@${s.namespace}:/pvc/${app}`, folder]);
}

/** Only the schedules are left out, since a slot that fell into the measurement would compete with it. */
export function applyApps(s, apps) {
  const manifests = apps.flatMap((app) => usualApp(app)).filter(({ kind }) => kind !== 'SnapshotSchedule');
  return Promise.all([s.repository('main', {}, { wait: false }), ...manifests.map((manifest) => s.apply(manifest))]);
}

export function untilRunning(s) {
  return s.wait('the apps', async () =>
    (await s.list('Pod', { labelSelector: '!job-name' })).every((pod) => isTrue(pod, 'Ready')),
  );
}

export async function requireRestored(s, apps) {
  for (const app of apps) assert.equal(await s.wait(`${app} to look`, async () => (await s.files(app)).found), 'saved');
}
