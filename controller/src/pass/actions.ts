import type { Reason } from '@kopiur/shared/api/reason';
import type { KubeObject } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { addressOf, describe } from '../kube/api.ts';
import type { Count } from './counts.ts';

/** An object as a planner saw it. Its UID and resourceVersion become the preconditions of the write. */
export type Seen = Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>;

export interface EventAction {
  type: 'event';
  target: Seen;
  severity: 'Normal' | 'Warning';
  reason: Reason;
  note: string;
  /** It is not sent if this write was refused. */
  tellsOf?: Write | undefined;
}

/** `patch` holds a JSON merge patch. */
type Change =
  | { type: 'create'; target: KubeObject; status?: object | undefined; skipIfRefused?: true }
  | { type: 'patch'; target: Seen; patch: object; skipIfRefused?: true }
  | { type: 'status'; target: Seen; patch: object }
  | { type: 'scale'; target: Seen; replicas: number }
  | { type: 'delete'; target: Seen; gracePeriodSeconds?: 0 };

/** Its counts are added once it has taken effect, and not otherwise. */
export type Write = Change & { counts?: Count[] };

/** Everything that a pass can do. */
export type Action = Write | EventAction;

/** One line for a log or a dry run. It never holds a Secret's data or an object's spec. */
export function describeAction(action: Action): string {
  const subject = describe(addressOf(action.target));
  switch (action.type) {
    case 'create':
    case 'delete':
      return `${action.type} ${subject}`;
    case 'patch':
      return `patch ${subject}: ${changedFields(action.patch).join(', ')}`;
    case 'status':
      return `status ${subject}: ${describeStatus(action.patch)}`;
    case 'scale':
      return `scale ${subject} to ${action.replicas}`;
    case 'event':
      return `event ${subject}: ${action.severity} ${action.reason}: ${action.note}`;
  }
}

function changedFields(patch: object): string[] {
  return Object.entries(patch).flatMap(([key, value]) =>
    isRecord(value) ? Object.keys(value).map((inner) => `${key}.${inner}`) : [key],
  );
}

function describeStatus(patch: { phase?: unknown; conditions?: unknown }): string {
  const ready = Array.isArray(patch.conditions) && patch.conditions.find(({ type }) => type === 'Ready');
  const headline = [patch.phase && `phase=${patch.phase}`, ready && `Ready=${ready.status}/${ready.reason}`];
  const others = Object.keys(patch).filter((key) => key !== 'phase' && key !== 'conditions');
  return [...headline.filter(Boolean), ...others].join(', ') || 'conditions';
}
