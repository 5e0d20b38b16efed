// A repository that lost packs, with the real kopia.
import { randomBytes } from 'node:crypto';
import { readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { backupOrder, expectFailure, folder, IDENTITY, packsOf, TestRepository, useMover } from './kit.ts';

useMover();

const { username, hostname, sourcePath } = IDENTITY;
const sources = [{ path: sourcePath, required: true }];
const quick = { op: 'verify', username, hostname, sources, check: { tier: 'quick' } };

/** The file is large enough to be stored in pieces. */
async function backedUp() {
  const repository = await TestRepository.created();
  const source = await folder({ 'deep/large': randomBytes(9e6) });
  const snapshot = await repository.backUp(source);
  const [pack] = await packsOf(repository);
  return { repository, source, snapshot, pack };
}

describe.concurrent('a repository with a damaged pack', () => {
  it.for([
    ['missing', rm],
    ['cut short', (pack) => truncate(pack, 5e6)],
  ])('fails the backup that needs a pack which is %s, until the pack is back', async ([problem, damage]) => {
    const { repository, source, snapshot, pack } = await backedUp();
    const saved = await readFile(pack);
    await damage(pack);
    const settings = { files: { ignoreIdenticalSnapshots: problem === 'missing' } };
    expectFailure(await repository.run(backupOrder(source, { settings })), 'RepositoryDamaged', `1 ${problem}`);
    expect((await repository.manifests()).map(({ id }) => id)).toEqual([snapshot.id]);

    await writeFile(pack, saved);
    expect((await repository.succeed(backupOrder(source))).warnings).toBeUndefined();
  });

  it('takes a backup that needs none of it, with a warning, and still fails quick verification', async () => {
    const { repository, pack } = await backedUp();
    await truncate(pack, 0);
    const other = await folder({ large: randomBytes(9e6) });
    expect((await repository.succeed(backupOrder(other))).warnings).toMatchObject([{ reason: 'RepositoryDamaged' }]);
    expectFailure(await repository.run(quick), 'RepositoryDamaged', '1 cut short');

    await repository.backUp(other, { identity: { ...IDENTITY, username: 'other' } });
    await repository.succeed({ ...quick, username: 'other' });
  });

  it('fails a backup whose folders and manifests only its cache still holds', async () => {
    const [repository, source] = [await TestRepository.created(), await folder({ 'deep/small': 'x' })];
    await repository.backUp(source);
    await repository.succeed(quick);
    for (const pack of await packsOf(repository, 'q')) await rm(pack);
    expectFailure(await repository.run(quick), 'RepositoryDamaged', 'missing');
    expectFailure(await repository.run(backupOrder(source)), 'RepositoryDamaged', 'missing');
  });

  it('is mended from the volume by the steps of the manual', async () => {
    const { repository, source, snapshot, pack } = await backedUp();
    await rm(pack);
    const { stderr } = await repository.kopia('content', 'verify').catch((error) => error);
    const lost = [...stderr.matchAll(/^content (\w+) /gm)].map(([, id]) => id);
    await repository.kopia('content', 'delete', '--dangerous-commands=enabled', ...lost);
    expectFailure(await repository.run(backupOrder(source)), 'RepositoryDamaged', 'forceHashPercent');

    const settings = { upload: { forceHashPercent: 100 } };
    expect((await repository.succeed(backupOrder(source, { settings }))).warnings).toBeUndefined();
    await execa('diff', ['--recursive', source, (await repository.restore(snapshot)).targetPath]);
    await repository.succeed(quick);
  });
});
