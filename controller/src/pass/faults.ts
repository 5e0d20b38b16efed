import { type Condition, KOPIUR_KINDS } from '@kopiur/shared/api';
import { OrderTooLarge } from '@kopiur/shared/mover/protocol';
import type { KubeObject } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { ApiError, addressOf, describe } from '../kube/api.ts';
import type { Action } from './actions.ts';
import { stalled, waiting, withCondition, withOutcome } from './conditions.ts';
import { mergePatch } from './merge-patch.ts';
import { FAULT, type Planner } from './planner.ts';

/** A task that could not be planned or applied. */
export interface Fault {
  task: string;
  kind: string | undefined;
  reason: 'KubeApiError' | 'BlockedOnGrant' | 'InvariantViolated' | 'OrderTooLarge';
  message: string;
  /** The next pass may well succeed. */
  transient: boolean;
}

export function toFault(task: string, subject: KubeObject | undefined, error: unknown): Fault {
  const message = error instanceof Error ? error.message : String(error);
  const base = { task, kind: subject?.kind, message };
  if (error instanceof OrderTooLarge) return { ...base, reason: 'OrderTooLarge', transient: false };
  if (!(error instanceof ApiError)) return { ...base, reason: 'InvariantViolated', transient: false };
  const ungranted = error.code === 403 && message.includes(' cannot ');
  // A webhook that is down gives a 500, but stays down until somebody is told.
  const transient = error.transient && !message.includes('failed calling webhook');
  return { ...base, reason: ungranted ? 'BlockedOnGrant' : 'KubeApiError', transient };
}

/** Shows a fault on its object. It has a condition of its own, so that it never fights the planner for `Ready`. */
export function reportFault(subject: KubeObject, { reason, message }: Fault, now: number): Action[] {
  const seen = { now, generation: subject.metadata.generation };
  const old = conditionsOf(subject);
  if (old.some((condition) => condition.type === FAULT && condition.reason === reason)) return [];
  const base = old.length > 0 ? old : withOutcome([], waiting(reason, message), seen);
  const conditions = withCondition(base, { type: FAULT, status: 'False', reason, message }, seen);
  return [
    { type: 'status', target: subject, patch: { conditions } },
    { type: 'event', target: subject, severity: 'Warning', reason, note: message },
  ];
}

export function clearFault(subject: KubeObject): Action[] {
  const old = conditionsOf(subject);
  const conditions = old.filter(({ type }) => type !== FAULT);
  return conditions.length < old.length ? [{ type: 'status', target: subject, patch: { conditions } }] : [];
}

/** An object that does not fit its schema is told so, and is otherwise left exactly as it is. */
export const planUnreadable: Planner = ({ view, now }) =>
  KOPIUR_KINDS.flatMap((kind) => view.unreadable(kind)).map(({ object, problem }) => ({
    name: describe(addressOf(object)),
    plan: async () => {
      const { reason, message } = stalled('InvalidSpec', `This object cannot be read, so it is left alone: ${problem}`);
      const old = conditionsOf(object);
      const conditions = withOutcome(old, stalled(reason, message), { now, generation: object.metadata.generation });
      if (!mergePatch(old, conditions)) return { actions: [] };
      return {
        actions: [
          { type: 'status', target: object, patch: { conditions, observedGeneration: object.metadata.generation } },
          { type: 'event', target: object, severity: 'Warning', reason, note: message },
        ],
      };
    },
  }));

function conditionsOf({ status }: KubeObject): Condition[] {
  return isRecord(status) && Array.isArray(status.conditions) ? status.conditions : [];
}
