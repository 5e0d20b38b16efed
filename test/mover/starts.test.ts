// Each start of kopia stretches the password anew, so operations make few. None may check less for that.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { failedAtConnect } from '@kopiur/shared/mover/failure';
import { failedBeforeWriting } from '@kopiur/shared/mover/restore';
import { describe, expect, it } from 'vitest';
import { backupOrder, entriesOf, expectFailure, folder, IDENTITY, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

const questions = [{ key: 'a', identity: IDENTITY }];

const newRepository = async () => (await TestRepository.on({ filesystem: { path: await folder() } })).create();

async function backedUp() {
  const repository = await TestRepository.created();
  const source = await folder({ 'dir/file': 'one' });
  return { repository, source, snapshot: await repository.backUp(source) };
}

describe.concurrent('an operation that begins with a listing', () => {
  it('learns from it which repository it has opened', async () => {
    const { repository, snapshot } = await backedUp();
    const steps = async (order) => stepsOf(await repository.succeed(order));
    expect(await steps({ op: 'resolve', questions })).toEqual(['repository connect']);
    expect(await steps({ op: 'delete', members: [{ key: 'a', ...snapshot }] })).toEqual([
      'repository connect',
      'snapshot delete',
    ]);
  });

  it('refuses another repository despite a warm cache, and does not even compact its manifests', async () => {
    const [{ repository, source, snapshot }, stranger] = await Promise.all([backedUp(), newRepository()]);
    // kopia compacts once it loads 16 writes. Creating the repository made two.
    for (let write = 3; write <= 16; write++) await stranger.kopia('policy', 'set', `@host${write}`, '--keep-latest=1');
    expect((await stranger.kopia('content', 'list', '--prefix=m')).split('\n')).toHaveLength(16);
    const before = await entriesOf(stranger.path);
    const other = repository.with({ backend: stranger.connection.backend });
    const orders = [
      backupOrder(source),
      { op: 'resolve', questions },
      { op: 'pin', snapshot, pin: true },
      { op: 'delete', members: [{ key: 'a', ...snapshot }] },
      { op: 'restore', snapshot, known: { snapshot, rootObject: 'k1' }, targetPath: await folder() },
    ];
    for (const order of orders) {
      const result = await other.run(order);
      expectFailure(result, 'RepositoryMismatch', stranger.connection.uniqueId);
      expect(failedAtConnect(result.failure)).toBe(true);
    }
    expect(await entriesOf(stranger.path)).toEqual(before);
  });
});

describe.concurrent('a rebuild', () => {
  async function chosen() {
    const { repository } = await backedUp();
    const { resolved } = await repository.succeed({ op: 'bootstrap', scan: {}, questions });
    const [{ snapshot, rootObject }] = resolved.answers;
    return { repository, snapshot, known: { snapshot, rootObject } };
  }

  it('chooses as it connects, and restores without another listing, even after a pin has changed the id', async () => {
    const { repository, snapshot, known } = await chosen();
    const direct = await repository.restore(snapshot, { known });
    expect(stepsOf(direct)).toEqual(['repository connect', 'snapshot restore', 'show']);
    await repository.kopia('snapshot', 'pin', '--add=audit', '--', snapshot.id);
    const moved = await repository.restore(snapshot, { known });
    expect([direct.snapshot.id, moved.snapshot.pins]).toEqual([snapshot.id, ['audit']]);
    for (const { targetPath } of [direct, moved])
      expect(await readFile(path.join(targetPath, 'dir/file'), 'utf8')).toBe('one');
  });

  it('leaves the target alone if the chosen snapshot has been erased since', async () => {
    const { repository, snapshot, known } = await chosen();
    await repository.kopia('snapshot', 'delete', '--delete', '--', snapshot.id);
    const targetPath = await folder({ mine: 'x' });
    const options = { enableFileDeletion: true };
    const result = await repository.run({ op: 'restore', snapshot, known, targetPath, options });
    expectFailure(result, 'NotFound');
    expect([failedBeforeWriting(result.failure), await entriesOf(targetPath)]).toEqual([true, ['mine']]);
  });

  it('gets no answer from a listing that failed', async () => {
    const repository = await TestRepository.created();
    const result = await repository.succeed({ op: 'bootstrap', scan: { giveUpAfterSeconds: 0 }, questions });
    expect(result.resolved).toBeUndefined();
  });
});
