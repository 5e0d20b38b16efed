// A plain file stands for the device: the mover treats both alike. test/e2e/block.test.ts has real ones.
import { createHash, randomBytes } from 'node:crypto';
import { chmod, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { failedBeforeWriting, TARGET_EMPTY, TARGET_HOLDS_DATA } from '@kopiur/shared/mover/restore';
import { DEVICE_IMAGE } from '@kopiur/shared/mover/stored';
import { keptFolder } from '@kopiur/shared/mover/verify';
import { beforeAll, describe, expect, it } from 'vitest';
import { waitFor } from '../tools/daemon.ts';
import { isRoot } from '../tools/system.ts';
import {
  backupOrder,
  entriesOf,
  expectFailure,
  folder,
  IDENTITY,
  packsOf,
  smallVolume,
  TestRepository,
  useMover,
} from './kit.ts';

useMover();

const MIB = 2 ** 20;
const BLOCK = { recorded: { schema: 1, src: 'defaults', volumeMode: 'Block' } };
const DISK = Buffer.concat([randomBytes(MIB), Buffer.alloc(8 * MIB), randomBytes(MIB + 512)]);
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const checksumOf = async (file) => sha256(await readFile(file));

async function device(content = '', size = DISK.length) {
  const file = path.join(await folder({ device: content }), 'device');
  await truncate(file, size);
  return file;
}

let repository, snapshot;
const onto = (targetPath, order = {}) => ({ op: 'restore', snapshot, targetPath, device: true, ...order });

beforeAll(async () => {
  repository = await TestRepository.created();
  const settings = { files: { ignoreRules: ['*'] }, extraArgs: ['--max-file-size=1000'] };
  snapshot = await repository.backUp(await device(DISK), { ...BLOCK, settings });
}, 120_000);

describe('the backup of a block device', () => {
  it('holds all of it, whatever the rules for files say', () => {
    expect(snapshot).toMatchObject({ files: 1, sizeBytes: DISK.length, ...BLOCK });
  });

  it('is read again in each run, though its size and its name stay the same', async () => {
    const changed = Buffer.from(DISK).fill('new', 0, 512);
    const settings = { files: { ignoreIdenticalSnapshots: true } };
    const [second, target] = [await repository.backUp(await device(changed), { ...BLOCK, settings }), await device()];
    await repository.succeed(onto(target, { snapshot: second }));
    expect(await checksumOf(target)).toBe(sha256(changed));
  });

  it('fails if the read ends short, and leaves nothing', async () => {
    const [own, source] = [await TestRepository.created(), await device(DISK, 1024 * 1024 * MIB)];
    const { child, done } = await own.start(backupOrder(source, BLOCK));
    let log = '';
    child.all.on('data', (text) => (log += text));
    await waitFor('the mover to have the size', () => log.includes('running kopia'));
    await truncate(source, MIB);
    expectFailure(await done, 'SourceError', 'were read');
    expect(await own.manifests()).toEqual([]);
  });

  it('does not count if it is short and its mover died before it could erase it', async () => {
    const own = await TestRepository.created();
    const source = `--override-source=app@media:${IDENTITY.sourcePath}`;
    await own.kopia(
      'snapshot',
      'create',
      source,
      '--tags=kopiur-device-bytes:9',
      await folder({ [DEVICE_IMAGE]: 'half' }),
    );
    const { answers } = await own.succeed({ op: 'resolve', questions: [{ key: 'a', identity: IDENTITY }] });
    expect(answers).toEqual([{ key: 'a', outcome: 'none' }]);
  });

  it.runIf(isRoot)('names the group that opens the device', async () => {
    const source = await device(DISK);
    await chmod(source, 0o660);
    const result = await repository.with({ options: { uid: 65532, gid: 65532 } }).run(backupOrder(source, BLOCK));
    expectFailure(result, 'PermissionDenied', 'Add 0 to mover.podSecurityContext.supplementalGroups');
  });

  it('is verified as an image file, which a drill gets', async () => {
    const { username, hostname, sourcePath } = IDENTITY;
    await repository.backUp(await device(DISK), BLOCK);
    const check = { tier: 'deep', scratchPath: await folder(), keep: [sourcePath] };
    await repository.succeed({
      op: 'verify',
      username,
      hostname,
      sources: [{ path: sourcePath, required: true }],
      check,
    });
    expect(await checksumOf(path.join(check.scratchPath, keptFolder(0), DEVICE_IMAGE))).toBe(sha256(DISK));
  });
});

describe('a restore onto a block device', () => {
  it('gives the same bytes, and writes no zeros where there are zeros', async () => {
    const target = await device();
    expect(await repository.succeed(onto(target))).toMatchObject({ bytesRestored: DISK.length, warnings: [] });
    expect(await checksumOf(target)).toBe(sha256(DISK));
    expect((await stat(target)).blocks * 512).toBeLessThan(DISK.length - MIB);
  });

  it('replaces older data with zeros too, and past its end only when asked', async () => {
    const old = randomBytes(DISK.length + MIB);
    const target = await device(old, old.length);
    expect((await repository.succeed(onto(target))).warnings).toMatchObject([{ reason: 'ExtraFilesKept' }]);
    expect(await checksumOf(target)).toBe(sha256(Buffer.concat([DISK, old.subarray(DISK.length)])));
    await repository.succeed(onto(target, { options: { enableFileDeletion: true } }));
    expect(await checksumOf(target)).toBe(sha256(Buffer.concat([DISK, Buffer.alloc(MIB)])));
  });

  it.each([
    ['at least 11Mi', 'TargetFull', DISK.length - 1, {}],
    ['forbids overwriting', 'InvalidSpec', DISK.length, { options: { skipExisting: true } }],
    ['ignoreErrors is not supported', 'InvalidSpec', DISK.length, { options: { ignoreErrors: true } }],
  ])('says "%s" before it writes', async (text, errorClass, size, order) => {
    const target = await device('mine', size);
    const before = await checksumOf(target);
    const result = await repository.run(onto(target, order));
    expectFailure(result, errorClass, text);
    expect([failedBeforeWriting(result.failure), await checksumOf(target)]).toEqual([true, before]);
  });

  it('looks for data up to the last byte', async () => {
    const target = await device();
    expect((await repository.run(onto(target, { look: 'only' }))).failure.op).toBe(TARGET_EMPTY);
    await writeFile(target, 'x', { flag: 'a' });
    expect((await repository.run(onto(target, { look: 'only' }))).failure.op).toBe(TARGET_HOLDS_DATA);
  });

  it.runIf(isRoot)('fails if the storage under a thin device runs out', async (test) => {
    const target = path.join(await smallVolume(test), 'device');
    await writeFile(target, '');
    await truncate(target, DISK.length);
    const result = await repository.run(onto(target, { options: { writeSparseFiles: false } }));
    expectFailure(result, 'TargetFull', 'could not be written');
    expect(failedBeforeWriting(result.failure)).toBe(false);
  });

  it('fails if a pack is gone', async () => {
    const own = await TestRepository.created();
    const lost = await own.backUp(await device(DISK), BLOCK);
    for (const pack of await packsOf(own)) await rm(pack);
    const { failure } = await own.run(onto(await device(), { snapshot: lost }));
    expect(failedBeforeWriting(failure)).toBe(false);
  });

  it('takes no backup of files, even of an image, but takes a copy that has lost its tags', async () => {
    const [own, files, target] = [
      await TestRepository.created(),
      await folder({ [DEVICE_IMAGE]: DISK }),
      await device(),
    ];
    expectFailure(await own.run(onto(target, { snapshot: await own.backUp(files) })), 'InvalidSpec', 'holds files');
    const { id } = JSON.parse(await own.kopia('snapshot', 'create', '--json', '--override-source=a@b:/c', files));
    await own.succeed(onto(target, { snapshot: { id, identity: { username: 'a', hostname: 'b' } } }));
    expect(await checksumOf(target)).toBe(sha256(DISK));
  });
});

it('puts the image of a device into a file system only if it is selected', async () => {
  const targetPath = await folder();
  expectFailure(await repository.run({ op: 'restore', snapshot, targetPath }), 'InvalidSpec', 'volumeMode: Block');
  expect(await entriesOf(targetPath)).toEqual([]);
  const { warnings } = await repository.restore(snapshot, { targetPath, paths: [DEVICE_IMAGE] });
  const image = path.join(targetPath, DEVICE_IMAGE);
  expect([warnings, await checksumOf(image), (await stat(image)).mode & 0o777]).toEqual([[], sha256(DISK), 0o600]);
});
