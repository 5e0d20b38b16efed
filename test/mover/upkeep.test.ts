// Maintenance, verification and the web UI, with the real kopia.
import { randomBytes } from 'node:crypto';
import { readFile, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LOGIN_ENV } from '@kopiur/shared/mover/serve';
import getPort from 'get-port';
import { describe, expect, it } from 'vitest';
import { waitFor } from '../tools/daemon.ts';
import { expectFailure, folder, IDENTITY, packsOf, startMover, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

describe('maintenance', () => {
  it("yields to another cluster's lease, and takes it by alias or by force", async () => {
    const repository = await TestRepository.created();
    const info = async () => JSON.parse(await repository.kopia('maintenance', 'info', '--json'));
    const order = { op: 'maintain', mode: 'quick', owner: 'kopiur@kopiur.east.media.nas', aliases: [], force: false };
    await repository.kopia('maintenance', 'set', '--owner=kopiur@kopiur-media-nas');

    const yielded = await repository.succeed(order);
    expect(yielded.yieldedTo).toBe('kopiur@kopiur-media-nas');
    expect(stepsOf(yielded)).toEqual(['repository connect', 'maintenance info']);

    const quick = await repository.succeed({ ...order, aliases: ['kopiur@kopiur-media-nas'] });
    expect(quick).not.toHaveProperty('yieldedTo');
    const afterQuick = await info();
    expect(afterQuick.owner).toBe(order.owner);
    expect(Object.keys(afterQuick.schedule.runs)).toContain('advance-epoch');
    expect(Object.keys(afterQuick.schedule.runs)).not.toContain('snapshot-gc');

    // kopia removes the logs that are over this limit, which frees storage without a day's wait.
    await repository.kopia('maintenance', 'set', '--max-retained-log-count=1');
    const full = await repository.succeed({ ...order, mode: 'full', owner: 'kopiur@west', force: true });
    expect(full.reclaimedBytes).toBeGreaterThan(0);
    expect(full.indexBlobCount).toBeGreaterThan(0);
    expect(await info()).toMatchObject({
      owner: 'kopiur@west',
      schedule: { runs: { 'snapshot-gc': [{ success: true }] } },
    });
  });
});

describe('verification', () => {
  const { username, hostname, sourcePath } = IDENTITY;
  const verify = (check, sources = [{ path: sourcePath, required: true }]) => ({
    op: 'verify',
    username,
    hostname,
    sources,
    check,
  });
  const quick = { tier: 'quick' };
  const deep = async () => ({ tier: 'deep', scratchPath: await folder(), parallel: 2 });

  it('passes on every source of a sound repository, and fails where there is nothing to verify', async () => {
    const repository = await TestRepository.created();
    const data = await folder({ 'a.txt': 'one', 'deep/b.txt': 'two' });
    await symlink('a.txt', path.join(data, 'link'));
    await repository.backUp(data);
    const newest = await repository.backUp(data);
    await repository.backUp(await folder(), { identity: { ...IDENTITY, sourcePath: '/pvc/empty' } });
    const sources = [sourcePath, '/pvc/empty', '/pvc/new'].map((each) => ({ path: each, required: false }));
    const tuned = { ...quick, filesPercent: 100, parallel: 2, fileParallelism: 2, fileQueueLength: 100, maxErrors: 5 };

    for (const check of [tuned, await deep()]) {
      expect((await repository.succeed(verify(check, sources))).verified).toMatchObject([
        { path: sourcePath, id: newest.id, files: 2 },
        { path: '/pvc/empty', files: 0 },
      ]);
    }
    expectFailure(await repository.run({ ...verify(quick, sources), username: 'other' }), 'NotFound', 'other@media');
    const gone = [...sources, { path: '/pvc/gone', required: true }];
    expectFailure(await repository.run(verify(quick, gone)), 'NotFound', '/pvc/gone');
  });

  it("finds a corrupted and a missing pack, and is not troubled by another identity's", async () => {
    const repository = await TestRepository.created();
    await repository.backUp(await folder({ 'a.bin': randomBytes(100_000) }));
    const [pack] = await packsOf(repository);
    await repository.backUp(await folder({ 'b.txt': 'sound' }), { identity: { ...IDENTITY, username: 'other' } });

    await writeFile(pack, (await readFile(pack)).fill(0, 50_000, 50_100));
    expectFailure(await repository.run(verify({ ...quick, filesPercent: 100 })), 'Unknown', 'damaged or missing');
    expect((await repository.run(verify(await deep()))).failure).toMatchObject({ op: 'snapshot restore' });

    await rm(pack);
    expectFailure(await repository.run(verify(quick)), 'Unknown', 'missing blob');
    await repository.succeed({ ...verify(quick), username: 'other' });
  });
});

describe('the web UI', () => {
  it('serves without a login on loopback alone, and ends when told to', async () => {
    const repository = await TestRepository.created();
    const port = await getPort();
    const { child, done } = await repository.start({ op: 'serve', port, login: false });
    try {
      await waitFor('the web UI', async () => (await fetch(`http://127.0.0.1:${port}/`)).ok);
    } finally {
      child.kill();
    }
    const result = await done;
    expectFailure(result, 'Interrupted');
    expect(result.log).toContain(`http://127.0.0.1:${port}`);
  });

  it('does not start with an empty password', async () => {
    const repository = await TestRepository.created();
    const env = { ...repository.env, [LOGIN_ENV.username]: 'kopia', [LOGIN_ENV.password]: '\n' };
    const order = { op: 'serve', repository: repository.connection, port: await getPort(), login: true };
    expectFailure(await (await startMover(order, { env })).done, 'InvalidSpec', 'password is empty');
  });
});
