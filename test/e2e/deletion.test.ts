import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { annotations } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { condition, scenario } from '../cluster/scenario.ts';

const inKopia = async (s) => (await s.manifests()).map(({ id }) => id).sort();
const idOf = ({ status }) => status.snapshot.kopiaSnapshotID;
const deleteJobs = (s) => s.list('Job', { labelSelector: 'kopiur.home-operations.com/op=snapshot-delete-batch' });

scenario('of the three deletion policies, only Delete erases the kopia snapshot', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { a: 'one' }), s.policy()]);
  const names = ['Delete', 'Retain', 'Orphan'];
  const [, retained, orphaned] = await Promise.all(
    names.map((deletionPolicy) => s.backup(deletionPolicy.toLowerCase(), { deletionPolicy })),
  );
  await Promise.all(names.map((name) => s.delete('Snapshot', name.toLowerCase())));
  await Promise.all(names.map((name) => s.untilGone('Snapshot', name.toLowerCase())));
  expect(await inKopia(s)).toEqual([idOf(retained), idOf(orphaned)].sort());
  await s.wait('the Event', async () =>
    (await s.list('Event')).some(
      ({ reason, regarding }) => reason === 'SnapshotOrphaned' && regarding.name === 'orphan',
    ),
  );
});

scenario('deleting a schedule, a policy or a namespace keeps every kopia snapshot', async (s) => {
  const tenant = await s.otherNamespace('tenant');
  const repository = { name: 'main', namespace: s.namespace };
  await Promise.all([
    s.repository(),
    s.claim('data', { a: 'one' }),
    s.policy(),
    tenant.keys(),
    tenant.claim('data', { b: 'two' }),
    tenant.policy('app', { repository }),
  ]);
  await s.object('SnapshotSchedule', 'yearly', {
    policyRef: { name: 'app' },
    schedule: { cron: '@yearly', runOnCreate: true },
  });
  const [scheduled] = await Promise.all([
    s.until(
      'the slot',
      async () => (await s.get('SnapshotSchedule', 'yearly')).status?.lastSuccessfulSchedule?.snapshotRef.name,
    ),
    tenant.backup('theirs'),
  ]);
  await s.backup('manual');
  const before = await inKopia(s);
  expect(before).toHaveLength(3);

  await s.delete('SnapshotSchedule', 'yearly');
  await s.untilGone('Snapshot', scheduled);
  await Promise.all([s.delete('SnapshotPolicy', 'app'), s.delete('Namespace', tenant.namespace)]);
  await Promise.all([
    s.untilGone('SnapshotPolicy', 'app'),
    s.untilGone('Snapshot', 'manual'),
    s.untilGone('Namespace', tenant.namespace),
  ]);
  expect([await inKopia(s), await deleteJobs(s)]).toEqual([before, []]);
});

scenario('deleting 50 Snapshots by hand erases nothing until it is acknowledged, and then takes one Job', async (s) => {
  await s.repository();
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-history-'));
  s.cleanup(() => rm(folder, { recursive: true }));
  await writeFile(path.join(folder, 'a'), 'one');
  await s.kopia([
    'snapshot',
    'create',
    '--pin=test',
    `--override-source=app@${s.namespace}:/pvc/data`,
    ...Array(50).fill(folder),
  ]);
  await s.policy();
  await s.patch('Repository', 'main', { metadata: { annotations: { [annotations.catalogScanRequestedAt]: 'now' } } });
  const history = () => s.list('Snapshot', { labelSelector: 'kopiur.home-operations.com/origin=adopted' });
  await s.until(
    'the history to be adopted',
    async () => (await history()).filter(({ status }) => status?.phase === 'Succeeded').length === 50,
  );

  await s.kubectl(['delete', 'snapshots.kopiur.home-operations.com', '--all', '--wait=false']);
  await s.until(
    'all to be held',
    async () => (await history()).filter((row) => condition(row, 'DeletionHeld')?.status === 'True').length === 50,
  );
  const { message } = condition(await s.untilCondition('Repository', 'main', 'MassDeletionHeld'), 'MassDeletionHeld');
  expect([(await inKopia(s)).length, await deleteJobs(s)]).toEqual([50, []]);

  const [, command] = /kubectl (.* --overwrite)/.exec(message);
  await s.kubectl(command.replaceAll('"', '').split(' '));
  await s.until('all to be gone', async () => (await history()).length === 0);
  expect([await inKopia(s), (await deleteJobs(s)).length]).toEqual([[], 1]);
});
