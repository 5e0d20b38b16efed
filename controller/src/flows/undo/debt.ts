// The one undo. A run stores what it owes before it acts, holds a finalizer until that is paid, and pays it ahead of
// every gate. While it owes, an app is frozen or stopped, so nothing may hold the run for long.
import { liesAhead } from '@kopiur/shared/future';
import type { KopiurObject } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft, Note } from '../../pass/draft.ts';
import { FAULT } from '../../pass/planner.ts';
import { type Failed, failed, isEnding } from './ending.ts';

export interface Debt<T extends KopiurObject, Value> {
  /** All that `pay` needs, so that no edit or deletion of another object can lose it. `pay` removes it. */
  note: Note<Value>;
  finalizer: string;
  /** What the user is told when the run is given up for the debt's sake. */
  givenUp: string;
  /** Call it however the run ends. Nothing once the debt is paid. */
  pay(draft: Draft<T>): Promise<Outcome | undefined>;
}

/** Call it before the act. */
export function owe<T extends KopiurObject, Value>(draft: Draft<T>, debt: Debt<T, Value>, value: Value): void {
  draft.addFinalizer(draft.object, debt.finalizer);
  draft.remember(debt.note, value);
}

export function owes<T extends KopiurObject, Value>(draft: Draft<T>, debt: Debt<T, Value>): boolean {
  return draft.recall(debt.note) !== undefined;
}

/** A hold as it applies to this run: one that owes ends instead, at once or when its `grace` is over. */
export function unlessOwing<T extends KopiurObject, Value>(
  draft: Draft<T>,
  debt: Debt<T, Value>,
  hold: Outcome,
  grace?: { since: string; ms: number },
): Outcome {
  if (!owes(draft, debt) || isEnding(hold)) return hold;
  const { now } = draft.round;
  if (!grace || liesAhead(grace.since, now) || now > Date.parse(grace.since) + grace.ms)
    return failed(hold.reason, `${hold.message} ${debt.givenUp}`, hold.blocks);
  draft.lingerFor(grace.since);
  return waiting(hold.reason, hold.message);
}

/** The ending of a run that owes, if its last plan failed in a way that will repeat, say on a quota. */
export function endOnFault<T extends KopiurObject, Value>(draft: Draft<T>, debt: Debt<T, Value>): Failed | undefined {
  const fault = owes(draft, debt) ? draft.condition(FAULT) : undefined;
  return fault && failed(fault.reason, `${fault.message} ${debt.givenUp}`);
}
