import type { Connection } from '@kopiur/shared/mover/connection';
import { isCurable } from '@kopiur/shared/mover/failure';
import type { OrderOf, Progress, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { SyncOptions } from '@kopiur/shared/mover/sync';
import { MoverError } from '../base/failure.ts';
import { PROGRESS_FLAGS, syncProgress } from '../exec/progress.ts';
import { listBlobs } from '../kopia/blobs.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { makeFolder, obstacleToCreate } from '../kopia/create.ts';
import { flagsOf } from '../kopia/flags.ts';
import { findDamage } from '../kopia/packs.ts';
import { naming, SideError, side } from '../kopia/pair.ts';
import { readStatus, requireUniqueId, withKopia, withRepository } from '../kopia/repository.ts';
import { checkSync } from './sync/mirror-loss.ts';

/** A backup that ends while blobs are listed can leave the mirror an index without its data. Another sweep mends that. */
const MAX_SWEEPS = 3;

type Order = OrderOf<'sync'>;
type Result = SuccessOf<'sync'>;
type Checked = Awaited<ReturnType<typeof checkSync>>;

export function sync(order: Order, context: Context): Promise<Result> {
  const { source, destination, options } = order;
  const mirror = (from: Kopia): Promise<Result> =>
    naming(
      'destination',
      withKopia(side('destination', destination), context, (to) => updateMirror(from, to, order)),
    );
  return naming('source', withRepository(throttled(side('source', source), options), context, mirror));
}

/** Copying can take hours, so what is extra goes afterwards, and after a second look at the source. */
async function updateMirror(from: Kopia, to: Kopia, order: Order): Promise<Result> {
  const { options = {} } = order;
  const adding = { ...options, deleteExtra: false };
  if (!(await holdsData(to))) return sweep(from, to, adding);
  const before = await check(from, order);
  if (before instanceof MoverError) {
    // A new password reaches the mirror only with the format blob. Storage that is no mirror of ours, kopia refuses.
    if (await findDamage(from)) adding.update = false;
  } else if (before.refusal) return { blobs: 0, bytes: 0, refusal: before.refusal };
  const added = await sweep(from, to, { ...adding, mustExist: true });
  if (!options.deleteExtra || !(before instanceof MoverError || before.hasExtra)) return added;

  const after = await check(from, order);
  if (after instanceof MoverError) throw new SideError('destination', after);
  if (after.refusal) return { ...added, refusal: after.refusal };
  const { blobs, bytes } = await sweep(from, to, { ...options, mustExist: true });
  return { blobs: added.blobs + blobs, bytes: added.bytes + bytes };
}

/** Returns the error if the mirror answers, but cannot be opened as this repository. */
function check(from: Kopia, { source, destination, options = {}, guard = {} }: Order): Promise<Checked | MoverError> {
  const target = { ...side('destination', destination), readOnly: true, uniqueId: source.uniqueId };
  return withKopia(target, from.context, async (mirror) => {
    try {
      requireUniqueId(target, await readStatus(mirror));
    } catch (error) {
      if (error instanceof MoverError && (error.errorClass === 'Unknown' || !isCurable(error.errorClass))) return error;
      throw error;
    }
    return checkSync({ from, mirror, atMirror: await listBlobs(mirror), options, guard });
  });
}

/** kopia ignores limits on the destination. What is read is what is written, so both are set on the source. */
export function throttled(source: Connection, options: SyncOptions = {}): Connection {
  const { maxDownloadSpeedBytesPerSecond: down, maxUploadSpeedBytesPerSecond: up } = options;
  const limits = [source.throttle?.downloadBytesPerSecond, down, up].filter((limit) => limit !== undefined);
  if (limits.length === 0) return source;
  return { ...source, throttle: { ...source.throttle, downloadBytesPerSecond: Math.min(...limits) } };
}

export async function copyBlobs(from: Kopia, to: Kopia, options: SyncOptions = {}): Promise<Result> {
  // Left to itself, kopia starts a mirror among whatever lies there, and --delete then erases all of that.
  return sweep(from, to, { ...options, mustExist: options.mustExist || (await holdsData(to)) });
}

async function sweep(from: Kopia, to: Kopia, options: SyncOptions): Promise<Result> {
  const args = ['repository', 'sync-to', 'from-config', `--file=${to.configPath}`, ...PROGRESS_FLAGS];
  const total = { blobs: 0, bytes: 0 };
  for (let turn = 0; turn < MAX_SWEEPS; turn++) {
    let copied: Progress = { files: 0, bytes: 0 };
    await from.run({
      args: [...args, ...syncFlags({ ...options, mustExist: options.mustExist || turn > 0 })],
      peer: to,
      timeoutSeconds: Number.POSITIVE_INFINITY,
      onMessage(line) {
        const progress = syncProgress(line);
        copied = progress ?? copied;
        if (progress) from.context.progress?.(progress);
        return progress !== undefined || line.startsWith('  Found ');
      },
    });
    total.blobs += copied.files;
    total.bytes += copied.bytes;
    if (copied.files === 0) break;
  }
  return total;
}

async function holdsData(kopia: Kopia): Promise<boolean> {
  await makeFolder(kopia);
  const obstacle = await obstacleToCreate(kopia);
  if (obstacle && obstacle.errorClass !== 'RepositoryMismatch') throw obstacle;
  return obstacle !== undefined;
}

function syncFlags({ parallel, deleteExtra, mustExist, times, update }: SyncOptions): string[] {
  // With a `parallel` of 0, kopia copies nothing and exits 0.
  return flagsOf({ delete: deleteExtra, 'must-exist': mustExist, times, update, parallel: parallel || undefined });
}
