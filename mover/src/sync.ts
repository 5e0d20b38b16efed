import type { Connection } from '@kopiur/shared/mover/connection';
import type { OrderOf, Progress, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { SyncOptions } from '@kopiur/shared/mover/sync';
import type { Context } from './context.ts';
import type { Kopia } from './kopia/client.ts';
import { makeFolder, obstacleToCreate } from './kopia/create.ts';
import { PROGRESS_FLAGS, syncProgress } from './kopia/progress.ts';
import { withKopia, withRepository } from './kopia/repository.ts';
import { naming, side } from './pair.ts';

/** A backup that ends while blobs are listed can leave the mirror an index without its data. Another sweep mends that. */
const MAX_SWEEPS = 3;

export function sync(
  { source, destination, options = {} }: OrderOf<'sync'>,
  context: Context,
): Promise<SuccessOf<'sync'>> {
  const mirror = (from: Kopia): Promise<SuccessOf<'sync'>> =>
    naming(
      'destination',
      withKopia(side('destination', destination), context, (to) => copyBlobs(from, to, options)),
    );
  return naming('source', withRepository(throttled(side('source', source), options), context, mirror));
}

/** kopia ignores limits on the destination. What is read is what is written, so both are set on the source. */
export function throttled(source: Connection, options: SyncOptions = {}): Connection {
  const { maxDownloadSpeedBytesPerSecond: down, maxUploadSpeedBytesPerSecond: up } = options;
  const limits = [source.throttle?.downloadBytesPerSecond, down, up].filter((limit) => limit !== undefined);
  if (limits.length === 0) return source;
  return { ...source, throttle: { ...source.throttle, downloadBytesPerSecond: Math.min(...limits) } };
}

export async function copyBlobs(from: Kopia, to: Kopia, options: SyncOptions = {}): Promise<SuccessOf<'sync'>> {
  // Left to itself, kopia starts a mirror among whatever lies there, and --delete then erases all of that.
  const mustExist = options.mustExist || (await holdsData(to));
  const args = ['repository', 'sync-to', 'from-config', `--file=${to.configPath}`, ...PROGRESS_FLAGS];
  const total = { blobs: 0, bytes: 0 };
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    let copied: Progress = { files: 0, bytes: 0 };
    await from.run({
      args: [...args, ...syncFlags({ ...options, mustExist: mustExist || sweep > 0 })],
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

export function syncFlags({ parallel, deleteExtra, mustExist, times, update }: SyncOptions): string[] {
  const switches = Object.entries({ delete: deleteExtra, 'must-exist': mustExist, times, update });
  return [
    ...switches.flatMap(([flag, on]) => (on === undefined ? [] : [on ? `--${flag}` : `--no-${flag}`])),
    // With 0, kopia copies nothing and exits 0.
    ...(parallel ? [`--parallel=${parallel}`] : []),
  ];
}
