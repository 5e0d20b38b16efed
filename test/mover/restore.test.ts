import { randomBytes } from 'node:crypto';
import {
  chmod,
  link,
  mkdir,
  readdir,
  readFile,
  rm,
  stat,
  symlink,
  truncate,
  utimes,
  writeFile,
} from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { entriesOf, expectFailure, folder, TestRepository, useMover } from './kit.ts';

useMover();

const APP = { uid: 1000, gid: 1000 };
const read = (...parts) => readFile(path.join(...parts), 'utf8');
const modeOf = async (...parts) => ((await stat(path.join(...parts))).mode & 0o7777).toString(8);
const reasons = ({ warnings }) => warnings.map(({ reason }) => reason);
const giveToApp = (top) => execa('chown', ['-hR', '1000:1000', top]);

/** Each entry with its owner, mode, time and size. */
async function describeAll(top) {
  const format = '%P %y %U:%G %m %T@ %l\\0';
  return (await execa('find', [top, '-mindepth', '1', '-printf', format])).stdout.split('\0').sort();
}

/** A backup of the app's files, and the repository as the app's user reaches it. */
async function backedUp(files, change = async (_source) => undefined) {
  const root = await TestRepository.created();
  const source = await folder(files);
  await change(source);
  await giveToApp(source);
  const snapshot = await root.backUp(source);
  await giveToApp(root.path);
  const app = root.with({ readOnly: true, cache: { directory: await folder() }, options: APP });
  const attempt = (order) => app.run({ op: 'restore', snapshot, targetPath: source, ...order });
  return { root, app, source, snapshot, attempt };
}

describe.concurrent('a restore', () => {
  it('can be repeated over read-only files and folders, and gives them their modes back', async () => {
    const { app, source, snapshot } = await backedUp({ 'git/pack': 'one', 'git/gone': 'two' }, async (top) => {
      // kopia gives a folder the time of its newest entry.
      for (const name of ['git/pack', 'git/gone', 'git']) await utimes(path.join(top, name), 1e9, 1e9);
      await chmod(path.join(top, 'git/pack'), 0o444);
      await chmod(path.join(top, 'git'), 0o2555);
    });
    const original = await describeAll(source);
    await writeFile(path.join(source, 'git/pack'), 'half');
    await rm(path.join(source, 'git/gone'));
    await mkdir(path.join(source, 'git/new/deep'), { recursive: true, mode: 0o555 });
    await giveToApp(source);
    const whole = await app.restore(snapshot, { targetPath: source, options: { enableFileDeletion: true } });
    expect([await describeAll(source), await read(source, 'git/pack'), whole.warnings]).toEqual([original, 'one', []]);

    await rm(path.join(source, 'git/gone'));
    await app.restore(snapshot, { targetPath: source, paths: ['git/gone'] });
    expect([await read(source, 'git/gone'), await modeOf(source, 'git')]).toEqual(['two', '2555']);
  });

  it('writes through no link, and so changes nothing that was not selected', async () => {
    const { attempt, source } = await backedUp({ soft: 'old', hard: 'old', 'dir/a': 'old', other: 'x', 'else/a': 'x' });
    await Promise.all(['soft', 'hard', 'dir'].map((name) => rm(path.join(source, name), { recursive: true })));
    await symlink('other', path.join(source, 'soft'));
    await symlink('else', path.join(source, 'dir'));
    await link(path.join(source, 'other'), path.join(source, 'hard'));
    expectFailure(await attempt({ paths: ['dir/a'] }), 'InvalidSpec', '"dir" is a link');
    expect((await attempt({ paths: ['soft', 'hard', 'dir'] })).failure).toBeUndefined();
    const contents = await Promise.all(['soft', 'hard', 'dir/a', 'other', 'else/a'].map((name) => read(source, name)));
    expect(contents).toEqual(['old', 'old', 'old', 'x', 'x']);
  });

  it("finds another user's file before it overwrites anything, and names the owner", async () => {
    const { attempt, source } = await backedUp({ a: 'old', z: 'old' });
    await writeFile(path.join(source, 'a'), 'newer');
    await execa('chown', ['2000:2001', path.join(source, 'z')]);
    const refused = await attempt({});
    expectFailure(refused, 'PermissionDenied', '--run-as 2000:2001');
    expect([await read(source, 'a'), refused.failure.op]).toEqual(['newer', 'restore prepare']);
  });

  it('leaves holes in a sparse file unless told not to', async () => {
    const { app, snapshot } = await backedUp({ disk: 'start' }, (top) => truncate(path.join(top, 'disk'), 2 ** 24));
    const blocksWith = async (options) =>
      (await stat(path.join((await app.restore(snapshot, { options })).targetPath, 'disk'))).blocks;
    expect(await blocksWith({})).toBeLessThan(1024);
    expect(await blocksWith({ writeSparseFiles: false })).toBeGreaterThanOrEqual(2 ** 24 / 512);
  });

  it('names a journal and other files that it left beside the restored ones', async () => {
    const { attempt, source } = await backedUp({ 'db/app.db': 'old' });
    await writeFile(path.join(source, 'db/app.db-wal'), 'newer');
    await writeFile(path.join(source, 'notes'), 'mine');
    await mkdir(path.join(source, 'lost+found'), 0o700);
    const journal = { reason: 'StaleJournal', message: expect.stringContaining('"db/app.db-wal"') };
    const extra = { reason: 'ExtraFilesKept', message: expect.stringContaining('lacks: "notes".') };
    expect((await attempt({})).warnings).toEqual([journal, extra]);
    expect((await attempt({ paths: ['db/app.db'] })).warnings).toEqual([journal]);
    expect((await attempt({ options: { enableFileDeletion: true } })).warnings).toEqual([]);
    expect(await entriesOf(source)).toEqual(['db', 'db/app.db', 'lost+found']);
  });

  it('says so when names or owners did not come back, and takes odd names for what they are', async () => {
    const odd = { ' lead': '1', 'line\nbreak/cr\r': '2', 'tail ': '3' };
    const { app, root, snapshot } = await backedUp(odd, async (top) => {
      for (const name of ['r\xe9s', 'r\xe8s']) await writeFile(Buffer.from(`${top}/${name}`, 'latin1'), 'latin');
    });
    expect(reasons(await root.restore(snapshot))).toEqual(['FilesMissing', 'NamesChanged']);
    expect(reasons(await app.restore(snapshot, { paths: [' lead'] }))).toEqual([]);
    const stranger = app.with({ cache: { directory: await folder() }, options: { uid: 1000, gid: 2000 } });
    expect(reasons(await stranger.restore(snapshot, { paths: [' lead'] }))).toEqual(['OwnersDiffer']);
    const strict = { op: 'restore', snapshot, targetPath: await folder(), paths: [' lead'] };
    expectFailure(await stranger.run({ ...strict, options: { ignorePermissionErrors: false } }), 'PermissionDenied');
  });

  it("keeps kopia's error, which it prints on the line of its progress", async () => {
    const { app, attempt, root, snapshot } = await backedUp({ a: 'small', z: randomBytes(30e6) });
    const files = (await readdir(root.path, { recursive: true })).map((name) => path.join(root.path, name));
    const sizes = await Promise.all(files.map(async (file) => (await stat(file)).size));
    const pack = files[sizes.indexOf(Math.max(...sizes))];
    const bytes = await readFile(pack);
    await writeFile(pack, bytes.fill(0, 15e6, 15e6 + 100));
    const options = { parallel: 1 };
    // The first report comes after five seconds.
    const slow = app.with({ options: APP, throttle: { downloadBytesPerSecond: 1e6 } });
    const { failure } = await slow.run({ op: 'restore', snapshot, targetPath: await folder(), options });
    expect(failure.message).toMatch(/kopia said: error restoring/);
    const lenient = await attempt({ targetPath: await folder(), options: { ...options, ignoreErrors: true } });
    expect([reasons(lenient)[0], lenient.filesRestored]).toEqual(['RestoreErrorsIgnored', 1]);
    const skipping = await attempt({ targetPath: await folder(), options: { skipExisting: true } });
    expect(skipping.failure.message).toMatch(/kopia said: .*cannot write data/);
  });

  it('only looks when told to, and reports a volume that is closed to it', async () => {
    const { attempt, source } = await backedUp({ a: 'old' });
    await writeFile(path.join(source, 'a'), 'newer');
    const fresh = await folder();
    await mkdir(path.join(fresh, 'lost+found'));
    const seen = async (look, targetPath) => (await attempt({ look, targetPath })).failure?.op;
    expect([await seen('only', source), await seen('only', fresh)]).toEqual(['look: data', 'look: empty']);
    expect([await read(source, 'a'), await entriesOf(fresh)]).toEqual(['newer', ['lost+found']]);
    await chmod(fresh, 0o755);
    expect([await seen('first', fresh), await seen('first', source)]).toEqual(['look: empty', undefined]);
    await execa('chown', ['0:2000', source]);
    await chmod(source, 0o2775);
    expect(await seen('first', source)).toBe('look: owner 0:2000');
  });
});

describe.concurrent('the option', () => {
  it('skipExisting leaves a file and a link that have changed, and adds what is missing', async () => {
    const { attempt, source } = await backedUp({ changed: 'old', 'dir/gone': 'back' }, (top) =>
      symlink('changed', path.join(top, 'link')),
    );
    await writeFile(path.join(source, 'changed'), 'much newer');
    await Promise.all(['dir', 'link'].map((name) => rm(path.join(source, name), { recursive: true })));
    await symlink('dir/gone', path.join(source, 'link'));
    expect((await attempt({ options: { skipExisting: true } })).warnings).toEqual([]);
    expect([await read(source, 'changed'), await read(source, 'link'), await modeOf(source, 'dir')]).toEqual([
      'much newer',
      'back',
      '755',
    ]);
  });

  it.each(['overwriteFiles', 'overwriteSymlinks', 'overwriteDirectories'])('%s: false fails', async (option) => {
    const { attempt, source } = await backedUp({ a: 'old' }, (top) => symlink('a', path.join(top, 'z')));
    await writeFile(path.join(source, 'a'), 'newer');
    expect([(await attempt({ options: { [option]: false } })).ok, await read(source, 'a')]).toEqual([false, 'newer']);
  });

  it('skipOwners, skipPermissions and skipTimes each leave out their own, also on the folders above a path', async () => {
    const { root, snapshot } = await backedUp({ 'dir/a': 'old' }, async (top) => {
      await chmod(path.join(top, 'dir'), 0o750);
      await utimes(path.join(top, 'dir/a'), 5000, 5000);
    });
    const resultOf = async (options) => {
      const { targetPath } = await root.restore(snapshot, { paths: ['dir/a'], options });
      const [dir, file] = await Promise.all(['dir', 'dir/a'].map((name) => stat(path.join(targetPath, name))));
      return [
        dir.uid,
        file.uid,
        await modeOf(targetPath, 'dir'),
        await modeOf(targetPath, 'dir/a'),
        file.mtimeMs === 5e6,
      ];
    };
    expect(await resultOf({ skipOwners: true })).toEqual([0, 0, '750', '644', true]);
    expect(await resultOf({ skipPermissions: true })).toEqual([1000, 1000, '700', '600', true]);
    expect(await resultOf({ skipTimes: true })).toEqual([1000, 1000, '750', '644', false]);
  });

  it('writeFilesAtomically replaces a file, where the default writes into it', async () => {
    const { attempt, source } = await backedUp({ a: 'old' });
    const inode = async () => (await stat(path.join(source, 'a'))).ino;
    const before = await inode();
    await attempt({});
    expect(await inode()).toBe(before);
    await attempt({ options: { writeFilesAtomically: true } });
    expect(await inode()).not.toBe(before);
  });
});
