import { expect } from 'vitest';
import { extendedScenario, scenario } from '../cluster/scenario.ts';

const idsOf = (snapshots) => snapshots.map(({ status }) => status.snapshot.kopiaSnapshotID).sort();

/** Makes the next slot due, as the passing of time would. */
function makeDue(s, name) {
  return s.patchStatus('SnapshotSchedule', name, { nextSchedule: { at: new Date().toISOString() } });
}

extendedScenario(
  'a selector over three claims and two repositories gives six Snapshots, each with its own retention',
  async (s) => {
    const claims = ['a', 'b', 'c'];
    const buckets = { main: s.bucket, far: await s.newBucket('far') };
    await Promise.all([
      ...Object.entries(buckets).map(([name, bucket]) => s.repository(name, s.repositorySpec({ bucket }))),
      ...claims.map((name) => s.claim(name, { name })),
      s.object('SnapshotPolicy', 'app', {
        repositories: [{ name: 'main' }, { name: 'far' }],
        sources: [{ pvcSelector: { labelSelector: { matchLabels: { backup: 'yes' } } } }],
        copyMethod: 'Direct',
        retention: { keepLatest: 1 },
      }),
    ]);
    await s.kubectl(['label', 'pvc', ...claims, 'backup=yes']);
    await s.object('SnapshotSchedule', 'yearly', {
      policyRef: { name: 'app' },
      schedule: { cron: '@yearly', runOnCreate: true },
    });
    const sixSucceeded = (what, check = () => true) =>
      s.until(what, async () => {
        const all = await s.list('Snapshot');
        return all.length === 6 && all.every(({ status }) => status?.phase === 'Succeeded') && check(all) && all;
      });
    const first = await sixSucceeded('the first slot');

    // Only claim a is backed up again, so only its older snapshots may go.
    await s.kubectl(['label', 'pvc', 'b', 'c', 'backup-']);
    await makeDue(s, 'yearly');
    const second = await sixSucceeded(
      'retention',
      (all) => idsOf(all).filter((id) => !idsOf(first).includes(id)).length === 2,
    );
    const untouched = (all) => idsOf(all.filter(({ spec }) => spec.source.target.pvc.name !== 'a'));
    expect(untouched(second)).toEqual(untouched(first));
    for (const [name, bucket] of Object.entries(buckets)) {
      const inKopia = await s.manifests({ bucket });
      expect(inKopia.map(({ id }) => id).sort()).toEqual(
        idsOf(second.filter(({ spec }) => spec.repository.name === name)),
      );
      expect(inKopia.map(({ source }) => source.path)).toEqual(['/pvc/a', '/pvc/b', '/pvc/c']);
    }
  },
);

scenario('every plain source of a policy is backed up, an NFS export too', async (s) => {
  const { server, path } = await s.nfs({ shared: 'file' });
  await Promise.all([
    s.repository(),
    s.claim('data', { a: 'one' }),
    s.policy('app', { sources: [{ pvc: { name: 'data' } }, { nfs: { server, path } }] }),
  ]);
  await s.object('SnapshotSchedule', 'yearly', {
    policyRef: { name: 'app' },
    schedule: { cron: '@yearly', runOnCreate: true },
  });
  await s.until(
    'both backups',
    async () => (await s.list('Snapshot')).filter(({ status }) => status?.phase === 'Succeeded').length === 2,
  );
  expect((await s.manifests()).map(({ source }) => source.path).sort()).toEqual(['/pvc/data', path].sort());
});
