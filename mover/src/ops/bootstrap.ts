import type { Reason } from '@kopiur/shared/api/reason';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Warning } from '@kopiur/shared/mover/stored';
import * as v from 'valibot';
import { failedWith, MoverError } from '../base/failure.ts';
import { buildCatalog } from '../kopia/catalog.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { createRepository } from '../kopia/create.ts';
import { makeRoomForPeriod } from '../kopia/locks.ts';
import { type RepositoryStatus, readStatus, requireUniqueId, withKopia } from '../kopia/repository.ts';
import { listManifests } from '../kopia/snapshots.ts';
import { driftFlags, lockSeconds, observedParameters } from './bootstrap/parameters.ts';
import { answerAll } from './resolve.ts';

type Order = OrderOf<'bootstrap'>;
type Ownership = NonNullable<Order['maintenanceOwner']>;

export function bootstrap(order: Order, context: Context): Promise<SuccessOf<'bootstrap'>> {
  const { repository, reinitialize, parameters, maintenanceOwner, scan, questions } = order;
  const scanEndsAt = Date.now() + (scan?.giveUpAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000;
  // A successor must not get the cache of the repository that was given up.
  const target = reinitialize ? { ...repository, uniqueId: undefined } : repository;

  return withKopia(target, context, async (kopia) => {
    let { status, created } = await connectOrCreate(kopia, order);
    requireUniqueId(target, status);

    // From here on the repository is known to work, and nothing else that fails changes that.
    const warnings: Warning[] = [];
    const orWarn = <T>(reason: Reason, step: Promise<T>): Promise<T | undefined> =>
      step.catch((error: unknown) => {
        if (!(error instanceof MoverError) || context.signal.aborted) throw error;
        warnings.push({ reason, message: error.message });
        return undefined;
      });
    if (parameters && !repository.readOnly) {
      status = (await orWarn('ParametersNotApplied', applyParameters(kopia, parameters, status))) ?? status;
    }
    const setsOwner = !repository.readOnly && (maintenanceOwner || created);
    const [, indexBlobCount] = await together(
      setsOwner ? orWarn('MaintenanceOwnerNotSet', takeOverMaintenance(kopia, maintenanceOwner)) : undefined,
      orWarn('IndexBlobsNotCounted', countIndexBlobs(kopia)),
    );
    const timeoutSeconds = Math.max(0, (scanEndsAt - Date.now()) / 1000);
    const listing = created
      ? { manifests: [], lossy: false }
      : scan && (await orWarn('CatalogScanFailed', listManifests(kopia, { timeoutSeconds })));
    const catalog = listing && buildCatalog(listing, scan ?? {});
    const resolved = questions && listing && !listing.lossy ? answerAll(listing.manifests, questions) : undefined;
    const repositoryIs = { uniqueId: status.uniqueIDHex, created, password: kopia.passwords.inUse };
    return { ...repositoryIs, parameters: observedParameters(status), indexBlobCount, catalog, resolved, warnings };
  });
}

/** Unlike `Promise.all`, it leaves no kopia running when it fails. */
async function together<A, B>(first: A, second: B): Promise<[Awaited<A>, Awaited<B>]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}

function mayCreate({ repository, create, reinitialize }: Order): boolean {
  return !repository.readOnly && create !== undefined && (reinitialize === true || !repository.uniqueId);
}

export async function connectOrCreate(
  kopia: Kopia,
  order: Order,
): Promise<{ status: RepositoryStatus; created: boolean }> {
  try {
    return { status: await readStatus(kopia), created: false };
  } catch (error) {
    if (!failedWith(error, 'RepositoryNotInitialized') || !mayCreate(order)) throw error;
  }
  kopia.context.log.info('creating the repository');
  await createRepository(kopia, order.create ?? {});
  return { status: await readStatus(kopia), created: true };
}

export async function applyParameters(
  kopia: Kopia,
  wanted: NonNullable<Order['parameters']>,
  status: RepositoryStatus,
): Promise<RepositoryStatus> {
  const flags = driftFlags(wanted, status);
  if (flags.length === 0) return status;
  const period = lockSeconds(wanted.blobRetention);
  if (period !== undefined) await makeRoomForPeriod(kopia, period);
  await kopia.run({ args: ['repository', 'set-parameters', ...flags] });
  return readStatus(kopia);
}

const cycle = v.object({ enabled: v.boolean() });
const MaintenanceInfo = v.object({ owner: v.string(), quick: cycle, full: cycle });

/** The flags of `maintenance set`. Where someone else maintains the repository, their schedule stays too. */
export function maintenanceFlags(info: v.InferOutput<typeof MaintenanceInfo>, wanted: Ownership | undefined): string[] {
  const { owner = info.owner, replaces = 'any' } = wanted ?? {};
  const ours = info.owner === '' || info.owner === owner || replaces === 'any' || replaces.includes(info.owner);
  if (!ours) return [];
  return [
    ...(info.owner === owner ? [] : [`--owner=${owner}`]),
    ...(info.quick.enabled || info.full.enabled ? ['--enable-quick=false', '--enable-full=false'] : []),
  ];
}

export async function takeOverMaintenance(kopia: Kopia, wanted: Ownership | undefined): Promise<void> {
  const flags = maintenanceFlags(
    await kopia.json({ args: ['maintenance', 'info', '--json'] }, MaintenanceInfo),
    wanted,
  );
  if (flags.length > 0) await kopia.run({ args: ['maintenance', 'set', ...flags] });
}

export async function countIndexBlobs(kopia: Kopia): Promise<number> {
  return (await kopia.json({ args: ['index', 'list', '--json'] }, v.array(v.unknown()))).length;
}
