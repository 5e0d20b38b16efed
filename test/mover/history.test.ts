// Restoring, choosing, pinning and erasing snapshots that exist.
import { randomBytes } from 'node:crypto';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { backupOrder, entriesOf, expectFailure, folder, IDENTITY, TestRepository, useMover } from './kit.ts';

useMover();

const NEIGHBOUR = { ...IDENTITY, hostname: 'other' };
const ABSENT = '0'.repeat(32);

/** What a backup leaves when its mover is killed before it can clean up. */
async function leaveIncomplete(repository, uid) {
  const source = await folder({ a: randomBytes(2e6), b: randomBytes(2e6), c: randomBytes(2e6) });
  const flags = ['--override-source=app@media:/pvc/data', `--tags=kopiur-uid:${uid}`, '--upload-limit-mb=1'];
  const manifest = JSON.parse(await repository.kopia('snapshot', 'create', '--json', '--parallel=1', ...flags, source));
  expect(manifest.incomplete).toBeDefined();
  return manifest.id;
}

describe.concurrent('snapshots', () => {
  it('are restored with the options and the selection asked for', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ top: 'new', 'a/b/file': 'deep', 'a/other': 'x', '-dir/one': '1', '-dir/two': '2' });
    await symlink('top', path.join(source, 'link'));
    const snapshot = await repository.backUp(source);
    const targetPath = await folder({ top: 'old', extra: 'mine' });
    const read = (name) => readFile(path.join(targetPath, name), 'utf8');

    const careful = await repository.run({ op: 'restore', snapshot, targetPath, options: { overwriteFiles: false } });
    expect(careful.ok).toBe(false);
    expect(await read('top')).toBe('old');
    const lenient = await repository.restore(snapshot, {
      targetPath,
      options: { overwriteFiles: false, ignoreErrors: true, enableFileDeletion: false },
    });
    expect(lenient.warnings).toMatchObject([{ reason: 'RestoreErrorsIgnored' }, { reason: 'ExtraFilesKept' }]);
    expect([await read('top'), await read('extra')]).toEqual(['old', 'mine']);

    const options = { enableFileDeletion: true, writeFilesAtomically: true, parallel: 2 };
    await repository.restore(snapshot, { targetPath, options });
    expect(await read('top')).toBe('new');
    expect(await entriesOf(targetPath)).toEqual(await entriesOf(source));

    const part = await repository.restore(snapshot, { paths: ['a/b/file', '-dir', 'link'] });
    expect(await entriesOf(part.targetPath)).toEqual(['-dir', '-dir/one', '-dir/two', 'a', 'a/b', 'a/b/file', 'link']);
    expect(part).toMatchObject({ filesRestored: 3, bytesRestored: 6 });
    const only = (entry) => repository.run({ op: 'restore', snapshot, targetPath, paths: [entry] });
    expectFailure(await only('nowhere'), 'NotFound', 'selection.paths');
    expectFailure(await only('../outside'), 'InvalidSpec', 'selection.paths');
  });

  it('are chosen by user, host and path together, and never when incomplete', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    const older = await repository.backUp(source);
    const newer = await repository.backUp(source);
    const parent = await repository.backUp(source, { identity: { ...IDENTITY, sourcePath: '/pvc/' } });
    const foreign = await repository.backUp(source, { identity: NEIGHBOUR });
    const incomplete = await leaveIncomplete(repository, 'cancelled');

    const questions = [
      { identity: IDENTITY },
      { identity: IDENTITY, offset: 1 },
      { identity: IDENTITY, asOf: older.endTime },
      { identity: { username: 'app', hostname: 'media' } },
      { identity: IDENTITY, offset: 2 },
      { identity: IDENTITY, id: foreign.id },
      { identity: IDENTITY, id: incomplete },
    ].map((question, key) => ({ ...question, key: String(key) }));
    const { answers } = await repository.with({ readOnly: true }).succeed({ op: 'resolve', questions });
    const chosen = answers.map(({ snapshot, outcome }) => snapshot?.id ?? outcome);
    expect(chosen).toEqual([newer.id, older.id, older.id, parent.id, 'none', 'none', 'error']);
    expect(answers[0].snapshot.recorded).toEqual({ schema: 1, src: 'defaults', fsGroup: 65532 });

    const targetPath = await folder();
    const restore = (id) => repository.run({ op: 'restore', snapshot: { id, identity: IDENTITY }, targetPath });
    expectFailure(await restore(incomplete), 'NotFound', 'failed or was cancelled');
    expectFailure(await restore(parent.id), 'NotFound', 'not in the repository');
    expect(await entriesOf(targetPath)).toEqual([]);
  });

  it('are found again after a pin has changed their id', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'pinned' });
    const stale = await repository.backUp(source);
    await writeFile(path.join(source, 'file'), 'later');
    const later = await repository.backUp(source, { pin: true });

    const { snapshot: pinned } = await repository.succeed({ op: 'pin', snapshot: stale, pin: true });
    expect(pinned.id).not.toBe(stale.id);
    expect((await repository.succeed({ op: 'pin', snapshot: stale, pin: true })).snapshot).toEqual(pinned);
    expect((await repository.manifests()).map(({ pins }) => pins)).toEqual([['kopiur-retain'], ['kopiur-retain']]);
    const { targetPath } = await repository.restore(stale);
    expect(await readFile(path.join(targetPath, 'file'), 'utf8')).toBe('pinned');

    const { snapshot: unpinned } = await repository.succeed({ op: 'pin', snapshot: later, pin: false });
    expect(unpinned.pinned).toBe(false);
    await repository.succeed({ op: 'delete', members: [{ key: 'a', ...stale }] });
    expect((await repository.manifests()).map(({ id }) => id)).toEqual([unpinned.id]);
  });

  it('are pruned only while their successors are there, no pin holds them, and no other writer has come back', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    const retained = await repository.backUp(source, { keep: true });
    const pinned = await repository.backUp(source);
    const old = await repository.backUp(source, { writer: 'them' });
    const successor = await repository.backUp(source, { writer: 'them' });
    await repository.kopia('snapshot', 'pin', '--add=audit', pinned.id);
    const incomplete = await leaveIncomplete(repository, 'cancelled');

    const prune = (snapshot, witnesses, rest) => ({ ...snapshot, key: 'k', unlessPinned: true, witnesses, ...rest });
    const order = {
      op: 'delete',
      writer: 'us',
      witnesses: [[successor], [successor, { id: ABSENT }], [{ id: incomplete }]],
    };
    const held = await repository.succeed({
      ...order,
      members: [
        prune(retained, 0),
        prune(pinned, 0),
        prune(old, 1),
        prune(old, 2),
        prune(old, 0, { othersUpTo: Date.parse(old.endTime) }),
      ],
    });
    const because = (text) => ({ outcome: 'held', message: expect.stringContaining(text) });
    expect(held.members).toMatchObject(
      ['kopiur-keep', 'audit', ABSENT, incomplete, 'another installation'].map(because),
    );
    expect(await repository.manifests()).toHaveLength(5);

    await repository.succeed({ ...order, members: [prune(old, 0, { othersUpTo: Date.parse(successor.endTime) })] });
    expect((await repository.manifests()).map(({ id }) => id)).not.toContain(old.id);
  });

  it('that another installation made are named by the next backup', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    const theirs = await repository.backUp(source, { writer: 'them' });
    const ours = await repository.backUp(source, { writer: 'us' });
    const { before } = await repository.succeed(backupOrder(source, { writer: 'us' }));
    expect(before).toEqual({ count: 2, newestId: ours.id, rivalId: theirs.id });
  });

  it('sort after one that a wrong clock dated in the future', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    const times = ['start', 'end'].map((which) => `--${which}-time=2099-01-01 00:00:00 UTC`);
    await repository.kopia('snapshot', 'create', '--override-source=app@media:/pvc/data', ...times, source);
    const [future] = await repository.manifests();
    const { snapshot, before } = await repository.succeed(backupOrder(source));
    expect([snapshot.orderTime, before]).toEqual(['2099-01-01T00:00:00.001Z', { count: 1, newestId: future.id }]);
    const { answers } = await repository.succeed({ op: 'resolve', questions: [{ key: 'k', identity: IDENTITY }] });
    expect(answers[0].snapshot.id).toBe(snapshot.id);
  });

  it('are erased in a batch that no bad member spoils, and only under their own identity', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    const own = await repository.backUp(source);
    const foreign = await repository.backUp(source, { identity: NEIGHBOUR });
    const rootObject = (await repository.manifests()).find(({ id }) => id === own.id).rootEntry.obj;

    const members = [{ id: own.id }, { id: own.id }, { id: ABSENT }, { id: rootObject }, { id: foreign.id }].map(
      (member, key) => ({ ...member, identity: IDENTITY, key: String(key) }),
    );
    const result = await repository.succeed({ op: 'delete', members });
    const outcomes = result.members.map(({ outcome }) => outcome);
    expect(outcomes).toEqual(['deleted', 'deleted', 'absent', 'absent', 'refused']);
    expect((await repository.manifests()).map(({ id }) => id)).toEqual([foreign.id]);
  });
});
