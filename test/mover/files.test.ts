// What a backup leaves out, and what each option of a policy does, with the real kopia.
import { chmod, mkdir, utimes, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { COMPRESSORS } from '@kopiur/shared/kopia-args';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { isRoot } from '../tools/system.ts';
import { backupOrder, entriesOf, expectFailure, folder, IDENTITY, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

const CACHE_TAG = 'Signature: 8a477f597d28d172789f06886806bc55';
const restored = async (repository, snapshot) => entriesOf((await repository.restore(snapshot)).targetPath);

describe.concurrent('what a backup leaves out', () => {
  it("is not decided by kopia's policies for the repository, the host, the user, or a path above or below", async () => {
    const repository = await TestRepository.created();
    const set = (...args) => repository.kopia('policy', 'set', ...args);
    await set('--global', '--add-dot-ignore=.gitignore');
    await set('@media', '--max-file-size=5000');
    await set('app@media', '--ignore-unknown-types=false');
    await set('app@media:/pvc', '--ignore-file-errors=true');
    await set('app@media:/pvc/data/sub', '--add-ignore=*.db');
    await set('app@media:/pvc/data/elsewhere', '--add-ignore=*.db');
    const files = { '.gitignore': 'built', built: '', large: 'x'.repeat(6000), 'sub/a.db': '' };
    const source = await folder({ ...files, 'sub/CACHEDIR.TAG': CACHE_TAG, 'sub/@eaDir/thumb': '' });
    await execa('mkfifo', [path.join(source, 'pipe')]);

    const { snapshot, excluded } = await repository.succeed(backupOrder(source));
    expect(await restored(repository, snapshot)).toEqual([...Object.keys(files), 'sub', 'sub/CACHEDIR.TAG'].sort());
    expect(excluded).toEqual({ files: 0, dirs: 1 });
    const policies = JSON.parse(await repository.kopia('policy', 'export'));
    expect(policies['app@media:/pvc/data/elsewhere'].files.ignore).toEqual(['*.db']);
    expect(JSON.parse(await repository.kopia('policy', 'show', '--json', 'app@media:/pvc/data'))).toMatchObject({
      errorHandling: { ignoreFileErrors: false },
    });
    expect(stepsOf(await repository.succeed(backupOrder(source)))).not.toContain('policy import');
  });

  it('is counted once, whether a rule, a .kopiaignore, a cache tag or a size leaves it out', async () => {
    const repository = await TestRepository.created();
    const source = await folder({
      'a.log': 'x'.repeat(6000),
      'app/.kopiaignore': '*.tmp\nbuild/',
      'app/b.log': '',
      'app/"c".tmp': '',
      'app/build/large': 'x'.repeat(6000),
      'app/large': 'x'.repeat(6000),
      'cache/CACHEDIR.TAG': CACHE_TAG,
    });
    const extraArgs = ['--max-file-size', '5000', '--log-entry-ignored=0', '--log-level=error'];
    const settings = { files: { ignoreRules: ['*.log'], ignoreCacheDirs: true }, extraArgs };
    const { snapshot, excluded } = await repository.succeed(backupOrder(source, { settings }));
    expect(await restored(repository, snapshot)).toEqual(['app', 'app/.kopiaignore', 'cache']);
    expect(excluded).toEqual({ files: 4, dirs: 2 });
  });

  it('is nothing that a .kopiaignore names, in a safety backup alone', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ '.kopiaignore': '*.tmp', 'a.tmp': '', 'app/.kopiaignore': 'b', 'app/b': '' });
    const excludedIn = async (order) => (await repository.succeed(backupOrder(source, order))).excluded.files;
    expect([await excludedIn({ everything: true }), await excludedIn({})]).toEqual([0, 2]);
  });

  // Only root can mount a second file system.
  it.runIf(isRoot)('takes in another file system under --one-file-system', async ({ onTestFinished }) => {
    const [repository, source] = [await TestRepository.created(), await folder({ 'mounted/.keep': '', own: '' })];
    await execa('mount', ['-t', 'tmpfs', 'tmpfs', path.join(source, 'mounted')]);
    onTestFinished(() => execa('umount', [path.join(source, 'mounted')]));
    const settings = { extraArgs: ['--one-file-system=true'] };
    const { snapshot, excluded } = await repository.succeed(backupOrder(source, { settings }));
    expect([await restored(repository, snapshot), excluded]).toEqual([['own'], { files: 0, dirs: 1 }]);
  });

  it("is not decided by another policy's extraArgs, and a refused list stops no backup", async () => {
    const repository = await TestRepository.created();
    const source = await folder({ small: 'x', large: 'x'.repeat(6000) });
    const extraArgs = ['--max-file-size=5000', '@media', '--keep-latest=1', '--help', '--no-such-flag'];
    expect((await repository.backUp(source, { settings: { extraArgs } })).files).toBe(1);
    expect(JSON.parse(await repository.kopia('policy', 'export'))).not.toHaveProperty(['@media']);
    expect((await repository.backUp(source, { identity: { ...IDENTITY, username: 'other' } })).files).toBe(2);
    expect((await repository.backUp(source)).files).toBe(2);
  });
});

describe.concurrent('a backup', () => {
  it('warns of names that are not UTF-8, in every run and after a retry', async () => {
    const repository = await TestRepository.created();
    const source = await folder({ café: '', 'back\\ufffd': '' });
    const latin1 = (name) => Buffer.from(path.join(source, name), 'latin1');
    await mkdir(latin1('d\xe9'));
    for (const name of ['r\xe9s', 'r\xe8s', 'd\xe9/plain', 'n\xe9.log']) await writeFile(latin1(name), name);
    const order = () => backupOrder(source, { settings: { files: { ignoreRules: ['*.log'] } } });
    const warned = (count) => [{ reason: 'NamesNotStored', message: expect.stringContaining(`found ${count}`) }];
    expect((await repository.succeed(order())).warnings).toEqual(warned(3));
    const second = order();
    expect((await repository.succeed(second)).warnings).toEqual(warned(3));
    expect((await repository.succeed(second)).warnings).toEqual(warned(''));
    expect((await repository.succeed(backupOrder(await folder({ 'real\uFFFD': '' })))).warnings).toBeUndefined();
  });

  it('stores the files of neverCompress uncompressed, and compresses the rest', async () => {
    const repository = await TestRepository.created();
    const sizes = { 'a.mp4': 50_001, 'b.zip': 50_002, 'c.tar.gz': 50_003, 'd.txt': 50_004 };
    const source = await folder(Object.fromEntries(Object.entries(sizes).map(([name, n]) => [name, 'x'.repeat(n)])));
    const compression = { compressor: 'zstd', neverCompress: ['.zip', '*.mp4', '*.tar.gz'] };
    await repository.backUp(source, { settings: { compression } });
    const contents = JSON.parse(await repository.kopia('content', 'list', '--json'));
    const isCompressed = (size) => contents.find(({ originalLength }) => originalLength === size).length < size;
    expect(Object.keys(sizes).filter((name) => isCompressed(sizes[name]))).toEqual(['d.txt']);
  });

  it('knows the compressors that kopia has, and gives each flag the effect that kopia gives it', async () => {
    const repository = await TestRepository.created();
    const { stderr } = await repository.kopia('policy', 'set', '--global', '--compression=?').catch((error) => error);
    const offered = /one of (\S+), got/.exec(stderr)[1].split(',');
    expect(COMPRESSORS.toSorted()).toEqual(offered.filter((name) => name !== 'inherit' && name !== 'lz4').sort());

    const extraArgs = [
      ...['compression-min-size=1', 'compression-max-size=2', 'add-only-compress=.a', 'add-only-compress=.b'],
      ...['metadata-compression=gzip', 'add-dot-ignore=.x', 'max-file-size=9000', 'one-file-system=true'],
      ...['parallel-upload-above-size-mib=3', 'log-dir-snapshotted=2', 'log-dir-ignored=3', 'log-entry-ignored=4'],
      ...['log-entry-snapshotted=5', 'log-entry-cache-hit=6', 'log-entry-cache-miss=7', 'compression=s2-better'],
      ...['add-never-compress=.c', 'add-ignore=d', 'ignore-cache-dirs=true', 'ignore-file-errors=true'],
      ...['ignore-dir-errors=true', 'ignore-unknown-types=false', 'max-parallel-file-reads=8'],
    ].map((flag) => `--${flag}`);
    await repository.kopia('policy', 'set', 'by@hand:/data', '--add-ignore=c', ...extraArgs);
    await repository.backUp(await folder(), { settings: { files: { ignoreRules: ['c'] }, extraArgs } });
    const policies = JSON.parse(await repository.kopia('policy', 'export'));
    expect(policies['app@media:/pvc/data']).toMatchObject(policies['by@hand:/data']);
  });

  it('reads a file that looks unchanged only under forceHashPercent', async () => {
    const [repository, source] = [await TestRepository.created(), await folder()];
    const backUp = async (content, upload) => {
      await writeFile(path.join(source, 'file'), content);
      await utimes(path.join(source, 'file'), 1e9, 1e9);
      return repository.backUp(source, { settings: { upload, files: { ignoreIdenticalSnapshots: true } } });
    };
    await backUp('one');
    expect(await backUp('two', { maxParallelFileReads: 0 })).toBeUndefined();
    expect(await backUp('two', { forceHashPercent: 100 })).toBeDefined();
  });

  it('passes over only the kind of entry that errorHandling names', async () => {
    const user = { options: isRoot ? { uid: 1000, gid: 1000 } : {} };
    const repository = await (await TestRepository.on({ filesystem: { path: await folder() } })).with(user).create();
    const source = await folder({ fine: 'x' });
    await mkdir(path.join(source, 'closed'));
    await chmod(path.join(source, 'closed'), 0);
    await execa('mkfifo', [path.join(source, 'pipe')]);
    const run = (errorHandling) => repository.run(backupOrder(source, { settings: { errorHandling } }));

    expectFailure(await run({ ignoreFileErrors: true, failFast: true }), 'PermissionDenied', '"closed"');
    expectFailure(await run({ ignoreDirErrors: true, ignoreUnknownTypes: false }), 'SourceError', '"pipe"');
    expect((await run({ ignoreDirErrors: true })).snapshot).toMatchObject({ files: 1, filesFailed: 1 });
  });
});
