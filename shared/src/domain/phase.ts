// What the phases of a Snapshot mean. One from a newer release is in none of these sets.
import type { Snapshot } from '../api/index.ts';

type HasPhase = Pick<Snapshot, 'status'>;

/** How a run ends. */
export const FINAL_PHASES = ['Succeeded', 'Unchanged', 'Failed'] as const;

/** Those, and the phase of a row that never ran. */
export const HISTORY_PHASES: readonly string[] = [...FINAL_PHASES, 'Discovered'];

export function hasFinalPhase({ status }: HasPhase): boolean {
  return FINAL_PHASES.some((phase) => phase === status?.phase);
}

/** A run that found nothing changed has succeeded too, although it owns no kopia snapshot. */
export function hasSucceeded({ status }: HasPhase): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Unchanged';
}

/** The condition of a Snapshot whose kopia snapshot a whole listing of its repository lacked. */
export const LOST = 'Lost';

/** It keeps its phase, and counts for nothing until its data is back. */
export function isLost({ status }: HasPhase): boolean {
  return status?.conditions?.some(({ type, status: holds }) => type === LOST && holds === 'True') ?? false;
}

export function isUnfinished({ status }: HasPhase): boolean {
  return status?.phase === undefined || status.phase === 'Pending' || status.phase === 'Running';
}
