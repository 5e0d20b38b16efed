import { rm } from 'node:fs/promises';
import path from 'node:path';
import { formatIdentity } from '@kopiur/shared/identity';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { keptFolder } from '@kopiur/shared/mover/verify';
import { firstBytes } from '@kopiur/shared/text';
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';
import type { Command, Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { flagsOf } from '../kopia/flags.ts';
import { backupsAmong, belongsTo, type Manifest } from '../kopia/manifest.ts';
import { damageError, findDamage, HOW_TO_MEND, isHit } from '../kopia/packs.ts';
import { openAndList, withKopia } from '../kopia/repository.ts';
import { requireWhole } from '../kopia/snapshots.ts';
import { restore } from './restore.ts';

type Order = OrderOf<'verify'>;
type Check<Tier> = Extract<Order['check'], { tier: Tier }>;

export async function verify(order: Order, context: Context): Promise<SuccessOf<'verify'>> {
  const { check, username, hostname } = order;
  const newest = await withKopia(order.repository, context, async (kopia) => {
    const usable = backupsAmong(requireWhole(await openAndList(kopia, { username, hostname })));
    const snapshots = newestOfEachSource(usable, order);
    if (check.tier === 'quick') {
      await verifySources(kopia, snapshots, check);
      const covered = usable.filter((manifest) => snapshots.some(({ identity }) => belongsTo(manifest, identity)));
      await verifyPacks(kopia, covered);
    }
    return snapshots;
  });
  const started = performance.now();
  if (check.tier === 'deep') for (const snapshot of newest) await trialRestore(order, check, snapshot, context);
  return {
    verified: newest.map(({ id, identity, files, sizeBytes }) => ({
      path: identity.sourcePath,
      id,
      files,
      bytes: sizeBytes,
    })),
    restoreSeconds: check.tier === 'deep' ? Math.ceil((performance.now() - started) / 1000) : undefined,
  };
}

/** kopia's verify passes when nothing matches, so what there is to verify is settled first. */
function newestOfEachSource(usable: readonly Manifest[], { username, hostname, sources }: Order): StoredSnapshot[] {
  const found = sources.map(({ path: sourcePath, required }) => {
    const identity = { username, hostname, sourcePath };
    return { identity, required, snapshot: usable.find((manifest) => belongsTo(manifest, identity))?.snapshot };
  });
  const snapshots = [...new Set(found.flatMap(({ snapshot }) => snapshot ?? []))];
  const missing = found.find(({ required, snapshot }) => !snapshot && (required || snapshots.length === 0));
  if (!missing && snapshots.length > 0) return snapshots;
  const name = formatIdentity(missing?.identity ?? { username, hostname });
  const message = `The repository holds no complete snapshot of ${name}. Run a backup.`;
  throw new MoverError('NotFound', message, { op: 'snapshot list' });
}

const Report = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ errorCount: v.number(), errorStrings: v.nullish(v.array(v.string()), []) }),
);

/** By source and not by id, so that a snapshot which retention deletes meanwhile is no failure. */
async function verifySources(kopia: Kopia, newest: readonly StoredSnapshot[], check: Check<'quick'>): Promise<void> {
  const tuning = flagsOf({
    'verify-files-percent': check.filesPercent,
    parallel: check.parallel,
    'file-parallelism': check.fileParallelism,
    'file-queue-length': check.fileQueueLength,
    'max-errors': check.maxErrors,
  });
  const sources = newest.map(({ identity }) => `--sources=${formatIdentity(identity)}`);
  const command: Command = {
    args: ['snapshot', 'verify', '--json', ...tuning, ...sources],
    timeoutSeconds: Number.POSITIVE_INFINITY,
  };
  const exit = await kopia.attempt(command);
  const report = v.safeParse(Report, exit.stdout.split('\n').at(-1));
  if (report.success && report.output.errorCount > 0) {
    const { errorCount, errorStrings } = report.output;
    const first = firstBytes(kopia.redact(errorStrings[0] ?? exit.messages.at(-1) ?? ''), 600);
    const message = `kopia found ${errorCount} damaged or missing object(s), so some backups cannot be restored in full. Keep any mirror as it is. ${HOW_TO_MEND} The first: ${first}`;
    throw new MoverError('Unknown', message, kopia.details(command, exit));
  }
  if (exit.code !== 0) throw kopia.failure(command, exit);
  if (!report.success) {
    throw new MoverError('Unknown', 'kopia ended without a report of what it verified.', kopia.details(command, exit));
  }
}

/** kopia's verify asks only whether a pack exists, and takes folders from its cache. */
async function verifyPacks(kopia: Kopia, manifests: readonly Manifest[]): Promise<void> {
  const damage = await findDamage(kopia, { includeDeleted: true });
  if (!damage) return;
  for (const manifest of manifests) {
    if (!(await isHit(kopia, manifest, damage))) continue;
    const { id, identity } = manifest.snapshot;
    const consequence = `Snapshot ${id} of ${formatIdentity(identity)} is the newest that cannot be restored in full.`;
    throw damageError(damage, `${consequence} Keep any mirror as it is.`);
  }
}

/** kopia checks each piece against its checksum as it reads it. */
async function trialRestore(
  order: Order,
  check: Check<'deep'>,
  snapshot: StoredSnapshot,
  context: Context,
): Promise<void> {
  const place = check.keep?.indexOf(snapshot.identity.sourcePath) ?? -1;
  const isKept = place >= 0;
  const targetPath = path.join(check.scratchPath, isKept ? keptFolder(place) : 'restored');
  // A drill gets what a Restore would write, and nothing of an earlier pod's. Other files could not always be removed
  // to make room for the next source if they had their own modes.
  const manner = isKept ? { enableFileDeletion: true } : { skipOwners: true, skipPermissions: true };
  const options = { ...manner, parallel: check.parallel };
  const { filesRestored } = await restore(
    { op: 'restore', repository: order.repository, snapshot, targetPath, options, isTrial: true },
    context,
  );
  if (!isKept) await rm(targetPath, { recursive: true, force: true });
  if (filesRestored === snapshot.files) return;
  const message = `Snapshot ${snapshot.id} lists ${snapshot.files} files, but ${filesRestored} were restored.`;
  throw new MoverError('Unknown', message, { op: 'snapshot restore' });
}
