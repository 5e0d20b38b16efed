import type { AnyRepository, Cache, CacheBudget, SnapshotPolicy } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import { type CacheVolume, mounts } from '@kopiur/shared/mover/connection';
import { labels } from '@kopiur/shared/names';
import { MIB, parseQuantity } from '@kopiur/shared/quantity';
import { addressOf, describe } from '../kube/api.ts';
import type { PersistentVolumeClaim, Volume } from '../kube/objects.ts';
import { isOwnedBy, managedObject, type Plan } from '../pass/plan.ts';
import { perRound } from '../pass/round.ts';
import { isOutcome } from '../pass/steps.ts';
import { MANAGED_BY } from '../pass/view.ts';
import { bindingOf, deleteClaim, wasPicked } from '../volumes/binding.ts';
import { avoidStrangers, strangersFor } from '../volumes/strangers.ts';
import { overlay } from './security.ts';
import { claimsOfJob, hasFinished } from './state.ts';

/** Field by field, except that a budget in either spelling replaces a lower layer's in both. */
export function mergeCache(layers: readonly (Cache | undefined)[]): Cache {
  const content = layers.findLast((layer) => (layer?.contentCacheSize ?? layer?.contentCacheSizeMb) !== undefined);
  const metadata = layers.findLast((layer) => (layer?.metadataCacheSize ?? layer?.metadataCacheSizeMb) !== undefined);
  return {
    ...overlay(layers),
    contentCacheSize: content?.contentCacheSize,
    contentCacheSizeMb: content?.contentCacheSizeMb,
    metadataCacheSize: metadata?.metadataCacheSize,
    metadataCacheSizeMb: metadata?.metadataCacheSizeMb,
  };
}

/** The cache as the order describes it. The mover picks what is left open, and shrinks what does not fit. */
export function cacheOrder(cache: Cache): CacheVolume {
  const capacityBytes = cache.capacity === undefined ? undefined : parseQuantity(cache.capacity);
  const bytes = (budget: CacheBudget | undefined, megabytes: number | undefined): number | undefined => {
    if (!budget) return megabytes === undefined ? undefined : Math.max(0, megabytes) * MIB;
    const exact =
      'size' in budget ? parseQuantity(budget.size) : capacityBytes && (capacityBytes * budget.percent) / 100;
    return exact === undefined ? undefined : Math.floor(exact / MIB) * MIB;
  };
  return {
    directory: mounts.cache,
    capacityBytes,
    budgets: {
      contentBytes: bytes(cache.contentCacheSize, cache.contentCacheSizeMb),
      metadataBytes: bytes(cache.metadataCacheSize, cache.metadataCacheSizeMb),
    },
  };
}

interface VolumeSize {
  capacity?: string | undefined;
  storageClassName?: string | undefined;
}

/** A volume that lives and dies with its pod: a claim if it has a capacity, else an emptyDir. */
export function throwawayVolume(size: VolumeSize): Omit<Volume, 'name'> {
  if (!size.capacity) return { emptyDir: {} };
  return { ephemeral: { volumeClaimTemplate: { metadata: { labels: MANAGED_BY }, spec: claimSpec(size) } } };
}

function claimSpec({ capacity = '', storageClassName }: VolumeSize): NonNullable<PersistentVolumeClaim['spec']> {
  return { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: capacity } } };
}

/** `namespace/name` of each claim that a live Job mounts, or one planned earlier in this round. */
const claimsInUse = perRound(
  ({ view }): Set<string> =>
    new Set(
      view
        .jobs()
        .filter((job) => !hasFinished(job))
        .flatMap((job) => claimsOfJob(job).map((name) => `${job.metadata.namespace}/${name}`)),
    ),
);

/**
 * The policy's persistent cache claim for `launchJob`, created if need be. There is none if the cache is ephemeral,
 * or if the claim is in use or unusable: two pods never share a cache, and no cache stops a backup.
 */
export async function persistentCache(
  plan: Plan,
  cache: Cache,
  policy: SnapshotPolicy,
  repository: AnyRepository,
): Promise<string | undefined> {
  if (cache.mode !== 'Persistent' || !cache.capacity) return undefined;
  const { namespace } = policy.metadata;
  const suffix = `-${repository.metadata.name}-${h8(describe(addressOf(repository))).slice(0, 6)}`;
  const name = cap(`kopiur-cache-${policy.metadata.name}${policy.spec.repositories ? suffix : ''}`);
  const existing = await plan.round.view.get('PersistentVolumeClaim', name, namespace);
  if (
    existing &&
    (existing.metadata.deletionTimestamp || existing.status?.phase === 'Lost' || !isOwnedBy(existing, policy))
  ) {
    return undefined;
  }
  const inUse = claimsInUse(plan.round);
  if (inUse.has(`${namespace}/${name}`)) return undefined;
  inUse.add(`${namespace}/${name}`);
  if (existing) return (await keepCache(plan, existing)) ? name : undefined;
  const metadata = { name, namespace, labels: { [labels.component]: 'mover-cache' } };
  const wanted = { ...managedObject('PersistentVolumeClaim', metadata, policy), spec: claimSpec(cache) };
  const claim = await avoidStrangers(plan.round, wanted);
  if (isOutcome(claim)) return undefined;
  plan.create(claim);
  return name;
}

/** Deletes a cache claim that has, or is about to get, a volume that was not meant for it. */
async function keepCache(plan: Plan, claim: PersistentVolumeClaim): Promise<boolean> {
  if (plan.round.settings.scope === 'namespaced') return true;
  const binding = await bindingOf(plan.round, claim);
  const isSafe =
    binding.state === 'unbound'
      ? Boolean(claim.spec?.volumeName) || (await strangersFor(plan.round, claim)).length === 0
      : binding.state === 'own' || !wasPicked(binding.volume);
  if (!isSafe) await deleteClaim(plan, claim);
  return isSafe;
}
