// Compares what came out with what went in. kopia checks each file's content against its checksums as it reads it.

import { chmodSync } from 'node:fs';
import path from 'node:path';
import type { Reason } from '@kopiur/shared/api/reason';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import type { StoredSnapshot, Warning } from '@kopiur/shared/mover/stored';
import { MoverError } from '../../base/failure.ts';
import { Tally } from '../../base/tally.ts';
import type { Clearing } from './clearing.ts';
import type { Contents, Part } from './contents.ts';
import { LOST_AND_FOUND, statOf, succeeds, typeOf } from './disk.ts';

export interface Restored {
  order: OrderOf<'restore'>;
  snapshot: StoredSnapshot;
  contents: Contents;
  parts: readonly Part[];
  clearing: Clearing;
  ignoredErrors: number;
}

/** The owners come as one piece of JSON, which must fit in memory. */
const MAX_OWNERS = 50_000;

/** Throws if an entry is missing or has another size, unless that was to be expected. */
export async function compare(restored: Restored): Promise<Warning[]> {
  const { order, snapshot, parts, clearing, ignoredErrors } = restored;
  const { wrong, modes, renamed, files, atTop } = await compareEntries(restored);
  const differs = `After the restore these are missing, or differ from the backup in kind or size: ${wrong}.`;
  if (wrong.count > 0 && !order.options?.ignoreErrors && !order.inUse) {
    const message = `${differs} Check that nothing else writes to the volume, and that it tells upper from lower case.`;
    throw new MoverError('Unknown', message, { op: 'snapshot restore' });
  }
  const damaged = parts.some(({ damage }) => damage);
  const owners = damaged || atTop > MAX_OWNERS ? new Tally() : await compareOwners(restored);
  const unlisted = order.paths ? 0 : snapshot.files - files;
  const { journals, extras } = clearing;
  const warnings: [reason: Reason, count: number, message: string][] = [
    [
      'RestoreErrorsIgnored',
      ignoredErrors,
      `${ignoredErrors} entries could not be restored. options.ignoreErrors let the restore go on.`,
    ],
    ['FilesDiffer', wrong.count, differs],
    ['FilesMissing', unlisted, `The backup counted ${snapshot.files} files, but kopia can give back only ${files}.`],
    [
      'NamesChanged',
      renamed.count,
      `kopia cannot store a name that is not UTF-8, so these may have had another: ${renamed}.`,
    ],
    [
      'BackupIncomplete',
      order.paths ? 0 : snapshot.filesFailed,
      `The backup could not read ${snapshot.filesFailed} entries, so it does not hold them.`,
    ],
    [
      'StaleJournal',
      journals.count,
      `A database would replay these journals, which are not from the backup, into the restored file: ${journals}. Remove them before the app opens it.`,
    ],
    [
      'ExtraFilesKept',
      extras.count,
      `The volume also holds what the backup lacks: ${extras}. options.enableFileDeletion removes it.`,
    ],
    [
      'OwnersDiffer',
      owners.count,
      `Some entries have another owner or group than in the backup, such as ${owners}. Restore as their owner, or as root with mover.privilegedMode.`,
    ],
    ['ModesDiffer', modes.count, `The mode of these could not be set: ${modes}.`],
  ];
  return warnings.flatMap(([reason, count, message]) => (count > 0 ? [{ reason, message }] : []));
}

interface Differences {
  wrong: Tally;
  modes: Tally;
  renamed: Tally;
  files: number;
  atTop: number;
}

async function compareEntries({ order: { targetPath, options = {} }, parts }: Restored): Promise<Differences> {
  const found = { wrong: new Tally(), modes: new Tally(), renamed: new Tally(), files: 0, atTop: 0 };
  for (const part of parts) {
    for await (const { path: name, type, size, mode } of part.entries()) {
      // The top folder is the volume's own, and so is most often root's.
      if (name === '' || name === LOST_AND_FOUND) continue;
      if (type === 'file') found.files++;
      if (!name.includes('/')) found.atTop++;
      if (path.posix.basename(name).includes('\uFFFD')) found.renamed.add(name);
      const file = path.join(targetPath, name);
      const stats = statOf(file);
      if (stats === 'hidden' || (stats && options.skipExisting)) continue;
      if (!stats || typeOf(stats) !== type || (type === 'file' && stats.size !== size)) found.wrong.add(name);
      else if (type !== 'link' && !options.skipPermissions && (stats.mode & 0o777) !== (mode & 0o777)) {
        // kopia never finishes a folder in which it ignored an error.
        const mended = options.ignoreErrors && type === 'folder' && succeeds(() => chmodSync(file, mode));
        if (!mended) found.modes.add(name);
      }
    }
  }
  return found;
}

/** kopia lists no owners in bulk, so this looks at the selected paths, or at the entries of the top folder. */
async function compareOwners({ order, contents, parts }: Restored): Promise<Tally> {
  const differing = new Tally();
  if (order.options?.skipOwners || order.options?.skipExisting) return differing;
  for (const { parents, top } of parts) {
    for (const { path: name, uid, gid } of await contents.children(parents.at(-1))) {
      if (top.path ? name !== top.path : name === LOST_AND_FOUND) continue;
      const stats = statOf(path.join(order.targetPath, name));
      if (typeof stats === 'object' && (stats.uid !== uid || stats.gid !== gid)) differing.add(name);
    }
  }
  return differing;
}
