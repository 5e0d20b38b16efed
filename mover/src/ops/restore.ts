import { statfsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { RestoreOptions } from '@kopiur/shared/api';
import { quote } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import {
  failedBeforeWriting,
  NOT_WRITING_YET,
  overwrites,
  PREPARE_STEP,
  TARGET_EMPTY,
  TARGET_HOLDS_DATA,
  TARGET_OWNED_BY,
} from '@kopiur/shared/mover/restore';
import { modeMismatch } from '@kopiur/shared/mover/stored';
import { isPlainPath } from '@kopiur/shared/text';
import { Device } from '../base/device.ts';
import { HalfDone, MoverError, toMoverError } from '../base/failure.ts';
import { PROGRESS_FLAGS, type RestoreTotals, restoreProgress, restoreTotals } from '../exec/progress.ts';
import { type Command, type Kopia, permissionAdvice } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { flagsOf } from '../kopia/flags.ts';
import type { Manifest } from '../kopia/manifest.ts';
import { openAndList, withKopia } from '../kopia/repository.ts';
import { pickSnapshot } from '../kopia/snapshots.ts';
import { Clearing } from './restore/clearing.ts';
import { compare } from './restore/compare.ts';
import { Contents, type Part } from './restore/contents.ts';
import { isOfDevice, restoreDevice } from './restore/device.ts';
import { canWrite, holdsData } from './restore/disk.ts';
import { asDumpFile, restoreStream, shareDump } from './restore/stream.ts';

/** A trial restore takes the backup of a device as its image file. */
type Order = OrderOf<'restore'> & { isTrial?: boolean };

const STEP = { op: 'snapshot restore' };

/** `Clearing` does the deleting. kopia's own `--skip-existing` overwrites a file whose size or time differs. */
const switches = {
  ignorePermissionErrors: 'ignore-permission-errors',
  writeFilesAtomically: 'write-files-atomically',
  writeSparseFiles: 'write-sparse-files',
  ignoreErrors: 'ignore-errors',
  overwriteFiles: 'overwrite-files',
  overwriteDirectories: 'overwrite-directories',
  overwriteSymlinks: 'overwrite-symlinks',
  skipOwners: 'skip-owners',
  skipPermissions: 'skip-permissions',
  skipTimes: 'skip-times',
} satisfies Record<Exclude<keyof RestoreOptions, 'parallel' | 'enableFileDeletion' | 'skipExisting'>, string>;

const LEAVE_EXISTING = { overwriteFiles: false, overwriteSymlinks: false, ignoreErrors: true };
const IGNORED = /^ignored error /;
const LEFT_ALONE =
  /^ignored error (copy file: error creating file: unable to create ".*", it already exists|create symlink: will not overwrite existing symlink) on /;

const HALF_WRITTEN =
  'Some files may be half-written, and with these options a second run would not replace them, so none is made. ' +
  'Remove what this restore added, or restore with options that overwrite.';

/** kopia crashes when it writes sparsely to a file system whose blocks exceed its buffer, as those of NFS may. */
const MAX_SPARSE_BLOCK_BYTES = 65536;

export async function restore(order: Order, context: Context): Promise<SuccessOf<'restore'>> {
  const { stream } = order;
  if (stream)
    return withKopia(order.repository, context, async (kopia) =>
      restoreStream(kopia, await openAndFind(kopia, order), stream.fileName),
    );
  order.paths?.forEach(requirePlainPath);
  if (!order.device) look(order);
  else if (order.look === 'only') await lookAtDevice(order, context);
  const hasLeftWord = await context.leaveWord?.(NOT_WRITING_YET).then(
    () => true,
    () => false,
  );
  let hasBegun = false;
  try {
    return await restoreFrom(order, context, async () => {
      if (hasLeftWord) await context.leaveWord?.('');
      hasBegun = true;
    });
  } catch (thrown) {
    // The step is all that tells the controller whether the target was touched.
    const error = toMoverError(thrown);
    if (failedBeforeWriting(error.toFailure()) === hasBegun) error.details.op = hasBegun ? STEP.op : PREPARE_STEP;
    throw error;
  }
}

function restoreFrom(given: Order, context: Context, begin: () => Promise<void>): Promise<SuccessOf<'restore'>> {
  return withKopia(given.repository, context, async (kopia) => {
    if (given.device) {
      const manifest = await openAndFind(kopia, given);
      return Device.use(given.targetPath, 'r+', PREPARE_STEP, (device) =>
        restoreDevice(kopia, given, { manifest, device, begin }),
      );
    }
    const { manifest, contents } = await openContents(kopia, given);
    const { snapshot } = manifest;
    const isImage = await isOfDevice(manifest, contents);
    const isDump = manifest.isStream && !isImage;
    const order = isDump ? asDumpFile(given) : isImage && !given.isTrial ? asImageFile(given) : given;
    const parts: Part[] = [];
    for (const selected of order.paths ?? ['']) parts.push(await contents.part(selected));
    const damage = parts.find((part) => part.damage)?.damage;
    if (damage && !order.options?.ignoreErrors) throw damage;

    const clearing = new Clearing(path.resolve(order.targetPath), order.options ?? {});
    const done = await write(kopia, order, snapshot.id, parts, clearing, begin);
    if (isDump) await shareDump(given, contents);
    const warnings = await compare({ order, snapshot, contents, parts, clearing, ignoredErrors: done.ignoredErrors });
    // kopia rounds the bytes, but those of a whole snapshot are known exactly.
    const whole = !order.paths && done.files === snapshot.files && done.ignoredErrors === 0;
    return { snapshot, filesRestored: done.files, bytesRestored: whole ? snapshot.sizeBytes : done.bytes, warnings };
  });
}

/** kopia records no owner for the image, and a mode that lets everyone write. */
function asImageFile(order: Order): Order {
  if (!order.paths) throw new MoverError('InvalidSpec', modeMismatch('Filesystem'), STEP);
  return { ...order, options: { ...order.options, skipOwners: true, skipPermissions: true } };
}

function report(state: string, op: string): MoverError {
  const message = `The volume ${state}. Nothing was written, and the operator goes on from here.`;
  return new MoverError('InvalidSpec', message, { op });
}

async function lookAtDevice({ targetPath }: Order, { signal }: Context): Promise<never> {
  const isUsed = await Device.use(targetPath, 'r', PREPARE_STEP, (device) => device.holdsData(signal));
  throw isUsed ? report('holds data', TARGET_HOLDS_DATA) : report('is empty', TARGET_EMPTY);
}

function look({ look: wanted, targetPath }: Order): void {
  if (!wanted || (wanted === 'first' && canWrite(targetPath, true))) return;
  if (!holdsData(targetPath)) throw report('is empty', TARGET_EMPTY);
  if (wanted === 'only') throw report('holds data', TARGET_HOLDS_DATA);
  const { uid, gid, mode } = statSync(targetPath);
  // One that only root may write to is opened by no other user or group, but what it holds may be open.
  if (uid !== 0 || mode & 0o020) throw report(`belongs to ${uid}:${gid}`, `${TARGET_OWNED_BY}${uid}:${gid}`);
}

async function write(
  kopia: Kopia,
  order: Order,
  id: string,
  parts: Part[],
  clearing: Clearing,
  begin: () => Promise<void>,
): Promise<RestoreTotals> {
  const done: RestoreTotals = { files: 0, bytes: 0, ignoredErrors: 0 };
  let restored = false;
  try {
    for (const part of parts) await clearing.survey(part);
    clearing.findJournals(parts);
    await begin();
    try {
      clearing.clear(parts);
    } catch (error) {
      throw new MoverError('PermissionDenied', `${messageOf(error)}. ${permissionAdvice()}`, STEP);
    }
    for (const { top } of parts) {
      const totals = await restoreEntry(kopia, order, { id, entry: top.path, done }).catch((error: unknown) => {
        throw overwrites(order.options) ? error : new HalfDone(error, HALF_WRITTEN);
      });
      done.files += totals.files;
      done.bytes += totals.bytes;
      done.ignoredErrors += totals.ignoredErrors;
    }
    restored = true;
    return done;
  } finally {
    clearing.close(restored);
  }
}

/** Ids are random, so a known snapshot that can be listed by its id proves both itself and the repository. */
async function openContents(
  kopia: Kopia,
  order: Order,
): Promise<{ manifest: Pick<Manifest, 'snapshot' | 'isStream'>; contents: Contents }> {
  const { known, paths } = order;
  if (known?.snapshot.id === order.snapshot.id && !paths) {
    const contents = new Contents(kopia, known.rootObject);
    if (await contents.open(known.snapshot.id)) return { manifest: known, contents };
  }
  const manifest = await openAndFind(kopia, order);
  return { manifest, contents: new Contents(kopia, manifest.rootObject ?? '') };
}

async function openAndFind(kopia: Kopia, { snapshot: wanted }: Order): Promise<Manifest> {
  return pickSnapshot(await openAndList(kopia, wanted.identity), wanted);
}

export function restoreFlags({ parallel, ...options }: RestoreOptions): string[] {
  const set: Partial<Record<string, boolean>> = options;
  const flags = Object.entries(switches).map(([option, flag]) => [flag, set[option]]);
  return flagsOf({ ...Object.fromEntries(flags), parallel: parallel || undefined });
}

function requirePlainPath(entry: string): void {
  // kopia takes an argument with that suffix for a placeholder file, to be expanded where it lies.
  if (!isPlainPath(entry) || entry.endsWith('.kopia-entry')) {
    const message = `selection.paths holds ${quote(entry)}. Give a plain relative path, such as data/db.`;
    throw new MoverError('InvalidSpec', message, STEP);
  }
}

interface Step {
  id: string;
  /** Empty for the whole snapshot. */
  entry: string;
  /** By the steps before it. */
  done: RestoreTotals;
}

/** `blockBytes` is the block size of the folder above the target, which is where kopia asks. */
export function kopiaOptions(options: RestoreOptions, blockBytes: number): RestoreOptions {
  const writeSparseFiles = (options.writeSparseFiles ?? true) && blockBytes <= MAX_SPARSE_BLOCK_BYTES;
  // `Clearing` has refused by now, and unlike kopia it does not take `lost+found` for data.
  const overwriteDirectories = options.ignoreErrors ? options.overwriteDirectories : undefined;
  return { ...options, writeSparseFiles, overwriteDirectories, ...(options.skipExisting && LEAVE_EXISTING) };
}

async function restoreEntry(kopia: Kopia, order: Order, { id, entry, done }: Step): Promise<RestoreTotals> {
  const { options = {} } = order;
  const target = path.resolve(order.targetPath, entry);
  const flags = restoreFlags(kopiaOptions(options, statfsSync(path.dirname(target)).bsize));
  let leftAlone = 0;
  let firstError = '';
  const command: Command = {
    args: [
      'snapshot',
      'restore',
      '--mode=local',
      ...PROGRESS_FLAGS,
      ...flags,
      '--',
      path.posix.join(id, entry),
      target,
    ],
    timeoutSeconds: Number.POSITIVE_INFINITY,
    onMessage(line) {
      if (options.skipExisting && LEFT_ALONE.test(line)) {
        leftAlone++;
        return true;
      }
      if (IGNORED.test(line)) firstError ||= line.replace(IGNORED, '');
      const progress = restoreProgress(line);
      if (!progress) return false;
      const totalBytes = entry ? undefined : progress.totalBytes;
      kopia.context.progress?.({ files: done.files + progress.files, bytes: done.bytes + progress.bytes, totalBytes });
      return true;
    },
  };
  const exit = await kopia.run(command);
  const totals = exit.messages.map(restoreTotals).findLast(Boolean);
  if (!totals) {
    const message = 'kopia ended without saying that the restore was complete.';
    throw new MoverError('Unknown', message, kopia.details(command, exit));
  }
  const ignoredErrors = totals.ignoredErrors - leftAlone;
  if (ignoredErrors > 0 && !options.ignoreErrors) throw kopia.failure(command, { ...exit, messages: [firstError] });
  return { ...totals, ignoredErrors };
}
