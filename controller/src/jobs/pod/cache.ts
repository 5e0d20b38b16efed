import type { Cache, CacheBudget } from '@kopiur/shared/api';
import { type CacheVolume, mounts } from '@kopiur/shared/mover/connection';
import { MIB, parseQuantity } from '@kopiur/shared/quantity';
import type { PersistentVolumeClaim, Volume } from '../../kube/objects.ts';
import { MANAGED_BY } from '../../pass/view.ts';
import { overlay } from './security.ts';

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

export function claimSpec({ capacity = '', storageClassName }: VolumeSize): NonNullable<PersistentVolumeClaim['spec']> {
  return { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: capacity } } };
}
