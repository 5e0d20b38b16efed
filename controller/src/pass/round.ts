import { groupBy } from '@kopiur/shared/group';
import type { Settings } from '../settings.ts';
import type { View } from './view.ts';

/** All that a planner may look at. Planners never write and never read the clock. */
export interface Round {
  view: View;
  /** Epoch milliseconds, taken before the round's lists were read. */
  now: number;
  settings: Settings;
  /** For what is done once in a pass. */
  isFirst?: boolean;
}

/**
 * Makes a decision across objects once in a round, however many planners ask for it: with a `key`, once for each key.
 * In place of the round, it may work from anything that lasts as long.
 *
 * @example
 * const breakerOf = perRound((round, repository: AnyRepository) => countDeletions(round, repository));
 */
export function perRound<T, Key = void, From extends object = Round>(
  decide: (from: From, key: Key) => T,
): (from: From, key: Key) => T {
  const decided = new WeakMap<From, Map<Key, T>>();
  return (from, key) => {
    const known = decided.get(from) ?? new Map<Key, T>();
    decided.set(from, known);
    if (!known.has(key)) known.set(key, decide(from, key));
    return known.get(key) as T;
  };
}

/**
 * A lookup whose index is built once in a round.
 *
 * @example
 * const policiesIn = indexOf(({ view }) => view.all('SnapshotPolicy'), ({ metadata }) => metadata.namespace);
 * policiesIn(round, 'shop');
 */
export function indexOf<Item, From extends object = Round>(
  items: (from: From) => Iterable<Item>,
  keysOf: (item: Item) => string | string[] | undefined,
): (from: From, key: string) => readonly Item[] {
  const index = perRound((from: From) => groupBy(items(from), keysOf));
  return (from, key) => index(from).get(key) ?? [];
}

/** RFC 3339 in whole seconds, as Kubernetes writes its own times. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, 'Z');
}
