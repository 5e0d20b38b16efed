// Records follow the repository, and what protects a backup is stored with it.
import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { BackupsWorld, recordOf } from '../../../testing/backups-world.ts';
import { connected, connects, kopiaId, listing, stored } from '../../../testing/discovery.ts';
import { object } from '../../../testing/objects.ts';

const keep = (keepLatest) => ({ retention: { keepLatest } });
const days = (...numbers) => numbers.map((number) => recordOf(number));
const inKopia = (...numbers) => numbers.map((number) => stored(number));
const lost = (world) =>
  world.all('Snapshot').flatMap(({ metadata: { name } }) => (world.condition('Snapshot', name, 'Lost') ? name : []));
const adopted = (world) => world.all('Snapshot').filter(({ status }) => status.origin === 'adopted');

async function scanned(world, snapshots, rest) {
  world.askForScan();
  await world.list(snapshots, rest);
  return world;
}

describe('a Snapshot that a whole listing lacks', () => {
  it('is lost, keeps its phase, counts for nothing, and heals when its data is back', async () => {
    const world = await scanned(new BackupsWorld({}, ...days(1, 2, 3, 4)), inKopia(4));
    expect([lost(world), world.holds()]).toEqual([['day1', 'day2', 'day3'], ['BackupsLost 3']]);
    expect([world.get('Snapshot', 'day1').status.phase, world.condition('Snapshot', 'day1')]).toEqual([
      'Succeeded',
      'False/SnapshotLost',
    ]);
    expect(world.get('SnapshotPolicy', 'app').status).toMatchObject({
      lastSuccessfulSnapshot: '2026-02-26T09:00:00Z',
      retention: { activeSnapshotCount: 1 },
    });
    await scanned(world, inKopia(1, 2, 3, 4));
    expect([lost(world), world.holds(), world.condition('Snapshot', 'day1')]).toEqual([[], [], 'True/SnapshotFound']);
    expect(world.get('Snapshot', 'day1').metadata.labels[labels.setAside]).toBeUndefined();
  });

  it('takes no place from the backups of an older mirror, which is listed before anything is erased', async () => {
    const world = new BackupsWorld(keep(3), ...days(1, 2, 3));
    await world.pass();
    world.edit('Repository', 'main', { spec: { backend: { s3: { bucket: 'mirror' } } } });
    await world.list(inKopia(7, 8, 9));
    for (const each of adopted(world)) world.api.edit(each, { metadata: { labels: { [labels.otherWriter]: null } } });
    expect([await world.doomed(), adopted(world).length, lost(world).length]).toEqual([[], 3, 3]);
  });

  it('erases nothing when it is deleted', async () => {
    const world = await scanned(new BackupsWorld({}, ...days(1)), []);
    world.remove('Snapshot', 'day1');
    expect([await world.doomed(), world.all('Snapshot')]).toEqual([[], []]);
  });

  it('is not lost if the listing was partial', async () => {
    expect(lost(await scanned(new BackupsWorld({}, ...days(1)), [], { coverage: 'Partial', ids: undefined }))).toEqual(
      [],
    );
  });

  it('is not lost if it was recorded after the scan began, though another scan looks if it seems older', async () => {
    const world = new BackupsWorld({}, ...days(2));
    world.askForScan();
    await world.pass();
    world.add(recordOf(1));
    await world.finishJob('main-discovery', connected({ catalog: listing(inKopia(2)) }));
    await world.pass();
    expect([lost(world), connects(world).length]).toEqual([[], 1]);
  });
});

describe('the storage is listed again', () => {
  it('before anything is erased after its spec has changed', async () => {
    const world = new BackupsWorld({}, ...days(1, 2, 3));
    await world.pass();
    world.edit('Repository', 'main', { spec: { backend: { s3: { bucket: 'mirror' } } } });
    await world.pass();
    await world.finishJob('main-discovery', connected({ catalog: undefined }));
    world.edit('SnapshotPolicy', 'app', { spec: keep(1) });
    world.remove('Snapshot', 'day3');
    expect([await world.doomed(), world.holds(), world.condition('Snapshot', 'day3')]).toEqual([
      [],
      ['PruningHeld 1'],
      'False/AwaitingScan',
    ]);
    await world.list(inKopia(1, 2, 3));
    expect(await world.doomed()).toEqual([3]);
    await world.endDeletion();
    expect(await world.doomed()).toEqual([2]);
  });

  it.each([
    ['an earlier backup than the last on record', inKopia(2, 3), 1],
    ['a backup that is not on record', [stored(50), ...inKopia(1, 2, 3)], 1],
    ['what is on record', inKopia(1, 2, 3), 0],
  ])('or not, when a backup finds %s', async (_, found, scans) => {
    const world = new BackupsWorld({}, ...days(1, 2, 3));
    await world.backUp(100, found);
    expect(connects(world)).toHaveLength(scans);
  });

  it('when the mover holds a prune, whose backup comes back and then stays', async () => {
    const world = new BackupsWorld(keep(1), ...days(1, 2));
    expect(await world.doomed()).toEqual([2]);
    await world.endDeletion({ outcome: 'held', message: 'Its successor is missing.' });
    await world.list([stored(2, { writer: world.installation })]);
    expect([lost(world), adopted(world).length, await world.doomed()]).toEqual([['day1'], 1, []]);
    expect(world.events()).toContain('PruneHeld');
  });
});

describe('a protection', () => {
  const pinOrder = (world, name) => world.order(`${name}-pin`);
  const pinned = (number, ...pins) => ({
    ...stored(number),
    id: kopiaId(number + 50),
    pins,
    pinned: pins.includes('kopiur-retain'),
  });

  it('by deletionPolicy goes into the backup itself', async () => {
    const world = new BackupsWorld(
      {},
      object('Snapshot', 'new', { policyRef: { name: 'app' }, deletionPolicy: 'Orphan' }),
    );
    await world.pass();
    expect(world.order('new')).toMatchObject({ keep: true, writer: world.installation });
  });

  it('by deletionPolicy is stored before retention releases the Snapshot, and holds after its adoption', async () => {
    const world = new BackupsWorld(keep(1), recordOf(1), recordOf(2, { spec: { deletionPolicy: 'Retain' } }));
    await world.pass();
    expect([pinOrder(world, 'day2').keep, world.get('Snapshot', 'day2').metadata.deletionTimestamp]).toEqual([
      true,
      undefined,
    ]);
    const kept = { ...pinned(2, 'kopiur-keep'), writer: world.installation };
    await world.finishJob('day2-pin', { ok: true, snapshot: kept });
    await world.pass();
    expect(world.get('Snapshot', 'day2')).toBeUndefined();
    await scanned(world, [stored(1), kept]);
    expect([adopted(world).map(({ spec }) => spec.deletionPolicy), await world.doomed()]).toEqual([['Retain'], []]);

    const { name } = adopted(world)[0].metadata;
    world.edit('Snapshot', name, { spec: { deletionPolicy: 'Delete' } });
    await world.pass();
    const [{ metadata: job }] = world.open('pin');
    expect(world.order(job.name).keep).toBe(false);
    await world.finishJob(job.name, { ok: true, snapshot: stored(2) });
    expect(await world.doomed()).toEqual([2]);
  });

  it('by deletionPolicy is stored before a Snapshot that is deleted at once goes', async () => {
    const world = new BackupsWorld({}, recordOf(1, { spec: { deletionPolicy: 'Retain' } }));
    world.remove('Snapshot', 'day1');
    await world.pass();
    await world.finishJob('day1-pin', { ok: true, snapshot: pinned(1, 'kopiur-keep') });
    await world.pass();
    expect(world.all('Snapshot')).toEqual([]);
  });

  it('that cannot be stored holds no deletion, and is said to be missing', async () => {
    const world = new BackupsWorld({}, recordOf(1, { spec: { deletionPolicy: 'Retain' } }));
    world.remove('Repository', 'main');
    world.remove('Snapshot', 'day1');
    await world.pass();
    expect([world.all('Snapshot'), world.events()]).toEqual([[], ['SnapshotNotPinned']]);
  });

  it('by spec.pin is stored before a Snapshot goes with its schedule, and is said to be missing if that fails', async () => {
    const ownerReferences = [{ kind: 'SnapshotSchedule', name: 'gone', uid: 'gone', controller: true }];
    const world = new BackupsWorld({}, recordOf(1, { spec: { pin: true }, metadata: { ownerReferences } }));
    world.remove('Snapshot', 'day1');
    await world.pass();
    expect(world.order('day1-pin').pin).toBe(true);
    await world.finishJob('day1-pin', undefined);
    await world.pass();
    expect(world.all('Snapshot')).toEqual([]);
    expect(world.events()).toContain('SnapshotNotPinned');
  });

  it('is stored for a whole history by a few Jobs at a time', async () => {
    const retained = [1, 2, 3, 4, 5, 6].map((day) => recordOf(day, { spec: { deletionPolicy: 'Retain' } }));
    const world = new BackupsWorld({}, ...retained);
    await world.pass();
    expect(world.open('pin')).toHaveLength(4);
  });

  it('by spec.pin is stored for an adopted Snapshot too', async () => {
    const world = new BackupsWorld({}, recordOf(1, { spec: { pin: true }, status: { origin: 'adopted' } }));
    await world.pass();
    expect(pinOrder(world, 'day1').pin).toBe(true);
  });

  it('is not removed by a run that an older etcd repeats', async () => {
    const world = new BackupsWorld({});
    await world.backUp(1, [], { pinned: true, pins: ['kopiur-retain', 'kopiur-keep'] });
    expect(world.open('pin')).toEqual([]);
    expect(world.get('Snapshot', 'run1').spec).toMatchObject({ pin: true, deletionPolicy: 'Retain' });
  });

  it('that an older etcd does not know comes back from the repository, and is not removed', async () => {
    const world = await scanned(new BackupsWorld({}, ...days(1, 2, 3)), [
      pinned(1, 'kopiur-retain'),
      pinned(2, 'kopiur-keep'),
      pinned(3, 'audit'),
    ]);
    expect(
      world.all('Snapshot').map(({ spec, status }) => [spec.pin, spec.deletionPolicy, status.snapshot.kopiaSnapshotID]),
    ).toEqual([
      [true, 'Delete', kopiaId(51)],
      [undefined, 'Retain', kopiaId(52)],
      [undefined, 'Delete', kopiaId(53)],
    ]);
    world.edit('SnapshotPolicy', 'app', { spec: keep(1) });
    expect([await world.doomed(), world.open('pin'), lost(world)]).toEqual([[], [], []]);
  });
});

describe('a Snapshot that is applied again without its status', () => {
  const request = (metadata) =>
    object('Snapshot', 'again', { policyRef: { name: 'app' }, deletionPolicy: 'Delete' }, { metadata });
  const cleanup = [finalizers.snapshotCleanup];

  it.each([
    ['this release', { annotations: { [annotations.runUid]: 'an-earlier-uid' } }],
    ['an earlier release', { finalizers: cleanup, labels: { [labels.config]: 'app' } }],
    ['an earlier release, after an uninstall', { annotations: { [annotations.releasedFinalizers]: cleanup.join() } }],
  ])('does not run if it was exported from %s', async (_, metadata) => {
    const world = new BackupsWorld({}, request(metadata));
    await world.pass();
    expect([world.condition('Snapshot', 'again'), world.get('Job', 'again')]).toEqual(['False/AlreadyRan', undefined]);
    expect(await world.plan()).toEqual([]);
  });

  it('ends if it was an adopted one, whose backup is not found', async () => {
    const world = new BackupsWorld({}, request({ labels: { [labels.origin]: 'adopted' } }));
    world.advance(601);
    await world.pass();
    expect([world.get('Snapshot', 'again').status.phase, world.all('Job')]).toEqual(['Failed', []]);
  });

  it('is not one that a live schedule has just made', async () => {
    const world = new BackupsWorld({});
    const schedule = world.add(
      object('SnapshotSchedule', 's', { policyRef: { name: 'app' }, schedule: { cron: '@daily' } }),
    );
    const ownerReferences = [
      { apiVersion: schedule.apiVersion, kind: schedule.kind, name: 's', uid: schedule.metadata.uid },
    ];
    world.add(request({ finalizers: cleanup, ownerReferences }));
    await world.pass();
    expect(world.condition('Snapshot', 'again')).toBe('False/MoverJobRunning');
  });
});
