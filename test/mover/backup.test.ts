import { randomBytes } from 'node:crypto';
import { chmod, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { parseProgress } from '@kopiur/shared/mover/protocol';
import { execa } from 'execa';
import { describe, expect, it, vi } from 'vitest';
import { isRoot } from '../tools/system.ts';
import { backupOrder, entriesOf, expectFailure, folder, IDENTITY, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

describe.concurrent('a backup', () => {
  it('restores an awkward tree identically, and is stored as the Rust operator stores it', async () => {
    const repository = await TestRepository.created();
    const files = { large: randomBytes(12e6), empty: '', '-rf': 'dash', 'with space/café $(x)': 'accents' };
    const source = await folder({ ...files, 'cached/CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55' });
    await mkdir(path.join(source, 'hollow'));
    await symlink('large', path.join(source, 'link'));
    const order = backupOrder(source, {
      recorded: { fsGroup: 65532, gid: 1000, uid: 1000, src: 'inherited', schema: 1 },
      tags: { reason: 'before: upgrade', 'bad:key': 'x', kopiurish: 'x' },
      description: `--é${'é'.repeat(600)}`,
    });

    const first = await repository.succeed(order);
    expect(first.snapshot).toMatchObject({ identity: IDENTITY, files: 5, snapshotUid: order.snapshotUid });
    expect(parseProgress(first.log)).toMatchObject({ bytes: 12e6 });
    expect(await readdir(first.scratch)).toEqual(['termination-log']);

    const repeat = await repository.succeed(order);
    expect(repeat.snapshot).toEqual(first.snapshot);
    const [manifest, ...others] = await repository.manifests();
    expect(others).toEqual([]);
    expect(manifest.source).toEqual({ userName: 'app', host: 'media', path: '/pvc/data' });
    expect(manifest.tags).toEqual({
      'tag:kopiur': 'config:app',
      'tag:kopiur-meta': '{"schema":1,"src":"inherited","uid":1000,"gid":1000,"fsGroup":65532}',
      'tag:kopiur-uid': order.snapshotUid,
      'tag:reason': 'before: upgrade',
    });

    const restored = await repository.with({ readOnly: true }).restore(first.snapshot);
    expect(restored).toMatchObject({ filesRestored: 5, bytesRestored: first.snapshot.sizeBytes });
    await execa('diff', ['--recursive', '--no-dereference', source, restored.targetPath]);
  });

  it("applies every setting, clears those that are gone, and keeps kopia's retention off", async () => {
    const repository = await TestRepository.created();
    const harsh = ['--keep-latest=1', '--keep-hourly=0', '--keep-daily=0', '--add-ignore=kept'];
    await repository.kopia('policy', 'set', '--global', ...harsh);
    const source = await folder({ kept: 'x', 'a.log': 'x', 'b.log': 'x', 'lost+found/x': 'x' });
    const settings = {
      compression: { compressor: 'zstd', neverCompress: ['.jpg'] },
      files: { ignoreRules: ['*.log', '!b.log'], ignoreCacheDirs: true },
      errorHandling: { ignoreFileErrors: true, ignoreDirErrors: true, ignoreUnknownTypes: false, failFast: true },
      upload: { maxParallelSnapshots: 3, maxParallelFileReads: 5, forceHashPercent: 100 },
    };

    expect((await repository.backUp(source, { settings })).files).toBe(3);
    expect(JSON.parse(await repository.kopia('policy', 'export'))).toMatchObject({
      'app@media': { retention: { keepAnnual: 2147483647 }, upload: { maxParallelSnapshots: 3 } },
      'app@media:/pvc/data': {
        retention: { keepLatest: 2147483647, keepAnnual: 0 },
        compression: { compressorName: 'zstd', neverCompress: ['.jpg'] },
        errorHandling: { ignoreFileErrors: true, ignoreDirectoryErrors: true, ignoreUnknownTypes: false },
        upload: { maxParallelFileReads: 5 },
      },
    });
    const again = await repository.succeed(backupOrder(source, { settings }));
    expect(stepsOf(again)).toEqual(['repository connect', 'content verify', 'policy export', 'snapshot create']);

    expect((await repository.backUp(source, { settings: { files: { ignoreRules: [] } } })).files).toBe(4);
    const extra = await repository.backUp(source, { settings: { extraArgs: ['--add-ignore=*.log'] } });
    expect(await entriesOf((await repository.restore(extra)).targetPath)).toEqual(['kept']);
    expect(await repository.manifests()).toHaveLength(4);
  });

  it('fails on a compressor that kopia would ignore, and at the upload limit', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ a: randomBytes(3e6), b: randomBytes(3e6), c: randomBytes(3e6) });
    const run = (settings) => repository.run(backupOrder(source, { settings }));
    expectFailure(await run({ compression: { compressor: 'zsdt' } }), 'InvalidSpec', 'zsdt');
    expectFailure(await run({ upload: { limitMb: 1, maxParallelFileReads: 1 } }), 'InvalidSpec', 'upload.limitMb');
    expect(await repository.manifests()).toEqual([]);
  });

  it('fails on an unreadable file and leaves no manifest, unless told to skip it', async () => {
    // Root reads everything. Two uids in one group also show that they can share a filesystem repository.
    const as = (uid) => ({ options: isRoot ? { uid, gid: 3000 } : {} });
    const repository = await TestRepository.on({ filesystem: { path: await folder() } });
    const app = (await repository.with(as(65532)).create()).with(as(1000));
    const source = await folder({ fine: 'x', 'db/private key': 'x' });
    const settings = { files: { ignoreIdenticalSnapshots: true } };
    await chmod(path.join(source, 'db/private key'), 0);

    const skipped = await app.backUp(source, { settings: { errorHandling: { ignoreFileErrors: true } } });
    expect(skipped).toMatchObject({ files: 1, filesFailed: 1 });

    const result = await app.run(backupOrder(source, { settings }));
    expectFailure(result, 'PermissionDenied', '"db/private key"');
    expect(result.failure.message).toContain(`uid ${isRoot ? 1000 : process.getuid()}`);
    expect(result.failure.message).toContain('mover.securityContext.runAsUser');
    expect(result.exitCode).toBe(PERMANENT_FAILURE_EXIT_CODE);
    expect((await repository.manifests()).map(({ id }) => id)).toEqual([skipped.id]);
  });

  it('is Unchanged, with no manifest, only while nothing changes', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'one' });
    const order = { settings: { files: { ignoreIdenticalSnapshots: true } }, appRecord: '{"a":1}' };
    const first = await repository.backUp(source, order);
    expect(await repository.backUp(source, order)).toBeUndefined();
    await writeFile(path.join(source, 'file'), 'another');
    const second = await repository.backUp(source, order);
    const third = await repository.backUp(source, { ...order, appRecord: '{"a":2}' });
    expect((await repository.manifests()).map(({ id }) => id)).toEqual([first.id, second.id, third.id]);
  });

  it('is no success when it is told to stop, and erases the manifest that kopia then saves', async () => {
    const repository = await TestRepository.created();
    const source = await folder(Object.fromEntries(Array.from({ length: 24 }, (_, n) => [n, randomBytes(4e6)])));
    const slow = repository.with({ throttle: { uploadBytesPerSecond: 500_000 } });
    const { child, done } = await slow.start(backupOrder(source));
    let log = '';
    child.stdout.on('data', (chunk) => {
      log += chunk;
    });
    await vi.waitUntil(() => parseProgress(log), { timeout: 90_000, interval: 10 });
    child.kill('SIGTERM');
    const result = await done;
    expectFailure(result, 'Interrupted');
    expect(result.exitCode).toBe(1);
    expect(await repository.manifests()).toEqual([]);
  });

  it('is not stopped by a cache that is damaged or cannot be written', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ file: 'x' });
    await repository.backUp(source);
    const indexes = path.join(repository.connection.cache.directory, repository.connection.uniqueId, 'indexes');
    for (const name of await readdir(indexes)) await writeFile(path.join(indexes, name), 'torn');
    expect((await repository.succeed(backupOrder(source))).log).toContain('temporary cache');

    const notAFolder = repository.with({ cache: { directory: path.join(source, 'file') } });
    expect((await notAFolder.succeed(backupOrder(source))).log).toContain('temporary cache');
    expect(await readFile(path.join(source, 'file'), 'utf8')).toBe('x');
  });

  // Only root can mount a small volume.
  it.runIf(isRoot)('clears a full cache volume, and stays within it', async ({ onTestFinished }) => {
    const directory = await folder();
    await execa('mount', ['-t', 'tmpfs', '-o', 'size=16m', 'tmpfs', directory]);
    onTestFinished(() => execa('umount', [directory]));
    const otherCache = path.join(directory, 'a'.repeat(64));
    await mkdir(otherCache);
    await expect(writeFile(path.join(otherCache, 'junk'), Buffer.alloc(17 * 2 ** 20))).rejects.toThrow('ENOSPC');
    const repository = (await TestRepository.created()).with({ cache: { directory, capacityBytes: 16 * 2 ** 20 } });
    const source = await folder(Object.fromEntries(Array.from({ length: 80 }, (_, n) => [n, randomBytes(5e5)])));

    const { snapshot, log } = await repository.succeed(backupOrder(source));
    expect(log).toContain('emptying the cache');
    expect((await repository.restore(snapshot)).log).not.toMatch(/cache/);
    const { stdout } = await execa('du', ['-sk', directory]);
    expect(Number.parseInt(stdout, 10)).toBeLessThan(16 * 1024 * 0.9);
  });
});
