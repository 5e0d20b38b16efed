// What the simulation relies on kopia to do. `storage.test.ts` runs these over the model, and `test/mover/model.test.ts`
// with the real kopia. Each gets a function that makes a place for a repository, created or empty.
import { expect } from 'vitest';

const identity = { username: 'app', hostname: 'shop', sourcePath: '/pvc/data' };

async function backUp(place, content, order) {
  const recorded = { schema: 1, src: 'defaults' };
  const base = { op: 'backup', snapshotUid: `uid-${content}`, identity, policyName: 'app', recorded, settings: {} };
  const result = await place.run({ ...base, ...order }, { content });
  expect(result.failure).toBeUndefined();
  return result.snapshot;
}

/** The newest first. */
const listed = async (place) => (await place.run({ op: 'bootstrap', scan: {} })).catalog.snapshots;
const uids = async (place) => (await listed(place)).map(({ snapshotUid }) => snapshotUid);
const errorOf = ({ failure }) => failure?.kopiaErrorClass;

async function restored(place, snapshot) {
  const volume = {};
  return errorOf(await place.run({ op: 'restore', snapshot }, volume)) ?? volume.content;
}

export const storageCases = {
  async 'a backup keeps its tags, pins and size, and is chosen by time and by offset'(newPlace) {
    const place = await newPlace();
    const first = await backUp(place, 'one', { writer: 'cluster-1', keep: true, description: 'by hand' });
    const empty = await backUp(place, undefined);
    const last = await backUp(place, 'two');
    expect(first).toMatchObject({ identity, writer: 'cluster-1', pins: ['kopiur-keep'], description: 'by hand' });
    expect([first.files > 0, first.sizeBytes > 0, empty.files, empty.sizeBytes]).toEqual([true, true, 0, 0]);
    expect((await backUp(place, 'one')).id).toBe(first.id);
    expect(await listed(place)).toEqual([last, empty, first]);

    const questions = [{}, { asOf: first.endTime }, { offset: 9 }].map((more) => ({ key: '', identity, ...more }));
    const { answers } = await place.run({ op: 'resolve', questions });
    expect(answers.map(({ snapshot }) => snapshot?.id)).toEqual([last.id, first.id, undefined]);
    expect(await restored(place, first)).toBe('one');
  },

  async 'a pin changes the id, and does not stop plain kopia from erasing'(newPlace) {
    const place = await newPlace();
    const stale = await backUp(place, 'one');
    await place.kopia('snapshot', 'pin', '--add=audit', '--', stale.id);
    const { snapshot } = await place.run({ op: 'pin', snapshot: stale, pin: true });
    expect(snapshot).toEqual({ ...stale, id: snapshot.id, pinned: true, pins: ['kopiur-retain', 'audit'] });
    expect([snapshot.id === stale.id, await restored(place, stale)]).toEqual([false, 'one']);
    await place.kopia('snapshot', 'delete', '--delete', '--', snapshot.id);
    expect(await restored(place, stale)).toBe('NotFound');
  },

  async 'storage that is rolled back has what was erased, and lacks what was added'(newPlace) {
    const place = await newPlace();
    const old = await backUp(place, 'one');
    const rollBack = await place.save();
    await backUp(place, 'two');
    const { members } = await place.run({ op: 'delete', members: [{ key: 'a', ...old }] });
    expect([members, await uids(place)]).toEqual([[{ key: 'a', outcome: 'deleted' }], ['uid-two']]);
    await rollBack();
    expect(await listed(place)).toEqual([old]);
  },

  async 'a mirror has the same ids, follows an erasure, and seeds a repository'(newPlace) {
    const [place, mirror, seeded] = [await newPlace(), await newPlace('empty'), await newPlace('empty')];
    const sync = () => place.runWith(mirror, (source, destination) => ({ op: 'sync', source, destination }));
    const [old, kept] = [await backUp(place, 'one'), await backUp(place, 'two', { pin: true })];
    expect(errorOf(await mirror.run({ op: 'bootstrap' }))).toBe('RepositoryNotInitialized');
    await sync();
    expect(await listed(mirror)).toEqual([kept, old]);
    await place.run({ op: 'delete', members: [{ key: 'a', ...old }] });
    await sync();
    await mirror.runWith(seeded, (source, repository) => ({ op: 'seed', repository, from: { mode: 'blob', source } }));
    expect(await listed(seeded)).toEqual([kept]);
  },

  async 'a migrated copy keeps its times and data, under another id and without tags'(newPlace) {
    const [place, far] = [await newPlace(), await newPlace()];
    const migrate = () =>
      place.runWith(far, (source, destination) => ({ op: 'migrate', source, destination, options: {} }));
    const original = await backUp(place, 'one', { pin: true, writer: 'cluster-1' });
    expect(await migrate()).toMatchObject({ snapshotsCopied: 1, alreadyPresent: 0 });
    expect(await migrate()).toMatchObject({ snapshotsCopied: 0, alreadyPresent: 1 });
    const [copy] = await listed(far);
    const { startTime, endTime, sizeBytes } = original;
    expect(copy).toMatchObject({ identity, startTime, endTime, sizeBytes, pinned: false });
    expect([copy.id === original.id, copy.snapshotUid, copy.writer]).toEqual([false, undefined, undefined]);
    expect(await restored(far, copy)).toBe('one');
  },

  async 'a repository that is seeded snapshot by snapshot has the pins of its source'(newPlace) {
    const [place, seeded] = [await newPlace(), await newPlace('empty')];
    await backUp(place, 'one', { pin: true, keep: true });
    await backUp(place, 'two');
    const from = { mode: 'migrate', options: {} };
    await place.runWith(seeded, (source, repository) => ({ op: 'seed', repository, from: { ...from, source } }));
    expect((await listed(seeded)).map(({ pins }) => pins)).toEqual([undefined, ['kopiur-retain', 'kopiur-keep']]);
  },
};
