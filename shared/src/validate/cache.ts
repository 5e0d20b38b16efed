// Rules for the size of kopia's cache.
import type { Cache, CacheBudget } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { MIB, parseQuantity } from '../grammar/quantity.ts';
import { refuse, refuseIf, warn } from './rule.ts';

const BUDGETS = ['contentCacheSize', 'metadataCacheSize'] as const;

export function cacheBudget(cache: Cache | undefined, at: Path): Finding[] {
  if (!cache || !BUDGETS.some((name) => cache[name])) return [];
  const findings = BUDGETS.flatMap((name) => [
    ...budgetRange(cache[name], at.key(name)),
    ...refuseIf(
      cache[name] && cache[`${name}Mb`] !== undefined,
      'cache-budget',
      at.key(name),
      `sets the same budget as ${name}Mb. Remove one of them.`,
    ),
  ]);
  return findings.length > 0 ? findings : budgetsFit(cache, at);
}

function budgetRange(budget: CacheBudget | undefined, at: Path): Finding[] {
  if (!budget) return [];
  if ('percent' in budget) {
    const message = 'is a share of the capacity. Write a number from 1 to 100.';
    return refuseIf(budget.percent < 1 || budget.percent > 100, 'cache-budget', at.key('percent'), message);
  }
  const message = `${quote(budget.size)} is not a size of at least 1Mi. Write one such as 512Mi.`;
  return refuseIf((parseQuantity(budget.size) ?? 0) < MIB, 'cache-budget', at.key('size'), message);
}

/** A capacity that is inherited is not known here, so only percentages can be added up without one. */
function budgetsFit(cache: Cache, at: Path): Finding[] {
  const capacity = parseQuantity(cache.capacity ?? '');
  const percentOf = (name: (typeof BUDGETS)[number]): number => {
    const budget = cache[name];
    if (budget && 'percent' in budget) return budget.percent;
    const mebibytes = budget ? Math.floor((parseQuantity(budget.size) ?? 0) / MIB) : (cache[`${name}Mb`] ?? 0);
    return capacity ? (100 * mebibytes * MIB) / capacity : 0;
  };
  if (percentOf('contentCacheSize') + percentOf('metadataCacheSize') <= 90) return [];
  const message = 'has budgets above 90% of its capacity, and a full cache stops kopia. Lower them, or raise capacity.';
  return refuse('cache-budget', at, message);
}

/** For a repository's `moverDefaults`, which have nothing to inherit a capacity from. */
export function percentNeedsCapacity(cache: Cache | undefined, at: Path): Finding[] {
  if (!cache || cache.capacity !== undefined) return [];
  const message = 'is a share of a capacity that is not set. Set cache.capacity, or give a size.';
  return BUDGETS.flatMap((name) =>
    refuseIf(cache[name] && 'percent' in cache[name], 'cache-budget', at.key(name, 'percent'), message),
  );
}

export function cacheCapacity(
  block: { cache?: Cache | undefined } | undefined,
  at: Path = Path.spec.key('mover'),
): Finding[] {
  const capacity = block?.cache?.capacity;
  if (capacity === undefined) return [];
  const [bytes, field] = [parseQuantity(capacity) ?? 0, at.key('cache', 'capacity')];
  if (bytes <= 0) return refuse('cache-capacity', field, `${quote(capacity)} is not a size. Write one such as 2Gi.`);
  if (bytes >= 3 * MIB) return [];
  // Only a warning, because some storage classes ignore the size and people rely on that.
  const message = `${quote(capacity)} cannot hold a cache, unless the storage class ignores sizes. Write at least 3Mi.`;
  return warn('cache-capacity', field, message);
}
