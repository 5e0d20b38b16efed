import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import type { RestoreOptions } from '@kopiur/shared/api';
import { quote } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Context } from './context.ts';
import { MoverError } from './failure.ts';
import { type Command, type Kopia, permissionAdvice } from './kopia/client.ts';
import type { Manifest } from './kopia/manifest.ts';
import { PROGRESS_FLAGS, type RestoreTotals, restoreProgress, restoreTotals } from './kopia/progress.ts';
import { readStatus, requireUniqueId, withKopia } from './kopia/repository.ts';
import { listManifests, pickSnapshot } from './kopia/snapshots.ts';

type Order = OrderOf<'restore'>;

const STEP = { op: 'snapshot restore' };

const switches = {
  enableFileDeletion: 'delete-extra',
  ignorePermissionErrors: 'ignore-permission-errors',
  writeFilesAtomically: 'write-files-atomically',
  writeSparseFiles: 'write-sparse-files',
  ignoreErrors: 'ignore-errors',
  overwriteFiles: 'overwrite-files',
  overwriteDirectories: 'overwrite-directories',
  overwriteSymlinks: 'overwrite-symlinks',
  skipExisting: 'skip-existing',
  skipOwners: 'skip-owners',
  skipPermissions: 'skip-permissions',
  skipTimes: 'skip-times',
} satisfies Record<Exclude<keyof RestoreOptions, 'parallel'>, string>;

export async function restore(order: Order, context: Context): Promise<SuccessOf<'restore'>> {
  order.paths?.forEach(requirePlainPath);
  return withKopia(order.repository, context, async (kopia) => {
    const { snapshot } = await openAndFind(kopia, order);
    const done: RestoreTotals = { files: 0, bytes: 0, ignoredErrors: 0 };
    for (const entry of order.paths ?? ['']) {
      const totals = await restoreEntry(kopia, order, { id: snapshot.id, entry, done });
      done.files += totals.files;
      done.bytes += totals.bytes;
      done.ignoredErrors += totals.ignoredErrors;
    }
    const message = `${done.ignoredErrors} entries could not be restored. options.ignoreErrors let the restore go on.`;
    // kopia rounds the bytes, but those of a whole snapshot are known exactly.
    const whole = !order.paths && done.files === snapshot.files && done.ignoredErrors === 0;
    return {
      snapshot,
      filesRestored: done.files,
      bytesRestored: whole ? snapshot.sizeBytes : done.bytes,
      warnings: done.ignoredErrors > 0 ? [{ reason: 'RestoreErrorsIgnored', message }] : [],
    };
  });
}

/** Ids are random, so finding this very one proves the repository. Asking for its status would cost a start of kopia. */
async function openAndFind(kopia: Kopia, { repository, snapshot: wanted }: Order): Promise<Manifest> {
  const listing = await listManifests(kopia, { identity: wanted.identity, step: CONNECT_STEP });
  if (!listing.manifests.some(({ snapshot }) => snapshot.id === wanted.id))
    requireUniqueId(repository, await readStatus(kopia));
  return pickSnapshot(listing, wanted);
}

/** An option that is not set leaves kopia's default. `--x=false` would turn x on. */
export function restoreFlags({ parallel, ...options }: RestoreOptions = {}): string[] {
  const set: Partial<Record<string, boolean>> = options;
  return [
    ...Object.entries(switches).flatMap(([option, flag]) =>
      set[option] === undefined ? [] : [set[option] ? `--${flag}` : `--no-${flag}`],
    ),
    ...(parallel ? [`--parallel=${parallel}`] : []),
  ];
}

function requirePlainPath(entry: string): void {
  // kopia takes an argument with that suffix for a placeholder file, to be expanded where it lies.
  if (entry.split('/').some((part) => ['', '.', '..'].includes(part)) || entry.endsWith('.kopia-entry')) {
    const message = `selection.paths holds ${quote(entry)}. Give a plain relative path, such as data/db.`;
    throw new MoverError('InvalidSpec', message, STEP);
  }
}

interface Part {
  id: string;
  /** Empty for the whole snapshot. */
  entry: string;
  /** By the parts before it. */
  done: RestoreTotals;
}

async function restoreEntry(kopia: Kopia, order: Order, { id, entry, done }: Part): Promise<RestoreTotals> {
  const target = path.resolve(order.targetPath, entry);
  await mkdir(path.dirname(target), { recursive: true }).catch((error: unknown) => {
    throw new MoverError('PermissionDenied', `${messageOf(error)}. ${permissionAdvice()}`, STEP);
  });
  const flags = ['--mode=local', ...PROGRESS_FLAGS, ...restoreFlags(order.options)];
  const command: Command = {
    args: ['snapshot', 'restore', ...flags, '--', path.posix.join(id, entry), target],
    timeoutSeconds: Number.POSITIVE_INFINITY,
    onMessage(line) {
      const progress = restoreProgress(line);
      if (!progress) return false;
      const totalBytes = entry ? undefined : progress.totalBytes;
      kopia.context.progress?.({ files: done.files + progress.files, bytes: done.bytes + progress.bytes, totalBytes });
      return true;
    },
  };
  const exit = await kopia.attempt(command);
  const details = kopia.details(command, exit);
  if (exit.code !== 0 && /^unable to get filesystem entry: .*entry not found/.test(exit.messages.at(-1) ?? '')) {
    throw new MoverError('NotFound', `Snapshot ${id} does not hold ${quote(entry)}. Correct selection.paths.`, details);
  }
  if (exit.code !== 0) throw kopia.failure(command, exit);
  const totals = exit.messages.map(restoreTotals).findLast(Boolean);
  if (!totals) throw new MoverError('Unknown', 'kopia ended without saying that the restore was complete.', details);
  return totals;
}
