// The storage changes under the operator, and no good backup is erased.
import { annotations, labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { condition, extendedScenario, isTrue, S3_ENDPOINT, scenario } from '../cluster/scenario.ts';

const startOf = ({ status }) => status.timing.startTime;
/** By start time, which stays when a pin or a copy changes the id. */
const inKopia = async (s, where) => (await s.manifests(where)).map(({ startTime }) => startTime).sort();

async function backUp(s, name, spec) {
  await s.write('data', { version: name });
  return s.backup(name, spec);
}

/** Until the policy's Snapshots that count are exactly those of these backups, and none is on its way out. */
function untilHistoryIs(s, backups) {
  return s.until('the history to come to rest', async () => {
    const records = await s.list('Snapshot', { labelSelector: `${labels.config}=app` });
    expect(records.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
    const counted = records.filter((each) => !isTrue(each, 'Lost'));
    expect(counted.map(startOf).sort()).toEqual(backups.map(startOf).sort());
    return counted;
  });
}

extendedScenario('a fail-over to an older mirror loses none of its backups, and restores the newest', async (s) => {
  const mirror = { bucket: await s.newBucket('mirror') };
  await Promise.all([s.repository(), s.claim('data'), s.policy('app', { retention: { keepLatest: 2 } })]);
  const mirrored = [await backUp(s, 'monday'), await backUp(s, 'tuesday')];
  const storage = [`--bucket=${mirror.bucket}`, `--endpoint=${S3_ENDPOINT}`, '--disable-tls'];
  const keys = [`--access-key=${s3Keys.AWS_ACCESS_KEY_ID}`, `--secret-access-key=${s3Keys.AWS_SECRET_ACCESS_KEY}`];
  await s.kopia(['repository', 'sync-to', 's3', ...storage, ...keys]);
  const later = [await backUp(s, 'wednesday'), await backUp(s, 'thursday')];
  await untilHistoryIs(s, later);
  expect(await inKopia(s)).toEqual(later.map(startOf));

  await s.repository('main', s.repositorySpec(mirror), { wait: false });
  await untilHistoryIs(s, mirrored);
  const lost = await s.get('Snapshot', 'thursday');
  expect([lost.status.phase, condition(lost, 'Ready').reason]).toEqual(['Succeeded', 'SnapshotLost']);
  const policy = await s.untilCondition('SnapshotPolicy', 'app', 'BackupsLost');
  expect(policy.status.holds).toMatchObject([{ reason: 'BackupsLost', count: 2 }]);

  await s.object('Restore', 'back', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} } });
  await s.object('PersistentVolumeClaim', 'copy', {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: 'back' },
  });
  await s.untilPhase('Restore', 'back', 'Completed');
  expect(await s.files('copy')).toEqual({ version: 'tuesday' });
  expect(await inKopia(s, mirror)).toEqual(mirrored.map(startOf));

  // The primary comes back, and with it what was lost.
  await s.repository('main', {}, { wait: false });
  await untilHistoryIs(s, later);
  expect([await inKopia(s), await inKopia(s, mirror)]).toEqual([later.map(startOf), mirrored.map(startOf)]);
});

extendedScenario('a policy that moves to a seeded repository keeps both histories', async (s) => {
  const retention = { keepLatest: 2 };
  await Promise.all([s.repository(), s.claim('data'), s.policy('app', { retention })]);
  const earlier = [await backUp(s, 'one'), await backUp(s, 'two')];
  const second = { bucket: await s.newBucket('second') };
  await s.repository('second', { ...s.repositorySpec(second), seed: { from: { repository: { name: 'main' } } } });
  await s.patch('SnapshotPolicy', 'app', {
    metadata: { annotations: { [annotations.allowIdentityChange]: 'true' } },
    spec: { repository: { name: 'second' } },
  });
  await untilHistoryIs(s, [...earlier, ...earlier]);
  const policy = await s.untilCondition('SnapshotPolicy', 'app', 'AdoptedHistoryHeld');
  expect(condition(policy, 'HistoryDormant').message).toContain(`Repository/${s.namespace}/main`);

  const [, command] = /kubectl (.*)$/.exec(condition(policy, 'AdoptedHistoryHeld').message);
  await s.kubectl(command.split(' '));
  const newest = await backUp(s, 'three');
  await untilHistoryIs(s, [...earlier, earlier[1], newest]);
  expect([await inKopia(s), await inKopia(s, second)]).toEqual([
    earlier.map(startOf),
    [earlier[1], newest].map(startOf),
  ]);
});

scenario('a prune erases nothing whose successor is gone, and never what is pinned or retained', async (s) => {
  await Promise.all([s.repository(), s.claim('data'), s.policy()]);
  const retained = await backUp(s, 'retained', { deletionPolicy: 'Retain' });
  const [pinned, plain, vanished] = [await backUp(s, 'pinned'), await backUp(s, 'plain'), await backUp(s, 'vanished')];
  await s.kopia(['snapshot', 'pin', '--add=audit', pinned.status.snapshot.kopiaSnapshotID]);
  await s.kopia(['snapshot', 'delete', '--delete', vanished.status.snapshot.kopiaSnapshotID]);

  await s.policy('app', { retention: { keepLatest: 1 } });
  await s.untilCondition('Snapshot', 'vanished', 'Lost');
  await untilHistoryIs(s, [retained, pinned, plain]);
  expect(await inKopia(s)).toEqual([retained, pinned, plain].map(startOf));

  // Those three are adopted objects by now, which know of their protection only from the repository.
  const newest = await backUp(s, 'newest');
  await untilHistoryIs(s, [retained, pinned, newest]);
  expect(await inKopia(s)).toEqual([retained, pinned, newest].map(startOf));
});
