// Mirroring blobs, copying snapshots, and seeding from either.
import { hash, randomBytes } from 'node:crypto';
import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { entriesOf, expectFailure, folder, IDENTITY, runMover, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

const OTHER = { envPrefix: 'OTHER_' };
const onFolder = async (secret, files) =>
  TestRepository.on({ filesystem: { path: await folder(files) } }, secret, OTHER);

function copy(op, from, to, options = {}) {
  return runMover(
    { op, source: from.connection, destination: to.connection, options },
    { env: { ...from.env, ...to.env } },
  );
}

function seed(repository, source, from, more) {
  const order = { op: 'seed', repository: repository.connection, from: from && { source: source.connection, ...from } };
  return runMover({ ...order, ...more }, { env: { ...repository.env, ...source.env } });
}

const packsOf = async ({ path: top }) => (await entriesOf(top)).filter((name) => /^p.*\.f$/.test(name));

describe.concurrent('a second copy', () => {
  it('is mirrored only into empty storage or its own mirror, and seeds a new repository', async () => {
    const primary = await TestRepository.created();
    const snapshot = await primary.backUp(await folder({ file: 'precious' }));
    const occupied = await onFolder({}, { 'holiday.f': 'not ours' });
    expectFailure(await copy('sync', primary, occupied, { deleteExtra: true }), 'RepositoryMismatch');
    expect(await entriesOf(occupied.path)).toContain('holiday.f');

    const mirror = await onFolder();
    expectFailure(await copy('sync', primary, mirror, { mustExist: true }), 'RepositoryMismatch');
    const fresh = await TestRepository.on({ filesystem: { path: await folder() } });
    expectFailure(await seed(fresh, mirror, { mode: 'blob' }), 'SeedSourceNotFound');
    expect((await copy('sync', primary, mirror, { parallel: 2, times: true })).blobs).toBeGreaterThan(3);
    await writeFile(path.join(mirror.path, 'extra.f'), 'x');
    expect(await copy('sync', primary, mirror, { deleteExtra: true })).toMatchObject({ blobs: 0, bytes: 0 });
    const mirrored = await entriesOf(mirror.path);
    expect(mirrored).not.toContain('extra.f');

    expect((await seed(fresh, mirror)).found).toBe('empty');
    expect(await seed(fresh, mirror, { mode: 'blob' })).toMatchObject({ found: 'seeded', snapshotCount: 1 });
    // What a seed leaves when it is killed: the format blob, and only some of the others.
    for (const pack of await packsOf(fresh)) await rm(path.join(fresh.path, pack));
    expect((await seed(fresh, mirror, { mode: 'blob' }, { maintenanceOwner: 'kopiur@new' })).found).toBe('seeded');
    expect(JSON.parse(await fresh.kopia('maintenance', 'info', '--json')).owner).toBe('kopiur@new');
    expect(await readFile(path.join((await fresh.restore(snapshot)).targetPath, 'file'), 'utf8')).toBe('precious');
    expect((await seed(fresh, mirror)).found).toBe('initialized');
    expect(await entriesOf(mirror.path)).toEqual(mirrored);
  });

  it('is migrated under another password, without what retention would prune, and a damaged source is reported', async () => {
    const source = await TestRepository.created();
    const target = await onFolder({ KOPIA_PASSWORD: 'quite-another' });
    const from = { mode: 'migrate', options: { selection: { latestOnly: true } } };
    expectFailure(await seed(target, source, from), 'SeedSourceEmpty');
    expect(await readdir(target.path)).toEqual([]);

    const data = await folder({ file: 'first' });
    const first = await source.backUp(data);
    expect(await seed(target, source, from)).toMatchObject({ found: 'seeded', snapshotsCopied: 1 });
    await writeFile(path.join(data, 'file'), 'the later ones');
    const [, third, fourth] = [await source.backUp(data), await source.backUp(data), await source.backUp(data)];
    await source.succeed({ op: 'delete', members: [{ key: 'a', ...first }] });

    const options = { retention: { keepLatest: 2 }, policies: 'copyOverwrite' };
    const run = await copy('migrate', source, target, options);
    expect(run).toMatchObject({ identitiesSelected: 1, snapshotsCopied: 2, alreadyPresent: 0, failed: 0 });
    expect(run.copies.map(({ sourceId }) => sourceId)).toEqual([fourth.id, third.id]);
    const atTarget = await target.manifests();
    expect(atTarget.map(({ startTime }) => startTime)).toEqual(
      [first, third, fourth].map(({ startTime }) => startTime),
    );
    expect(run.notAtSource).toEqual([atTarget[0].id]);
    const { targetPath } = await target.restore(run.copies[0].snapshot);
    expect(await readFile(path.join(targetPath, 'file'), 'utf8')).toBe('the later ones');

    const again = await copy('migrate', source, target, options);
    expect(again).toMatchObject({ snapshotsCopied: 0, alreadyPresent: 2 });
    expect(stepsOf(again)).not.toContain('snapshot migrate');

    const sound = await packsOf(source);
    await source.backUp(await folder({ lost: randomBytes(5000) }), { identity: { ...IDENTITY, username: 'damaged' } });
    for (const pack of await packsOf(source)) if (!sound.includes(pack)) await rm(path.join(source.path, pack));
    const damaged = await copy('migrate', source.with({ cache: { directory: await folder() } }), target, options);
    expect(damaged).toMatchObject({ failed: 1, problem: expect.stringContaining('damaged@media') });
    expect(await target.manifests()).toHaveLength(3);
  });
});

describe.concurrent('a mirror', () => {
  const PRUNING = { deleteExtra: true };
  const backUp = async (repository) => repository.backUp(await folder({ file: randomBytes(5000) }));
  const guarded = (from, to, options, guard) =>
    runMover(
      { op: 'sync', source: from.connection, destination: to.connection, options, guard },
      { env: { ...from.env, ...to.env } },
    );
  const contentsOf = async ({ path: top }) => {
    const files = (await entriesOf(top)).filter((name) => name.endsWith('.f'));
    return Promise.all(files.map(async (name) => [name, hash('sha256', await readFile(path.join(top, name)))]));
  };
  async function mirrored() {
    const [primary, mirror] = [await TestRepository.created(), await onFolder()];
    const snapshot = await backUp(primary);
    expect((await copy('sync', primary, mirror)).ok).toBe(true);
    return { primary, mirror, snapshot };
  }
  async function expectRefused(from, to, options, text, guard) {
    const before = await contentsOf(to);
    const { refusal } = await guarded(from, to, options, guard);
    expect(await contentsOf(to)).toEqual(before);
    expect(refusal.message).toContain(text);
    return refusal;
  }
  async function expectSynced(from, to, options, guard) {
    const { failure, refusal } = await guarded(from, to, options, guard);
    expect([failure, refusal]).toEqual([undefined, undefined]);
  }

  it('keeps the packs that the source lost, cut short or garbled', async () => {
    const { primary, mirror } = await mirrored();
    const pack = path.join(primary.path, (await packsOf(primary))[0]);
    const sound = await readFile(pack);
    await rm(pack);
    const { tokens } = await expectRefused(primary, mirror, PRUNING, 'has lost 1 pack');
    await writeFile(pack, '');
    await expectRefused(primary, mirror, {}, 'shorter at the source', { accepted: tokens });
    await writeFile(pack, randomBytes(sound.length));
    await expectRefused(primary, mirror, {}, 'fails a full verification');
    await writeFile(pack, sound);
    await expectSynced(primary, mirror, PRUNING);
  });

  it('keeps what a source that was rolled back lacks, until that very loss is accepted', async () => {
    const { primary, mirror } = await mirrored();
    const older = await TestRepository.on({ filesystem: { path: await folder() } });
    await cp(primary.path, older.path, { recursive: true, preserveTimestamps: true });
    await backUp(primary);
    await expectSynced(primary, mirror, PRUNING);
    await backUp(older);
    await older.kopia('maintenance', 'set', '--owner=me');
    await older.kopia('maintenance', 'run', '--full', '--safety=none');
    const { tokens } = await expectRefused(older, mirror, PRUNING, 'holds changes that the source lacks');
    await expectSynced(older, mirror, PRUNING, { accepted: tokens });
    expect(await mirror.manifests()).toEqual(await older.manifests());

    // A failover: the mirror is written to, and the old primary comes back.
    await backUp(mirror);
    for (const options of [PRUNING, {}])
      await expectRefused(older, mirror, options, 'written to', { accepted: tokens });
  });

  it('keeps a backup that vanished from the source, and follows deletions, maintenance and a new password', async () => {
    const { primary, mirror, snapshot } = await mirrored();
    await backUp(primary);
    await primary.kopia('snapshot', 'delete', '--delete', snapshot.id);
    await expectRefused(primary, mirror, {}, `such as ${snapshot.id}`, { lost: [snapshot] });

    const [old] = await packsOf(mirror);
    await primary.kopia('maintenance', 'set', '--owner=me');
    for (const _ of [1, 2]) await primary.kopia('maintenance', 'run', '--full', '--safety=none');
    await expectSynced(primary, mirror, PRUNING);
    expect(await packsOf(mirror)).not.toContain(old);

    await primary.kopia('repository', 'change-password', '--new-password=quite-another');
    const [from, to] = [primary, mirror].map((each) => each.with({ secret: { KOPIA_PASSWORD: 'quite-another' } }));
    await expectSynced(from, to, PRUNING);
    expect(await to.manifests()).toHaveLength(1);
  });
});
