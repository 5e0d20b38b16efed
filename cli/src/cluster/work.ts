// Where a Snapshot or a Restore stands.

import { conditionOf, type Notice } from '@kopiur/controller/kube';
import type { KopiurObject, Restore, Snapshot } from '@kopiur/shared/api';
import { HISTORY_PHASES } from '@kopiur/shared/phase';
import { nameOf } from './read.ts';

const FINISHED = [...HISTORY_PHASES, 'Completed'];

/** A phase from a newer release is not finished. */
export function isFinished({ status }: Snapshot | Restore): boolean {
  return FINISHED.includes(status?.phase ?? '');
}

/** A populator that no claim names has nothing to do, however long it waits. */
export function isInFlight(work: Snapshot | Restore): boolean {
  return !isFinished(work) && conditionOf(work, 'Ready')?.reason !== 'AwaitingPvcDataSourceRef';
}

/** `Reason: message` of a condition. */
export function explain(object: KopiurObject, type = 'Ready'): string {
  const condition = conditionOf(object, type);
  return condition ? [condition.reason, condition.message].filter(Boolean).join(': ') : 'no pass has seen it yet';
}

/** What status keeps of a failure, for when the pod is gone. */
export function recordedFailure(work: Snapshot | Restore): string[] {
  const claims = work.kind === 'Restore' ? Object.values(work.status?.claims ?? {}) : [];
  return [work.status ?? {}, ...claims].flatMap(({ failure, logTail }) => {
    const headline = failure && `${failure.kopiaErrorClass}: ${failure.message}`;
    const shown = [headline, failure?.stderrTail].filter(Boolean).join('\n');
    // The log tail often only repeats the failure.
    const rest = (logTail ?? '').split('\n').filter((line) => !shown.includes(line));
    return [...shown.split('\n'), ...rest].filter(Boolean);
  });
}

export function describeNotice({ object, reason, message }: Notice): string {
  return `${nameOf(object)}: ${reason}: ${message}`;
}
