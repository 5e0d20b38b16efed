import type { Settings } from '../settings.ts';
import type { View } from './view.ts';

/** All that a planner may look at. Planners never write and never read the clock. */
export interface Round {
  view: View;
  /** Epoch milliseconds, taken before the round's lists were read. */
  now: number;
  settings: Settings;
}

/**
 * Makes a decision across objects, or an index, once in a round, however many planners ask for it.
 *
 * @example
 * const snapshotsByPolicy = perRound(({ view }) => groupBy(view.all('Snapshot'), policyKey));
 */
export function perRound<T>(decide: (round: Round) => T): (round: Round) => T {
  const decided = new WeakMap<Round, { value: T }>();
  return (round) => {
    const decision = decided.get(round) ?? { value: decide(round) };
    decided.set(round, decision);
    return decision.value;
  };
}

/** RFC 3339 in whole seconds, as Kubernetes writes its own times. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, 'Z');
}
