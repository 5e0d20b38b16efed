// Changing the password, and working while either one may hold.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { entriesOf, expectFailure, folder, runMover, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

const NEW = 'a-new-pa$$word';
const change = { op: 'password' };
/** A Secret that is made from a file ends in a line break. */
const withBoth = (repository) =>
  repository.with({
    secret: { KOPIA_PASSWORD: `${NEW}\n`, KOPIA_PASSWORD_PREVIOUS: repository.secret.KOPIA_PASSWORD },
  });
const withNew = (repository) => repository.with({ secret: { KOPIA_PASSWORD: NEW } });
const opens = async (repository) => (await repository.succeed({ op: 'bootstrap' })).password;

describe.concurrent('a change of the password', () => {
  it('loses no backup from before or during it, can be repeated, and reaches a mirror', async () => {
    const old = await TestRepository.created();
    const both = withBoth(old);
    const mirror = await TestRepository.on({ filesystem: { path: await folder() } }, {}, { envPrefix: 'OTHER_' });
    const sync = () =>
      runMover(
        { op: 'sync', source: old.connection, destination: mirror.connection },
        { env: { ...both.env, ...withBoth(mirror).env } },
      );
    expect(await opens(both)).toBe('previous');
    const snapshot = await both.backUp(await folder({ file: 'precious' }));
    expect((await sync()).ok).toBe(true);

    await both.succeed(change);
    expect(stepsOf(await both.succeed(change))).toEqual(['repository connect']);
    expect(await opens(both)).toBe('present');
    expectFailure(await old.run({ op: 'bootstrap' }), 'AuthFailure');
    expect(await entriesOf((await withNew(old).restore(snapshot)).targetPath)).toEqual(['file']);
    // The mirror opens with the previous password, so it is still compared before it is written to.
    expect(stepsOf(await sync())).toContain('blob list');
    expect(await withNew(mirror).manifests()).toMatchObject([{ id: snapshot.id }]);
  });

  it('is finished after kopia was cut off between its two writes, when neither password opens anything', async () => {
    const old = await TestRepository.created();
    const both = withBoth(old);
    const snapshot = await old.backUp(await folder({ file: 'precious' }));
    const formatBlob = path.join(old.path, 'kopia.repository.f');
    const before = await readFile(formatBlob);
    await both.succeed(change);
    await writeFile(formatBlob, before);
    expectFailure(await both.run({ op: 'bootstrap' }), 'Unknown', 'was cut off');

    expectFailure(await both.with({ uniqueId: 'a'.repeat(64) }).run(change), 'RepositoryMismatch');
    expect((await both.with({ secret: { KOPIA_PASSWORD: 'a-third-password' } }).run(change)).ok).toBe(false);
    expect(await readFile(formatBlob)).toEqual(before);
    await both.succeed(change);
    expect(await withNew(old).manifests()).toMatchObject([{ id: snapshot.id }]);
  });

  it('is refused without the right previous password, and by a repository in format 1', async () => {
    const old = await TestRepository.on({ filesystem: { path: await folder() } });
    await old.kopia('create');
    expectFailure(await old.run(change), 'InvalidSpec', 'no previous password');
    const wrong = withBoth(old).with({ secret: { KOPIA_PASSWORD_PREVIOUS: 'never-was-one' } });
    expectFailure(await wrong.run(change), 'AuthFailure');

    const ancient = await TestRepository.on({ filesystem: { path: await folder() } });
    await old.kopia('repository', 'disconnect');
    await old.kopia('repository', 'create', 'filesystem', `--path=${ancient.path}`, '--format-version=1');
    expectFailure(await withBoth(ancient).run(change), 'InvalidSpec', 'keeps its password');
    expect(await opens(withBoth(ancient))).toBe('previous');
  });
});
