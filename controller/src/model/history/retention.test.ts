// What retention may erase when the policy, the volume, the clock or the writer is not what it was.
import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { BackupsWorld, quiet, recordOf } from '../../testing/backups-world.ts';
import { kopiaId, stored } from '../../testing/discovery.ts';
import { boundClaim, readyRepository } from '../../testing/objects.ts';

const DAY = 86_400;
const keep = (keepLatest) => ({ retention: { keepLatest } });
const days = (...numbers) => numbers.map((number) => recordOf(number));
const edit = (world, spec) => world.edit('SnapshotPolicy', 'app', { spec });

describe('a history is one identity in one repository', () => {
  const inOld = { status: { resolved: { repository: { kind: 'Repository', name: 'old', namespace: 'shop' } } } };
  const old = readyRepository({ ...quiet, backend: { s3: { bucket: 'old' } } }, { metadata: { name: 'old' } });

  it('so a seeded repository is not outranked by its source, which stays as it is', async () => {
    const seeded = [1, 2].map((number) => recordOf(number + 10, { ...stored(number), id: kopiaId(number + 10) }));
    const world = new BackupsWorld(
      { retention: { keepDaily: 2 } },
      old,
      ...[1, 2, 3].map((day) => recordOf(day, inOld)),
      ...seeded,
    );
    expect([await world.doomed(), world.all('Snapshot').length, world.holds()]).toEqual([[], 5, ['HistoryDormant 3']]);
    const [, selector] = /delete snapshots -l \S+,\S+=(\S+)$/.exec(world.message('HistoryDormant'));
    const selected = world.all('Snapshot').filter(({ metadata }) => metadata.labels[labels.setAside] === selector);
    expect(selected.map(({ metadata }) => metadata.name)).toEqual(['day1', 'day2', 'day3']);
  });

  it('so the backups of a source that was dropped stay, until it is back', async () => {
    const ofLogs = [1, 2].map((day) => recordOf(day, { identity: { sourcePath: '/pvc/logs' } }));
    const world = new BackupsWorld({ ...keep(2), sources: [{ pvc: { name: 'logs' } }] }, ...ofLogs, ...days(3, 4, 5));
    expect([await world.doomed(), world.holds()]).toEqual([[], ['HistoryDormant 3']]);
    edit(world, { sources: [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }] });
    expect([await world.doomed(), world.holds()]).toEqual([[5], []]);
    expect(world.get('Snapshot', 'day3').metadata.labels[labels.setAside]).toBeUndefined();
  });

  it.each([
    ['a new identity', { identity: { username: 'renamed' } }],
    [
      'a claim that a selector no longer finds',
      { sources: [{ pvcSelector: { labelSelector: { matchLabels: { a: 'b' } } } }] },
    ],
  ])('so a shorter retention does not reach the history before %s', async (_, spec) => {
    expect(await new BackupsWorld({ ...keep(1), ...spec }, ...days(1, 2, 3)).doomed()).toEqual([]);
  });

  it('and is not called dormant while its repository object is missing', async () => {
    const world = new BackupsWorld(keep(1), ...days(1, 2));
    world.remove('Repository', 'main');
    expect([await world.doomed(), world.holds()]).toEqual([[], []]);
  });

  it('but keeps what the first release counted apart, until this one has made a backup', async () => {
    const spec = { source: { sourceIndex: 0, target: { pvc: { namespace: 'shop', name: 'data' } } } };
    const sources = [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }];
    const world = new BackupsWorld({ ...keep(1), sources }, boundClaim('logs'), recordOf(2, { spec }), recordOf(3));
    expect(await world.doomed()).toEqual([]);
    world.add(recordOf(1, { spec, writer: 'us' }));
    expect(await world.doomed()).toEqual([2, 3]);
  });
});

describe('a prune', () => {
  it('names the backups that justify it, and yields to any pin', async () => {
    const { members, witnesses } = await new BackupsWorld(keep(2), ...days(1, 2, 3)).deleteOrder();
    expect(members).toMatchObject([{ id: kopiaId(3), unlessPinned: true, witnesses: 0 }]);
    expect(witnesses[0].map(({ id }) => id)).toEqual([1, 2].map(kopiaId));
  });

  it.each([
    ['a person deletes the backup that outranked it', (world) => world.remove('Snapshot', 'day1')],
    ['the retention is made longer', (world) => edit(world, keep(5))],
    ['the policy is gone', (world) => world.remove('SnapshotPolicy', 'app')],
  ])('is taken back if %s before its Job starts', async (_, change) => {
    const world = new BackupsWorld(keep(1), ...days(1, 2));
    await world.pass();
    expect(world.get('Snapshot', 'day2').metadata.deletionTimestamp).toBeDefined();
    change(world);
    expect(await world.doomed()).not.toContain(2);
    expect(world.get('Snapshot', 'day2')).toBeUndefined();
  });

  it('erases nothing under a defaultDeletionPolicy that keeps data, whatever the older Snapshots say', async () => {
    const world = new BackupsWorld({ ...keep(1), defaultDeletionPolicy: 'Retain' }, ...days(1, 2, 3));
    expect([await world.doomed(), world.all('Snapshot').length]).toEqual([[], 1]);
  });

  it.each([
    ['keeps it if there is no newer one', [], []],
    ['erases it if there is', days(1), [2]],
  ])('of a run that failed after its backup %s', async (_, others, doomed) => {
    const metadata = { annotations: { [annotations.prunedBy]: 'failed-history' } };
    const world = new BackupsWorld({}, recordOf(2, { metadata, status: { phase: 'Failed' } }), ...others);
    world.remove('Snapshot', 'day2');
    expect(await world.doomed()).toEqual(doomed);
  });
});

describe('a volume that collapsed', () => {
  const full = (day) => recordOf(day, { files: 900, sizeBytes: 9e9 });
  const empty = (day) => recordOf(day, { files: 0, sizeBytes: 0 });
  const emptied = (spec) =>
    new BackupsWorld({ ...keep(2), ...spec }, empty(1), empty(2), empty(3), empty(4), full(5), full(6));

  it('keeps the last backup that holds the data, and the first that does not, and warns', async () => {
    const world = emptied();
    expect([await world.doomed(), world.holds()]).toEqual([[3, 6], ['BackupCollapsed 1']]);
    expect(world.events()).toContain('BackupCollapsed');
  });

  it('keeps them when the volume has filled again', async () => {
    expect(await new BackupsWorld(keep(1), full(1), empty(2), empty(3), full(4)).doomed()).toEqual([2]);
  });

  it.each([
    ['fewer files of the same size', { files: 1, sizeBytes: 9e9 }],
    ['as many small files', { files: 900, sizeBytes: 1 }],
  ])('is not one with %s', async (_, size) => {
    expect(await new BackupsWorld(keep(1), recordOf(1, size), full(2)).doomed()).toEqual([2]);
  });

  it('lets go once the collapse is allowed, or with the guard off', async () => {
    expect(await emptied({ collapseGuard: false }).doomed()).toEqual([3, 4, 5, 6]);
    const world = emptied();
    world.edit('Snapshot', 'day4', { metadata: { annotations: { [annotations.allowCollapse]: 'true' } } });
    expect([await world.doomed(), world.holds()]).toEqual([[3, 4, 5, 6], []]);
  });

  it('does not hold the one before, when a person deletes the one that was kept', async () => {
    const world = emptied({ retention: { keepLatest: 9 } });
    world.remove('Snapshot', 'day5');
    expect(await world.doomed()).toEqual([5]);
    await world.endDeletion();
    expect(world.holds()).toEqual([]);
  });
});

describe('a clock that was ahead', () => {
  const ahead = (minute) => ({ startTime: `2026-04-01T00:0${minute}:00Z`, endTime: `2026-04-01T00:0${minute}:00Z` });
  const future = [7, 8, 9].map((number) => recordOf(number, ahead(9 - number)));

  it('lets later backups outrank those that it dated, and says so', async () => {
    const world = new BackupsWorld(keep(3), ...future, recordOf(1, { orderTime: '2026-04-01T00:02:00.001Z' }));
    expect([await world.doomed(), world.holds()]).toEqual([[9], ['ClockSkew 2']]);
    expect(world.get('SnapshotPolicy', 'app').status.lastSuccessfulSnapshot).toBe('2026-03-01T09:00:00Z');
  });

  it('erases no later backup that does not know its place', async () => {
    expect(await new BackupsWorld(keep(3), ...future, ...days(1, 2)).doomed()).toEqual([]);
  });

  it('takes no period from a backup with a right date', async () => {
    const world = new BackupsWorld({ retention: { keepDaily: 2 } }, future[0], ...days(1, 2, 3));
    expect(await world.doomed()).toEqual([3]);
  });
});

describe('adopted history', () => {
  const theirs = [1, 2, 3].map((day) => stored(day, { writer: 'them' }));

  async function rebuilt(spec = {}) {
    const world = new BackupsWorld({ ...keep(1), ...spec });
    world.askForScan();
    await world.list(theirs);
    return world;
  }

  /** Backs up after each pause, and erases what is pruned. Returns the numbers of what was. */
  async function carryOn(world, storage, pauses) {
    const erased = [];
    for (const seconds of pauses) {
      world.advance(seconds);
      storage.unshift(await world.backUp(100 + world.all('Job').length + storage.length + erased.length, storage));
      await world.list(storage);
      const doomed = await world.doomed();
      if (doomed.length > 0) await world.endDeletion();
      for (const number of doomed)
        storage.splice(
          storage.findIndex(({ id }) => id === kopiaId(number)),
          1,
        );
      erased.push(...doomed);
    }
    return erased.filter((number) => number < 100);
  }

  it('is left alone by a second cluster that has run for some hours', async () => {
    const world = await rebuilt();
    expect([await carryOn(world, [...theirs], [3600, 3600, 3600]), world.holds()]).toEqual([
      [],
      ['AdoptedHistoryHeld 3'],
    ]);
  });

  it('is pruned with no step by hand, once its writer has missed three backups and twice its interval', async () => {
    const [world, storage] = [await rebuilt(), [...theirs]];
    expect(await carryOn(world, storage, [DAY, DAY])).toEqual([]);
    expect([await carryOn(world, storage, [DAY]), world.holds()]).toEqual([[1, 2, 3], []]);
  });

  it('is never pruned while its writer is at work, who is reported, and whose own prunes are no loss', async () => {
    const [world, storage] = [await rebuilt(), [...theirs]];
    for (let day = 1; day <= 5; day += 1) {
      const time = new Date(world.now + 60_000).toISOString();
      storage.unshift(stored(10 + day, { writer: 'them', startTime: time, endTime: time }));
      storage.splice(
        storage.findLastIndex(({ writer }) => writer === 'them'),
        1,
      );
      expect(await carryOn(world, storage, [DAY])).toEqual([]);
    }
    expect([world.holds(), world.events().includes('SecondWriter')]).toEqual([['SecondWriter 3'], true]);
  });

  it('is not pruned by a cluster that was cloned from the same etcd, and so has the same id', async () => {
    const [world, storage] = [new BackupsWorld(keep(1), recordOf(1)), [stored(1)]];
    await world.pass();
    for (const [index, holds] of [['AdoptedHistoryHeld 1'], ['SecondWriter 2'], ['SecondWriter 3']].entries()) {
      const time = new Date(world.now + 60_000).toISOString();
      storage.unshift(stored(10 + index, { writer: world.installation, startTime: time, endTime: time }));
      expect([(await carryOn(world, storage, [DAY])).filter((number) => number > 1), world.holds()]).toEqual([
        [],
        holds,
      ]);
    }
  });

  it('raises no alarm for the copies that a seed made of backups since the policy began', async () => {
    const world = new BackupsWorld(keep(1));
    world.advance(DAY);
    world.askForScan();
    await world.list([stored(1, { startTime: '2026-03-02T12:00:00Z', endTime: '2026-03-02T12:00:00Z' })]);
    expect(world.holds()).toEqual(['AdoptedHistoryHeld 1']);
  });

  it('is pruned at once if this installation made it', async () => {
    const world = new BackupsWorld(keep(1));
    await world.pass();
    world.askForScan();
    await world.list([1, 2].map((day) => stored(day, { writer: world.installation })));
    expect(await world.doomed()).toEqual([2]);
  });

  it("has the mover look once more for the other's backups, when a person says that it has stopped", async () => {
    const world = await rebuilt();
    for (const each of world.all('Snapshot'))
      world.api.edit(each, { metadata: { labels: { [labels.otherWriter]: null } } });
    const { members, writer } = await world.deleteOrder();
    expect([members.map(({ othersUpTo }) => othersUpTo), writer]).toEqual([
      Array(2).fill(Date.parse(theirs[0].endTime)),
      world.installation,
    ]);
  });

  it('is not erased with the policy of a second cluster', async () => {
    const world = await rebuilt({ retention: undefined, deletion: { onPolicyDelete: 'Delete' } });
    world.remove('SnapshotPolicy', 'app');
    expect([await world.doomed(), world.all('Snapshot')]).toEqual([[], []]);
  });
});
