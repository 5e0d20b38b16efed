// What a slot does about runs that are still going.

import type { Reason } from '@kopiur/shared/api/reason';
import type { Child } from '@kopiur/shared/fan-out';
import { labels } from '@kopiur/shared/names';
import { HISTORY_PHASES, isUnfinished } from '@kopiur/shared/phase';
import type { KubeObject } from '@kopiur/shared/reader';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { dismiss } from '../../flows/erase/prune.ts';
import { isQueued, SLOT_CONDITION } from '../../jobs/gate/slots.ts';
import type { Snapshot, SnapshotPolicy, SnapshotSchedule } from '../../kube/objects.ts';
import { snapshotsOf } from '../../model/history/policy.ts';
import { conditionOf, type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { childrenOf } from './children.ts';

const FINISHED = [...HISTORY_PHASES, 'Deleting'];
const REPOSITORY_HOLDS: (Reason | undefined)[] = ['RepositoryNotReady', 'RepositorySuspended'];

/** Of one policy's children for the slot, those that may be created now, or what they wait for. */
export function admitSlot<Run extends Child>(
  draft: Draft<SnapshotSchedule>,
  policy: SnapshotPolicy,
  runs: Run[],
): Run[] | Outcome {
  const { round, object: schedule, namespace } = draft;
  const { concurrencyPolicy } = schedule.spec.schedule;
  if (concurrencyPolicy === 'Allow') return runs;
  // A pass may have died after creating some of this very slot.
  const ofThisSlot = new Set(runs.map(({ name }) => name));
  const active = childrenOf(round, schedule).filter(
    (child) =>
      !FINISHED.includes(child.status?.phase ?? '') &&
      !ofThisSlot.has(child.metadata.name) &&
      isOfPolicy(draft, child, policy),
  );
  const hold = requireReadableRuns(draft, policy, active) ?? awaitOtherRuns(draft, policy);
  if (hold) return hold;
  switch (concurrencyPolicy) {
    case 'Forbid': {
      // A run that is held at a gate has captured nothing yet, so it serves this slot too. Other volumes go on.
      const held = new Set(active.map(({ spec }) => volumeKey(spec, namespace)));
      const free = runs.filter(({ spec }) => !held.has(volumeKey(spec, namespace)));
      const going = active.find((child) => !awaitsRepository(child) && !(free.length > 0 && isHeldAtGate(child)));
      if (!going) return free;
      return waiting('WaitingForActiveRun', `A slot is due, and waits for Snapshot ${going.metadata.name} to end.`);
    }
    case 'Replace':
      return replace(draft, active) ?? runs;
  }
}

/** A schedule that names one policy has no other runs to tell apart, even if that name has changed. */
function isOfPolicy({ object }: Draft<SnapshotSchedule>, { metadata }: KubeObject, policy: SnapshotPolicy): boolean {
  const name = metadata.labels?.[labels.config];
  return object.spec.policyRef !== undefined || name === undefined || name === policy.metadata.name;
}

function requireReadableRuns(
  draft: Draft<SnapshotSchedule>,
  policy: SnapshotPolicy,
  active: readonly Snapshot[],
): Outcome | undefined {
  const strange =
    active.find((child) => !isUnfinished(child)) ??
    draft.round.view
      .unreadable('Snapshot')
      .find(({ object }) => isOwnedBy(object, draft.object) && isOfPolicy(draft, object, policy))?.object;
  if (!strange) return undefined;
  const message = `It cannot be told whether Snapshot ${strange.metadata.name} has ended. Upgrade the operator, or delete that Snapshot.`;
  return stalled('BlockedOnUnreadableRun', message, { blocks: 'ScheduleRunnable' });
}

function awaitOtherRuns(draft: Draft<SnapshotSchedule>, policy: SnapshotPolicy): Outcome | undefined {
  const other = snapshotsOf(draft.round, policy).find(
    (snapshot) =>
      snapshot.status?.phase === 'Running' &&
      !snapshot.metadata.deletionTimestamp &&
      !isOwnedBy(snapshot, draft.object),
  );
  return (
    other &&
    waiting('OtherRunActive', `A slot is due, and waits for Snapshot ${other.metadata.name} of the same policy.`)
  );
}

function isHeldAtGate(snapshot: Snapshot): boolean {
  const { phase, staged, pass } = snapshot.status ?? {};
  const ready = conditionOf(snapshot, 'Ready');
  const isInLine = isQueued(ready) || ready?.reason === 'WaitingForThaw';
  return phase === 'Pending' && !staged && !pass?.run && ready !== undefined && !isInLine;
}

function awaitsRepository(snapshot: Snapshot): boolean {
  const { phase, staged } = snapshot.status ?? {};
  return phase === 'Pending' && !staged && REPOSITORY_HOLDS.includes(conditionOf(snapshot, 'Ready')?.reason);
}

function volumeKey({ policyRef, source, repository }: Snapshot['spec'], namespace: string): string {
  return [policyRef?.name, source?.target.pvc.name, repository && repositoryKey(repository, namespace)].join(' ');
}

/** Each write is refused if the run has ended since it was read, so one that has just finished is never cancelled. */
function replace(draft: Draft<SnapshotSchedule>, active: readonly Snapshot[]): Outcome | undefined {
  const queued = active.find((child) => conditionOf(child, SLOT_CONDITION)?.status === 'False');
  if (queued) {
    return waiting(
      'WaitingForRepositorySlot',
      `Snapshot ${queued.metadata.name} is still queued, and a new run would only queue behind others.`,
    );
  }
  // Its finalizer stops the mover, and thaws the app.
  for (const child of active) dismiss(draft, child, 'replaced-run');
  if (active.length > 0)
    draft.event(
      'Normal',
      'ReplacedActiveRun',
      `Cancelled for a new slot: ${active.map(({ metadata }) => metadata.name).join(', ')}.`,
    );
  return undefined;
}

/** The conditions that mirror a slot's wait. Each is written as healthy only if it was there before. */
export function reportWait(draft: Draft<SnapshotSchedule>, outcome: Outcome): void {
  const mirror = (type: string, reason: Reason, otherwise: Reason): void => {
    if (outcome.reason === reason) draft.setCondition(type, true, reason, outcome.message);
    else if (draft.condition(type)) draft.setCondition(type, false, otherwise, '');
  };
  mirror('HeldByOtherRun', 'OtherRunActive', 'NoOtherRunActive');
  mirror('ReplacementHeld', 'WaitingForRepositorySlot', 'ReplacementNotHeld');
  if (outcome.blocks !== 'ScheduleRunnable') draft.clear('ScheduleRunnable', 'Runnable', '');
}
