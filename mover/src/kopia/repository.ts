// Opening a repository: the way in for every operation.

import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { ResolvedIdentity } from '@kopiur/shared/api';
import type { Connection } from '@kopiur/shared/mover/connection';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import * as v from 'valibot';
import { failedWith, HalfDone, MoverError } from '../base/failure.ts';
import { type Cache, cacheOnVolume, discard, temporaryCache } from './cache.ts';
import { Kopia } from './client.ts';
import type { Context } from './context.ts';
import { connect } from './create.ts';
import { NoProgress } from './patience.ts';
import { type Listing, listManifests } from './snapshots.ts';

const number = v.optional(v.number(), 0);

/** `storage` is left out on purpose: it holds keys. Durations are in nanoseconds. */
const Status = v.object({
  uniqueIDHex: v.string(),
  contentFormat: v.object({
    epochParameters: v.optional(
      v.object({
        Enabled: v.optional(v.boolean(), false),
        MinEpochDuration: number,
        EpochRefreshFrequency: number,
        CleanupSafetyMargin: number,
        EpochAdvanceOnCountThreshold: number,
        EpochAdvanceOnTotalSizeBytesThreshold: number,
        FullCheckpointFrequency: number,
        DeleteParallelism: number,
      }),
      {},
    ),
  }),
  blobRetention: v.optional(v.object({ retentionMode: v.optional(v.string(), ''), retentionPeriod: number }), {}),
});
export type RepositoryStatus = v.InferOutput<typeof Status>;

export type Endpoint = Connection & { clientIdentity?: string };

/**
 * Opens the repository, checks that it is the one meant, and hands it to `use`.
 *
 * If the cache is to blame for a failure, `use` runs once more with a temporary one. Where that is not safe, it must
 * fail with `HalfDone`.
 *
 * @example
 * await withRepository(order.repository, context, (kopia) => exportPolicies(kopia));
 */
export function withRepository<T>(
  endpoint: Endpoint,
  context: Context,
  use: (kopia: Kopia, status: RepositoryStatus) => Promise<T>,
): Promise<T> {
  return withKopia(endpoint, context, async (kopia) => {
    const status = await readStatus(kopia);
    requireUniqueId(endpoint, status);
    return use(kopia, status);
  });
}

/** The same, for an operation that may find no repository there: nothing is opened or checked. */
export async function withKopia<T>(
  endpoint: Endpoint,
  context: Context,
  use: (kopia: Kopia) => Promise<T>,
): Promise<T> {
  if (context.standIn) return use(context.standIn(endpoint));
  const folder = await mkdtemp(path.join(context.env.TMPDIR || tmpdir(), 'kopiur-'));
  const useWith = async (cache: Cache): Promise<T> =>
    use(
      await Kopia.configure({ connection: endpoint, context, folder, cache, clientIdentity: endpoint.clientIdentity }),
    );
  try {
    // kopia never checks whose cache it reads, so each repository has its own, and an unknown one gets a new one.
    const name = endpoint.uniqueId?.replace(/\W/g, '') || path.basename(folder);
    const cache = await cacheOnVolume(endpoint.cache, name, context.log);
    if (cache) {
      try {
        return await useWith(cache);
      } catch (error) {
        const blamed = blamesCache(error, cache);
        if (blamed || failedWith(error, 'RepositoryMismatch')) await discard(cache.folder);
        if (!blamed || error instanceof HalfDone) throw error;
        context.log.warn('starting over with a temporary cache, since the cache may have caused a failure');
      } finally {
        if (!endpoint.uniqueId) await discard(cache.folder);
      }
    }
    return await useWith(await temporaryCache(path.join(folder, 'cache')));
  } finally {
    await discard(folder);
  }
}

/** For an operation that begins with a listing. It checks what `withRepository` does, with one start of kopia less. */
export async function openAndList(kopia: Kopia, identity?: ResolvedIdentity): Promise<Listing> {
  return (await openByListing(kopia, identity)) ?? listManifests(kopia, { identity });
}

/** As `openAndList`, but gives nothing if the right repository is there and could not be listed. */
export async function openByListing(kopia: Kopia, identity?: ResolvedIdentity): Promise<Listing | undefined> {
  const list = (): Promise<Listing | undefined> =>
    listManifests(kopia, { identity, step: CONNECT_STEP, readOnly: true }).catch((error: unknown) => {
      if (failedToOpen(error)) throw error;
      return undefined;
    });
  const { value: listing, uniqueIDHex } = await kopia.identify(() => connect(kopia, list));
  requireUniqueId(kopia.connection, listing && uniqueIDHex ? { uniqueIDHex } : await readStatus(kopia));
  return listing;
}

/** Whether asking for the repository's status would only end in the same way. */
export function failedToOpen(error: unknown): boolean {
  if (!(error instanceof MoverError) || error instanceof NoProgress || error.errorClass === 'Interrupted') return true;
  return error.details.stderrTail?.includes('open repository') ?? false;
}

export function readStatus(kopia: Kopia): Promise<RepositoryStatus> {
  return connect(kopia, () => kopia.json({ args: ['repository', 'status', '--json'], step: CONNECT_STEP }, Status));
}

export function requireUniqueId(
  { uniqueId }: Connection,
  { uniqueIDHex }: Pick<RepositoryStatus, 'uniqueIDHex'>,
): void {
  if (!uniqueId || uniqueId === uniqueIDHex) return;
  throw new MoverError(
    'RepositoryMismatch',
    `The storage holds the repository ${uniqueIDHex}, not ${uniqueId}, so it was left alone. Point the backend at ` +
      'the right place again, or describe this one in a new repository object.',
    { op: CONNECT_STEP },
  );
}

/** A full or foreign cache shows by its path. A damaged one gives errors of any wording as the indexes are loaded. */
function blamesCache(error: unknown, cache: Cache): boolean {
  if (!(error instanceof MoverError) || error.errorClass === 'Interrupted') return false;
  const { stderrTail = '' } = error.details;
  return (
    stderrTail.includes(cache.folder) || (error.errorClass === 'Unknown' && /error loading indexes/.test(stderrTail))
  );
}
