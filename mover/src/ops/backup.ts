import { opendir } from 'node:fs/promises';
import path from 'node:path';
import { formatIdentity } from '@kopiur/shared/identity';
import { parseCreateArgs } from '@kopiur/shared/kopia-args';
import { messageOf } from '@kopiur/shared/log';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { DEVICE_IMAGE, PINS, type Warning } from '@kopiur/shared/mover/stored';
import { nextOrderTime } from '@kopiur/shared/place';
import { firstBytes } from '@kopiur/shared/text';
import { Device } from '../base/device.ts';
import { MoverError } from '../base/failure.ts';
import type { Exit } from '../exec/process.ts';
import { backupProgress, NO_WALK_FLAG, PROGRESS_FLAGS } from '../exec/progress.ts';
import { type Command, type Kopia, permissionAdvice } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { backupsAmong, cleanPath, type Manifest, newestFirst, parseManifest } from '../kopia/manifest.ts';
import { damageError, describeDamage, findDamage, HOW_TO_MEND, hasLostManifests, isHit } from '../kopia/packs.ts';
import { applyPolicy, type Limits } from '../kopia/policy.ts';
import { openByListing, withKopia } from '../kopia/repository.ts';
import { deleteManifests, type Listing, listManifests } from '../kopia/snapshots.ts';
import { deviceTag, tagsFor } from '../kopia/tags.ts';
import { UPLOAD_LOG_FLAG, UploadLog } from '../kopia/upload-log.ts';
import { omissionsIn, omissionsOf } from './backup/omissions.ts';
import { storeStream, streamFlags } from './backup/stream.ts';

type Order = OrderOf<'backup'> & { device?: Device };

const CLEANUP = { cleanup: true, timeoutSeconds: 120 };

export async function backup(given: OrderOf<'backup'>, context: Context): Promise<SuccessOf<'backup'>> {
  const order = { ...given, identity: { ...given.identity, sourcePath: cleanPath(given.identity.sourcePath) } };
  if (order.recorded.volumeMode === 'Block')
    return Device.use(order.mountPath, 'r', 'snapshot create', (device) => backUp(ofDevice(order, device), context));
  if (!order.stream) await requireReadable(order.mountPath);
  return backUp(order, context);
}

/** kopia reads the device itself, as one file, which no rule may leave out and no error may excuse. */
function ofDevice(order: Order, device: Device): Order {
  if (device.bytes === 0) throw new MoverError('SourceError', 'The device has no size.', { op: 'snapshot create' });
  const settings = { ...order.settings, files: { ignoreRules: [] }, errorHandling: undefined };
  return { ...order, settings, device };
}

function backUp(order: Order, context: Context): Promise<SuccessOf<'backup'>> {
  return withKopia(order.repository, context, async (kopia) => {
    const { earlier, others, lossy, limits, isDamaged } = await prepare(kopia, order);
    const orderTime = nextOrderTime(
      others.map(({ snapshot }) => snapshot),
      Date.now(),
    );
    const log = new UploadLog();
    const manifest = earlier ?? (await takeSnapshot(kopia, order, { orderTime, log, last: others[0] }));
    const ofDamage = isDamaged ? await requireRestorable(kopia, manifest, { isNew: !earlier }) : [];
    const { excluded, warnings: ofNames } =
      earlier || order.stream
        ? await omissionsIn(kopia, manifest)
        : await omissionsOf(order.mountPath, limits, log, context.log);
    const warnings = [...ofNames, ...ofDamage];
    const previous = others.find((other) => newestFirst(manifest, other) < 0);
    const before = lossy
      ? undefined
      : { count: others.length, newestId: others[0]?.snapshot.id, rivalId: rivalAmong(others, order) };
    const report = { before, excluded, warnings: warnings.length > 0 ? warnings : undefined };
    if (lossy || !isUnchanged(order, manifest, previous)) return { snapshot: manifest.snapshot, ...report };
    await deleteManifests(kopia, [manifest]);
    return report;
  });
}

/** The packs are checked beside the other steps, which hides the time that it takes in a small repository. */
async function prepare(kopia: Kopia, order: Order): Promise<Stock & { limits: Limits; isDamaged: boolean }> {
  // This goes alone: with a cold cache, each kopia that ran beside it would fetch the indexes too.
  const listing = await openByListing(kopia, order.identity);
  const [checked, prepared] = await Promise.allSettled([
    findDamage(kopia, { includeDeleted: true }),
    takeStock(kopia, order, listing).then(async (stock) => ({ ...stock, limits: await applyPolicy(kopia, order) })),
  ]);
  const damage = checked.status === 'fulfilled' ? checked.value : undefined;
  if (damage && hasLostManifests(damage)) {
    throw damageError(damage, 'They held snapshot manifests, so no backup can be found there, and none was taken.');
  }
  if (prepared.status === 'rejected') throw prepared.reason;
  if (checked.status === 'rejected') throw checked.reason;
  return { ...prepared.value, isDamaged: damage !== undefined };
}

/**
 * Fails a backup that needs a damaged pack. A new manifest is then erased, or a scan would take it for a good backup.
 * One that was there before stays: it is whole again once the packs are back.
 */
async function requireRestorable(kopia: Kopia, manifest: Manifest, { isNew }: { isNew: boolean }): Promise<Warning[]> {
  try {
    // Asked again, since the backup uploads what a person has marked as deleted.
    const damage = await findDamage(kopia, { includeDeleted: true });
    if (damage && (await isHit(kopia, manifest, damage))) {
      throw damageError(
        damage,
        'This backup would need them, and could not be restored. Copy them back from a mirror, or have kopia forget ' +
          'their contents and then back up with upload.forceHashPercent: 100.',
      );
    }
    const inUse = damage && (await findDamage(kopia));
    if (!inUse) return [];
    const message = `${describeDamage(inUse)} This backup needs none of them, but others may. ${HOW_TO_MEND}`;
    return [{ reason: 'RepositoryDamaged', message }];
  } catch (error) {
    if (isNew) await deleteManifests(kopia, [manifest], CLEANUP).catch(warnOfLeftover(kopia));
    throw error;
  }
}

function warnOfLeftover({ context }: Kopia): (cause: unknown) => void {
  return (cause) =>
    context.log.warn('the manifest of this failed run may be left in the repository', { cause: messageOf(cause) });
}

async function requireReadable(folder: string): Promise<void> {
  try {
    await (await opendir(folder)).close();
  } catch (error) {
    const message = `The source cannot be read: ${messageOf(error)}.`;
    const details = { op: 'snapshot create' };
    if (!message.includes('EACCES')) throw new MoverError('SourceError', message, details);
    throw new MoverError('PermissionDenied', `${message} ${permissionAdvice()}`, details);
  }
}

interface Stock {
  /** What an earlier pod wrote for this Snapshot. */
  earlier: Manifest | undefined;
  /** The rest of the history, the newest first. */
  others: Manifest[];
  lossy: boolean;
}

/** Lists the history, and erases whatever an earlier pod of this Snapshot left unfinished. */
async function takeStock(kopia: Kopia, order: Order, listing?: Listing, limits = {}): Promise<Stock> {
  const { manifests, lossy } = listing ?? (await listManifests(kopia, { identity: order.identity, ...limits }));
  const isOwn = ({ snapshot }: Manifest): boolean => snapshot.snapshotUid === order.snapshotUid;
  await deleteManifests(
    kopia,
    manifests.filter((manifest) => isOwn(manifest) && !manifest.usable),
    limits,
  );
  const usable = backupsAmong(manifests);
  return { earlier: usable.find(isOwn), others: usable.filter((manifest) => !isOwn(manifest)), lossy };
}

async function takeSnapshot(
  kopia: Kopia,
  order: Order,
  { orderTime, log, last }: { orderTime: string | undefined; log: UploadLog; last: Manifest | undefined },
): Promise<Manifest> {
  // kopia's own estimate costs a second walk of the volume, so the size of the last backup stands in for it.
  const expectedBytes = last?.snapshot.sizeBytes;
  const command: Command = {
    args: createArguments(order, { orderTime, estimates: !expectedBytes }),
    stdin: order.device?.handle.fd,
    timeoutSeconds: Number.POSITIVE_INFINITY,
    onMessage(line) {
      const progress = backupProgress(line, expectedBytes);
      if (progress) kopia.context.progress?.(progress);
      return log.read(line) || progress !== undefined;
    },
  };
  try {
    const { exit, manifest } = await (order.stream ? storeStream : storeFolder)(kopia, command);
    // The manifest is printed before it is saved, and a cancelled run exits 0: neither proves anything alone.
    if (exit.code === 0 && manifest?.usable) {
      if (!log.firstUnstored) return manifest;
      // ignoreFileErrors is for the source's faults, and the storage came back too late for this file.
      await deleteManifests(kopia, [manifest], CLEANUP).catch(warnOfLeftover(kopia));
    }
    throw explain(kopia, order, { command, exit, manifest, log });
  } catch (error) {
    await takeStock(kopia, order, undefined, CLEANUP).catch(warnOfLeftover(kopia));
    throw error;
  }
}

async function storeFolder(kopia: Kopia, command: Command): Promise<Pick<Attempt, 'exit' | 'manifest'>> {
  const exit = await kopia.attempt(command);
  return { exit, manifest: parseManifest(exit.stdout) };
}

/** kopia refuses a flag that comes twice. A detail of 0 would silence the log that the counts come from. */
function usersFlags({ settings }: Order): string[] {
  const flags = parseCreateArgs(settings).flatMap(({ flag }) => (flag && !flag.endsWith('=0') ? flag : []));
  return flags.some((flag) => flag.endsWith('send-snapshot-report')) ? flags : ['--no-send-snapshot-report', ...flags];
}

function createArguments(
  order: Order,
  { orderTime, estimates }: { orderTime: string | undefined; estimates: boolean },
): string[] {
  const { errorHandling, upload } = order.settings;
  return [
    'snapshot',
    'create',
    '--json',
    ...usersFlags(order),
    ...(order.stream ? streamFlags(order.stream.fileName) : []),
    ...PROGRESS_FLAGS,
    ...(estimates ? [] : [NO_WALK_FLAG]),
    UPLOAD_LOG_FLAG,
    `--override-source=${formatIdentity(order.identity)}`,
    ...tagsFor(order, orderTime).map((tag) => `--tags=${tag}`),
    ...(order.description ? [`--description=${firstBytes(order.description.replaceAll('\0', ''), 1024)}`] : []),
    ...(order.pin ? [`--pin=${PINS.pin}`] : []),
    ...(order.keep ? [`--pin=${PINS.deletionPolicy}`] : []),
    ...(errorHandling?.failFast ? ['--fail-fast'] : []),
    ...(upload?.limitMb ? [`--upload-limit-mb=${upload.limitMb}`] : []),
    ...(upload?.forceHashPercent ? [`--force-hash=${upload.forceHashPercent}`] : []),
    ...(order.device ? [`--stdin-file=${DEVICE_IMAGE}`, `--tags=${deviceTag(order.device.bytes)}`] : []),
    '--',
    path.resolve(order.mountPath),
  ];
}

interface Attempt {
  command: Command;
  exit: Exit;
  manifest: Manifest | undefined;
  log: UploadLog;
}

function explain(kopia: Kopia, order: Order, { command, exit, manifest, log }: Attempt): MoverError {
  if (log.firstUnstored) {
    const { path: entry, error } = log.firstUnstored;
    // The name stays out of what is diagnosed.
    const { errorClass, message, details } = kopia.failure(command, { ...exit, messages: [error] });
    return new MoverError(
      errorClass,
      `${firstBytes(kopia.redact(JSON.stringify(entry)), 200)} could not be stored. ${message}`,
      details,
    );
  }
  const details = kopia.details(command, exit);
  const first = log.firstFatal ?? manifest?.errors[0];
  if (manifest?.fatalErrors && first) {
    const count = manifest.fatalErrors === 1 ? 'One entry' : `${manifest.fatalErrors} entries`;
    const cause = firstBytes(kopia.redact(`${JSON.stringify(first.path)} (${first.error})`), 600);
    const message = `${count} could not be backed up, starting with ${cause}.`;
    if (!first.error.includes('permission denied')) return new MoverError('SourceError', message, details);
    const otherwise = 'To leave such entries out, set errorHandling.ignoreFileErrors or ignoreDirErrors.';
    return new MoverError('PermissionDenied', `${message} ${permissionAdvice()} ${otherwise}`, details);
  }
  if (manifest?.incomplete === 'limit reached') {
    const message = `The backup stopped at ${order.settings.upload?.limitMb} MiB of new and changed files. Raise or remove upload.limitMb.`;
    return new MoverError('InvalidSpec', message, details);
  }
  if (exit.code !== 0) return kopia.failure(command, exit);
  if (order.device && manifest && !manifest.incomplete) {
    const message = `The device has ${order.device.bytes} bytes, but ${manifest.snapshot.sizeBytes} were read. It may have been resized or detached.`;
    return new MoverError('SourceError', message, details);
  }
  const ending = manifest ? `an incomplete snapshot (${manifest.incomplete})` : 'no snapshot';
  return new MoverError('Unknown', `kopia ended with ${ending}.`, details);
}

/** A run that is pinned in any way keeps its snapshot: the one before it may be subject to retention. */
function isUnchanged({ settings, pin, keep }: Order, manifest: Manifest, previous: Manifest | undefined): boolean {
  if (!settings.files?.ignoreIdenticalSnapshots || pin || (keep && !previous?.snapshot.pins)) return false;
  // A recovery must not bring back a retention or a size that has been changed since.
  if (previous?.appRecord !== undefined && previous.appRecord !== manifest.appRecord) return false;
  return previous !== undefined && previous.rootObject === manifest.rootObject;
}

function rivalAmong(newestToOldest: readonly Manifest[], { writer }: Order): string | undefined {
  const recent = newestToOldest.slice(0, 3).map(({ snapshot }) => snapshot);
  return recent.find((each) => each.writer !== undefined && each.writer !== writer)?.id;
}
