// A policy's app is frozen by one run at a time. Of the Snapshots of one slot, the first to be admitted leads: it lets
// the others join, runs the hooks for all, and thaws once the last of them has ended.

import { believable } from '@kopiur/shared/future';
import { annotations } from '@kopiur/shared/names';
import { hasFinalPhase } from '@kopiur/shared/phase';
import * as v from 'valibot';
import { takeTurn } from '../../jobs/gate/turns.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { isSafetyBackup } from '../../model/claims/rollbacks.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, type Note, note } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { FAULT } from '../../pass/planner.ts';
import { snapshotIndex } from '../../pass/records.ts';
import { timestamp } from '../../pass/round.ts';
import { conclusionNote, failed } from '../undo/ending.ts';
import { cutNote } from './cut.ts';
import { LISTS, type Progress } from './kinds.ts';
import { leadNote } from './lists.ts';
import { HOOKS_SUCCEEDED } from './target.ts';

/** `frozen`: it has seen the leader's before-hooks pass. */
export const memberNote = note(
  'hooksWith',
  v.object({ name: v.string(), uid: v.string(), frozen: v.optional(v.boolean()) }),
);

const THAW_NOTE = LISTS.afterSnapshot.left;
/** Long enough for the next pass to create the rest of a slot, if one died midway. */
const GATHER_MS = 3 * 60_000;

const runsOfPolicy = snapshotIndex((each) =>
  hasFinalPhase(each) && !has(each, THAW_NOTE) ? undefined : each.spec.policyRef?.name,
);
const madeForSlot = snapshotIndex(slotOf);

function slotOf({ metadata }: Snapshot): string | undefined {
  return metadata.annotations?.[annotations.slot];
}

function othersOf({ round, object, namespace }: Draft<Snapshot>): Snapshot[] {
  const runs = runsOfPolicy(round.view.records({ namespace }), object.spec.policyRef?.name ?? '');
  return runs.filter(({ metadata }) => metadata.uid !== object.metadata.uid);
}

/** The notes of others are not parsed strictly, so that one which cannot be read harms no other Snapshot. */
function peek<T>({ status }: Snapshot, { key, schema }: Note<T>): T | undefined {
  const stored = status?.pass?.[key];
  const parsed = stored === undefined ? undefined : v.safeParse(schema, stored);
  return parsed?.success ? parsed.output : undefined;
}

function has({ status }: Snapshot, { key }: { key: string }): boolean {
  return status?.pass?.[key] !== undefined;
}

function hasEnded(snapshot: Snapshot): boolean {
  return hasFinalPhase(snapshot) || !!snapshot.metadata.deletionTimestamp || has(snapshot, conclusionNote);
}

/** Snapshots that were written by hand, or by an earlier release, name no slot, and go with any. */
function areOfOneSlot(a: Snapshot, b: Snapshot): boolean {
  // A safety backup waits for its app to stop, and the freeze would last as long.
  if (isSafetyBackup(a) || isSafetyBackup(b)) return false;
  const [one, other] = [slotOf(a), slotOf(b)];
  return !!a.spec.source && !!b.spec.source && (!one || !other || one === other);
}

/** For a run that is not admitted yet: the leader that it may join, or the run whose thaw would undo its freeze. */
export function runAhead(draft: Draft<Snapshot>): { snapshot: Snapshot; mayJoin: boolean } | undefined {
  const others = othersOf(draft);
  const leader = others.find(
    (each) => peek(each, leadNote)?.stage === 'gathering' && !hasEnded(each) && areOfOneSlot(each, draft.object),
  );
  const snapshot = leader ?? others.find((each) => has(each, THAW_NOTE) && !has(each, memberNote));
  return snapshot && { snapshot, mayJoin: leader !== undefined };
}

export function awaitThawOf({ metadata }: Snapshot): Outcome {
  return waiting('WaitingForThaw', `Waiting for the afterSnapshot hooks of Snapshot ${metadata.name}.`);
}

/** Nothing if this run may begin the policy's hooks in this round. No other sees that before the next. */
export function awaitHookTurn({ round, object }: Draft<Snapshot>, policy: SnapshotPolicy): Outcome | undefined {
  const { beforeSnapshot = [], afterCapture = [], afterSnapshot = [] } = policy.spec.hooks ?? {};
  const isShared = afterCapture.length + afterSnapshot.length > 0 || (beforeSnapshot.length > 0 && object.spec.source);
  if (!isShared || takeTurn(round, { key: `hooks of ${policy.metadata.uid}` })) return undefined;
  return waiting('WaitingForThaw', `Another Snapshot of policy ${policy.metadata.name} is starting its hooks.`);
}

/** Call it once the run has stored its hooks. */
export function lead(draft: Draft<Snapshot>): void {
  if (!draft.object.spec.source || !(draft.recall(LISTS.beforeSnapshot.left) || draft.recall(THAW_NOTE))) return;
  draft.remember(leadNote, { stage: 'gathering', since: timestamp(draft.round.now) });
}

/** The others join before the first hook, which may stop the workload that their movers inherit from. */
export function gather(draft: Draft<Snapshot>): Outcome | undefined {
  const { round, object } = draft;
  const own = draft.recall(leadNote);
  if (own?.stage !== 'gathering') return undefined;
  const slot = othersOf(draft).filter((each) => areOfOneSlot(each, object));
  const name = slotOf(object) ?? '';
  const named = madeForSlot(round.view.records({ namespace: draft.namespace }), name);
  const made = named.length + slot.filter((each) => !slotOf(each)).length;
  const isRecent = (time: string | undefined): boolean =>
    round.now < Date.parse(believable(time, round.now) ?? '') + GATHER_MS;
  const isIncomplete = made < Number(name.split('/')[1]) && isRecent(object.metadata.creationTimestamp);
  // One whose claim is not ready gets hooks of its own later. Any other hold may only be stale.
  const isComing = (each: Snapshot): boolean =>
    !hasEnded(each) &&
    !each.status?.pass?.run &&
    !conditionOf(each, FAULT) &&
    conditionOf(each, 'SourcePvcAvailable')?.status !== 'False';
  if (isRecent(own.since) && (isIncomplete || slot.some(isComing))) {
    draft.lingerFor(own.since);
    return waiting('GatheringSlot', 'Waiting for the other Snapshots of its slot, so that the hooks run once for all.');
  }
  draft.remember(leadNote, { ...own, stage: 'freezing' });
  return undefined;
}

export function announceFreeze(draft: Draft<Snapshot>): void {
  const own = draft.recall(leadNote);
  if (own) draft.remember(leadNote, { ...own, stage: 'frozen' });
}

/** A member owes a thaw that has no hooks: like the leader, it must end rather than wait while the app is frozen. */
export function join(draft: Draft<Snapshot>, leader: Snapshot): void {
  const { name, uid } = leader.metadata;
  draft.remember(memberNote, { name, uid });
  if (has(leader, THAW_NOTE)) draft.remember(THAW_NOTE, { hooks: [], index: 0 });
}

export function waitForFreezeOf(leader: string): Outcome {
  return waiting('WaitingForFreeze', `Waiting for the beforeSnapshot hooks of Snapshot ${leader}.`);
}

/** Nothing once a member may capture. `alone` if its leader ended without freezing, so that it must start over. */
export function awaitFreeze(draft: Draft<Snapshot>): Outcome | 'alone' | undefined {
  const own = draft.recall(memberNote);
  if (!own || own.frozen) return undefined;
  const leader = othersOf(draft).find(({ metadata }) => metadata.uid === own.uid);
  const [stage, end] = [leader && peek(leader, leadNote)?.stage, leader && peek(leader, conclusionNote)];
  if (stage === 'frozen') {
    draft.remember(memberNote, { ...own, frozen: true });
    draft.status.hooks = { preCompletedAt: leader?.status?.hooks?.preCompletedAt };
    draft.setCondition(HOOKS_SUCCEEDED, true, 'HooksShared', `Snapshot ${own.name} runs the hooks of this slot.`);
    return undefined;
  }
  if (end?.reason === 'PreHookFailed')
    return failed('PreHookFailed', `${end.message} Snapshot ${own.name} ran it for this slot.`, HOOKS_SUCCEEDED);
  if (leader && stage && !hasEnded(leader)) return waitForFreezeOf(own.name);
  forgetLeader(draft);
  return 'alone';
}

export function forgetLeader(draft: Draft<Snapshot>): void {
  if (!draft.recall(memberNote)) return;
  draft.remember(memberNote, undefined);
  draft.remember(THAW_NOTE, undefined);
}

/** Holds the afterSnapshot hooks while another run of the policy counts on the freeze. */
export function awaitMembers(draft: Draft<Snapshot>): Outcome | undefined {
  const thaw = draft.recall(THAW_NOTE);
  if (thaw ? hasBegun(thaw) : !draft.recall(leadNote)) return undefined;
  const [last] = dependents(draft);
  if (last)
    return waiting('WaitingForMembers', `The hooks also serve Snapshot ${last.metadata.name}, which has not ended.`);
  draft.remember(leadNote, undefined);
  return undefined;
}

/** Holds the afterCapture hooks while such a run has no CSI snapshot. */
export function awaitCuts(draft: Draft<Snapshot>): Outcome | undefined {
  const progress = draft.recall(LISTS.afterCapture.left);
  const last = progress && !hasBegun(progress) && dependents(draft).find((run) => !peek(run, cutNote)?.uid);
  if (!last) return undefined;
  return waiting(
    'WaitingForMembers',
    `The hooks also serve Snapshot ${last.metadata.name}, which is not captured yet.`,
  );
}

function hasBegun({ index, since }: Progress): boolean {
  return index > 0 || since !== undefined;
}

/**
 * The members, and any run that an earlier release began beside this one. One that has a fault and no Job ends by
 * itself, or can do nothing.
 */
function dependents(draft: Draft<Snapshot>): Snapshot[] {
  const thaws = draft.recall(THAW_NOTE) !== undefined;
  const hasJob = (run: Snapshot): boolean =>
    draft.round.view.jobs().some((job) => isOwnedBy(job, run) && !hasFinished(job));
  const relies = (run: Snapshot): boolean => {
    const member = peek(run, memberNote);
    if (!member) return thaws && has(run, THAW_NOTE);
    return member.uid === draft.object.metadata.uid && (thaws || !member.frozen);
  };
  return othersOf(draft).filter((run) => relies(run) && !hasEnded(run) && (!conditionOf(run, FAULT) || hasJob(run)));
}
