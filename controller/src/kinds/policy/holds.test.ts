// Holds raise no false alarm, and the commands that they give do no harm.
import { annotations, labels } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { BackupsWorld, recordOf } from '../../testing/backups-world.ts';
import { stored } from '../../testing/discovery.ts';
import { boundClaim, policy } from '../../testing/objects.ts';

const DAY = 86_400;
const FULL = { files: 900, sizeBytes: 9e9 };
const EMPTY = { files: 0, sizeBytes: 0 };
const setAside = (world) => {
  const [, value] = /delete snapshots -l \S+,\S+=(\S+)$/.exec(world.message('HistoryDormant') ?? '') ?? [];
  return value ? world.all('Snapshot').filter(({ metadata }) => metadata.labels[labels.setAside] === value) : [];
};

it('deleting a schedule does not accept a collapse', async () => {
  const owned = {
    ownerReferences: [
      { apiVersion: 'kopiur.home-operations.com/v1alpha1', kind: 'SnapshotSchedule', name: 'nightly', uid: 'gone' },
    ],
  };
  const world = new BackupsWorld({ retention: { keepLatest: 1 } }, recordOf(1, EMPTY));
  world.add(recordOf(2, { ...FULL, metadata: owned, writer: 'us' }));
  await world.pass();
  expect(world.holds()).toEqual(['BackupCollapsed 1']);
  world.remove('Snapshot', 'day2'); // the garbage collector
  await world.pass();
  expect(world.events()).toContain('SnapshotRetainedOnScheduleDelete');
  world.askForScan();
  await world.list([stored(1, EMPTY), stored(2, { ...FULL, writer: world.installation })]);
  expect(await world.doomed()).toEqual([]);
});

it("the command for a dormant history spares another installation's live backups", async () => {
  const world = new BackupsWorld({ retention: { keepLatest: 3 } });
  await world.pass();
  world.advance(3600);
  const time = new Date(world.now).toISOString();
  const theirs = [
    stored(9, { writer: 'them', startTime: time, endTime: time }),
    stored(1, { writer: 'them', pinned: true, pins: ['kopiur-retain'] }),
  ];
  world.askForScan();
  await world.list(theirs);
  expect(world.holds()).toEqual(['SecondWriter 2']);
  world.edit('Repository', 'main', { spec: { identityDefaults: { cluster: 'drill' } } }); // as the message says
  await world.list(theirs);
  for (const { metadata } of setAside(world)) world.remove('Snapshot', metadata.name);
  expect(await world.doomed()).toEqual([]);
});

it("a policy does not advise erasing its neighbour's live history", async () => {
  const logs = policy({ identity: { username: 'app' }, sources: [{ pvc: { name: 'logs' } }], adoption: 'Ignore' });
  logs.metadata.name = 'logs';
  const world = new BackupsWorld({}, boundClaim('logs'), logs);
  world.askForScan();
  await world.list([stored(1, { identity: { sourcePath: '/pvc/logs' } })]);
  expect(world.condition('SnapshotPolicy', 'logs')).toBe('True/Reconciled');
  expect(world.message('HistoryDormant')).toBeUndefined();
});

it('a collapse that was allowed stays allowed', async () => {
  const world = new BackupsWorld(
    { retention: { keepLatest: 2, keepMonthly: 3 } },
    recordOf(2, EMPTY),
    recordOf(3, EMPTY),
    recordOf(4, EMPTY),
    recordOf(5, EMPTY),
    recordOf(6, FULL),
    recordOf(40, FULL),
  );
  await world.pass();
  if ((await world.doomed()).length) await world.endDeletion();
  world.edit('Snapshot', 'day5', { metadata: { annotations: { [annotations.allowCollapse]: 'true' } } });
  if ((await world.doomed()).length) await world.endDeletion();
  expect(world.holds()).toEqual([]);
});

it('a volume that shrinks slowly is no collapse once retention has thinned its history', async () => {
  const size = (day) => ({ files: Math.round(100 * 1.15 ** day), sizeBytes: Math.round(1e6 * 1.15 ** day) });
  const all = Array.from({ length: 31 }, (_, index) => recordOf(index + 2, size(index + 2)));
  const world = new BackupsWorld({ retention: { keepDaily: 7, keepMonthly: 3 } }, ...all);
  await world.doomed();
  await world.endDeletion();
  expect(world.holds()).toEqual([]);
});

it('our own backup from before the upgrade is no second writer', async () => {
  const world = new BackupsWorld({ retention: { keepLatest: 1, keepMonthly: 3 } }, recordOf(5));
  await world.pass();
  world.advance(DAY);
  const time = new Date(world.now).toISOString();
  const at = { startTime: time, endTime: time };
  world.add(recordOf(50, { ...at, spec: { deletionPolicy: 'Retain' } })); // no writer
  await world.pass();
  const pinned = stored(51, { ...at, pins: ['kopiur-keep'] });
  await world.finishJob('day50-pin', { ok: true, snapshot: pinned });
  world.advance(DAY);
  const ours = await world.backUp(60, [pinned, stored(5)]);
  expect(world.get('Snapshot', 'day50')).toBeUndefined();
  world.askForScan();
  await world.list([ours, pinned, stored(5)]);
  expect(world.holds()).toEqual(['AdoptedHistoryHeld 1']);
});

it('the slower of two clusters on one cron line notices the other', async () => {
  const world = new BackupsWorld({ retention: { keepLatest: 30 } });
  const storage = [];
  for (let day = 1; day <= 10; day += 1) {
    world.advance(DAY);
    const time = new Date(world.now - 1000).toISOString();
    const ours = await world.backUp(100 + day, storage); // both list before either has ended
    storage.unshift(ours, stored(200 + day, { writer: 'them', startTime: time, endTime: time }));
    await world.list(storage);
  }
  expect(world.holds().join()).toContain('SecondWriter');
});

it('the command for a dormant history ends when its Repository object is gone', async () => {
  const inOld = { status: { resolved: { repository: { kind: 'Repository', name: 'old', namespace: 'shop' } } } };
  const world = new BackupsWorld({ retention: { keepLatest: 1 } }, recordOf(1, inOld), recordOf(2, inOld));
  world.askForScan();
  await world.list([stored(1), stored(2)]);
  const [, skip] = / (\S+)=true && /.exec(world.message('HistoryDormant'));
  for (const each of setAside(world))
    world.api.remove(world.api.edit(each, { metadata: { annotations: { [skip]: 'true' } } }));
  expect([await world.doomed(), world.all('Snapshot').map(({ status }) => status.origin)]).toEqual([
    [],
    ['adopted', 'adopted'],
  ]);
});

it('under defaultDeletionPolicy Retain, a collapse that was allowed stays allowed', async () => {
  const kept = (size) => ({ ...size, pins: ['kopiur-keep'] });
  const sizes = [EMPTY, EMPTY, FULL];
  const records = sizes.map((size, index) =>
    recordOf(index + 1, { ...kept(size), spec: { deletionPolicy: 'Retain' } }),
  );
  const world = new BackupsWorld({ retention: { keepLatest: 1 }, defaultDeletionPolicy: 'Retain' }, ...records);
  await world.pass();
  world.edit('Snapshot', 'day2', { metadata: { annotations: { [annotations.allowCollapse]: 'true' } } });
  await world.pass();
  expect(world.holds()).toEqual([]);
  world.askForScan();
  await world.list(sizes.map((size, index) => stored(index + 1, { ...kept(size), writer: world.installation })));
  expect(world.holds()).toEqual([]);
});
