import type { Condition } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { timestamp } from './round.ts';

/** Where an object stands after planning. It becomes `Ready`, `Reconciling` and `Stalled`, of which one is true. */
export interface Outcome {
  state: 'ready' | 'reconciling' | 'stalled';
  reason: Reason;
  /** Stable text: a message that changes with the clock would be written again in every pass. */
  message: string;
  /** The Event to send when the object enters this reason. */
  event?: 'Normal' | 'Warning' | undefined;
  /** A further condition that is `False` for the same reason. Whoever sets it calls `clear` when the cause is gone. */
  blocks?: string | undefined;
}

type Extra = Pick<Outcome, 'event' | 'blocks'>;

export function ready(reason: Reason, message: string, extra?: Extra): Outcome {
  return { state: 'ready', reason, message, ...extra };
}

/** In progress, or held by something that can pass unaided. */
export function waiting(reason: Reason, message: string, extra?: Extra): Outcome {
  return { state: 'reconciling', reason, message, ...extra };
}

/** Nothing more happens until a person acts. It warns on entry unless told otherwise. */
export function stalled(reason: Reason, message: string, extra?: Extra): Outcome {
  return { state: 'stalled', reason, message, event: 'Warning', ...extra };
}

/** As with `readReason`, the reason may be another release's, and then equals none of ours. */
export interface ReadCondition extends Condition {
  reason: Reason;
}

export function conditionOf(
  object: { status?: { conditions?: Condition[] | undefined } | undefined },
  type: string,
): ReadCondition | undefined {
  return object.status?.conditions?.find((condition): condition is ReadCondition => condition.type === type);
}

export type ConditionChange = Pick<ReadCondition, 'type' | 'status' | 'reason' | 'message'>;

export interface Observation {
  now: number;
  generation: number | undefined;
  /** The conditions as they were read. One that a plan turns over and back again has made no transition. */
  stored?: Condition[] | undefined;
}

const MAX_MESSAGE_LENGTH = 4096;

/**
 * Keeps every other condition, and moves `lastTransitionTime` only with the status. That of `Reconciling` moves with its
 * reason too, so it says since when the object has waited for this one thing.
 */
export function withCondition(conditions: Condition[] = [], change: ConditionChange, seen: Observation): Condition[] {
  const old = conditions.find(({ type }) => type === change.type);
  const unmoved = [...(seen.stored ?? []), ...conditions].find(
    ({ type, status, reason }) =>
      type === change.type && status === change.status && (type !== 'Reconciling' || reason === change.reason),
  );
  const next = {
    ...change,
    message: change.message.slice(0, MAX_MESSAGE_LENGTH).replace(/\p{Surrogate}/gu, '?'),
    observedGeneration: seen.generation,
    lastTransitionTime: unmoved?.lastTransitionTime ?? timestamp(seen.now),
  };
  return old ? conditions.map((condition) => (condition === old ? next : condition)) : [...conditions, next];
}

export function withOutcome(conditions: Condition[] | undefined, outcome: Outcome, seen: Observation): Condition[] {
  const { state, reason, message, blocks } = outcome;
  const flag = (type: string, on: boolean, otherwise: Reason): ConditionChange =>
    on ? { type, status: 'True', reason, message } : { type, status: 'False', reason: otherwise, message: '' };
  const changes: ConditionChange[] = [
    { type: 'Ready', status: state === 'ready' ? 'True' : 'False', reason, message },
    flag('Reconciling', state === 'reconciling', 'Settled'),
    flag('Stalled', state === 'stalled', 'NotStalled'),
  ];
  if (blocks) changes.push({ type: blocks, status: 'False', reason, message });
  return changes.reduce((all, change) => withCondition(all, change, seen), conditions ?? []);
}
