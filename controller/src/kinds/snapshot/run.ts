// One backup, from its gates to the end of its Job.

import { whyTooLarge } from '@kopiur/shared/mover/protocol';
import { awaitsCut, isCut } from '../../flows/hooks/cut.ts';
import { runHooks } from '../../flows/hooks/lists.ts';
import { oweThaw, THAW } from '../../flows/hooks/thaw.ts';
import {
  announceFreeze,
  awaitFreeze,
  awaitHookTurn,
  awaitThawOf,
  gather,
  memberNote,
  runAhead,
  waitForFreezeOf,
} from '../../flows/hooks/together.ts';
import { findWorkload } from '../../flows/stream/gate.ts';
import { endOnFault, owes, unlessOwing } from '../../flows/undo/debt.ts';
import { type Ending, failed, isEnding } from '../../flows/undo/ending.ts';
import type { Needs } from '../../jobs/gate/clear.ts';
import { colocate } from '../../jobs/gate/colocation.ts';
import { isQueued, leaveQueue } from '../../jobs/gate/slots.ts';
import { startupMs } from '../../jobs/pod/build.ts';
import type { Mover } from '../../jobs/pod/mover.ts';
import type { Placement } from '../../jobs/pod/placement.ts';
import { follow, type JobRef, type JobStage, orderOf, ownJob } from '../../jobs/run/follow.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { PersistentVolumeClaim, Snapshot } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Admission, admit, passGates, runNote } from './admission.ts';
import { backupJobName, backupJobOf, backupOrder, launchBackup } from './backup-job.ts';
import { isStaged, ownPolicyName, type Recipe, resolveRecipe } from './recipe.ts';
import { readResult } from './result.ts';
import { awaitStoppedApp } from './safety.ts';
import { STAGED } from './staging/csi.ts';
import { captureLost } from './staging/cut.ts';
import { placeStaged } from './staging/place.ts';
import { stage } from './staging/stage.ts';
import { awaitAttach, awaitBind } from './staging/wait.ts';
import { feedBackup } from './stream.ts';

const MAX_LOST_RESULTS = 2;

/** Takes the run as far as it can go in this round. */
export async function advanceRun(draft: Draft<Snapshot>): Promise<Outcome> {
  takeOver(draft);
  const fault = endOnFault(draft, THAW);
  if (fault && !isMoverAtWork(draft)) return fault;
  const binding = await followStagedClaim(draft);
  if (binding && isEnding(binding)) return binding;
  const job = await followBackup(draft, {
    awaitingVolume: binding !== undefined || wasJustBound(draft),
    // A repeated order finds the snapshot that the first wrote, so nothing is backed up twice.
    ifLost: { again: MAX_LOST_RESULTS - (draft.recall(runNote)?.lostResults ?? 0) },
  });
  switch (job.stage) {
    case 'absent':
      return start(draft);
    case 'busy':
      if (job.repeating) return waiting('MoverResultLost', job.why);
      return holdBriefly(draft, waiting('WaitingForEarlierJob', job.why));
    case 'running':
      noteLaunch(draft, job);
      return (
        (await feedBackup(draft, job.job, job.order)) ??
        binding ??
        waiting('MoverJobRunning', `Job ${job.job.metadata.name} is backing up the source.`)
      );
    case 'ended':
      noteLaunch(draft, job);
      return readResult(draft, job);
  }
}

/** The ending of a run whose Snapshot is being deleted. A backup that has just finished is still recorded. */
export async function cancelRun(draft: Draft<Snapshot>): Promise<Ending> {
  takeOver(draft);
  const cancelled = failed('Cancelled', 'The Snapshot was deleted before its backup ended.');
  // Whatever failed last time must not keep the after-hooks from running.
  if (endOnFault(draft, THAW)) return cancelled;
  const job = await followBackup(draft);
  if (job.stage === 'running') draft.delete(job.job);
  if (job.stage !== 'ended') return cancelled;
  noteLaunch(draft, job);
  return job.cause === 'MoverResultLost' ? cancelled : readResult(draft, job);
}

async function start(draft: Draft<Snapshot>): Promise<Outcome> {
  const freeze = awaitFreeze(draft);
  if (freeze === 'alone') draft.remember(runNote, undefined);
  else if (freeze) return freeze;
  const isNew = !draft.recall(runNote);
  const ahead = isNew ? runAhead(draft) : undefined;
  const recipe = await resolveRecipe(draft);
  const admission = isOutcome(recipe)
    ? recipe
    : await passGates(draft, recipe, ahead ? 'count' : slotFor(draft, recipe));
  if (isOutcome(admission)) {
    if (isQueued(admission)) return admission;
    if (!owes(draft, THAW)) leaveQueue(draft);
    // While another run of the policy has the hooks, a thaw from this one would end that one's freeze.
    if (isEnding(admission) && !isOutcome(recipe) && isNew && !ahead && !awaitHookTurn(draft, recipe.policy))
      oweThaw(draft, recipe.policy);
    return unlessOwing(draft, THAW, admission);
  }
  const tooLarge = isNew && whyTooLarge(await backupOrder(draft, admission));
  if (tooLarge) return failed('OrderTooLarge', tooLarge);
  if (ahead && !ahead.mayJoin) {
    leaveQueue(draft);
    return awaitThawOf(ahead.snapshot);
  }
  const turn = isNew && !ahead && awaitHookTurn(draft, admission.policy);
  if (turn) return turn;
  await admit(draft, admission, ahead?.snapshot);
  if (ahead) return waitForFreezeOf(ahead.snapshot.metadata.name);
  const hooks = awaitStoppedApp(draft) ?? gather(draft) ?? (await runHooks(draft, 'beforeSnapshot'));
  if (hooks) return hooks;
  announceFreeze(draft);
  return capture(draft, admission);
}

/** The app stays frozen while a member queues, so it goes first. */
function slotFor(draft: Draft<Snapshot>, recipe: Recipe): Needs['slot'] {
  if (draft.status.phase !== 'Pending') return 'count';
  if (!owes(draft, THAW)) return 'wait';
  // It queues only once it is cut, or the app would stay frozen for the upload of another member.
  if (awaitsCut(draft) && takesCsiSnapshot(recipe)) return 'count';
  return draft.recall(memberNote) ? 'first' : 'count';
}

function takesCsiSnapshot(recipe: Recipe): boolean {
  return isStaged(recipe) && recipe.policy.spec.copyMethod !== 'Clone';
}

async function capture(draft: Draft<Snapshot>, admission: Admission): Promise<Outcome> {
  const { claim: source, clearance } = admission;
  const workload = admission.source.stream && (await findWorkload(draft, admission.source.stream));
  if (isOutcome(workload)) return workload;
  if (isCut(draft) && !takesCsiSnapshot(admission)) return captureLost("The policy's copyMethod was changed");
  const claim = source && isStaged(admission) ? await stage(draft, admission, source) : source;
  if (isOutcome(claim)) return claim;
  const placement = await place(draft.round, clearance.mover, source, claim);
  if (isOutcome(placement)) return holdBriefly(draft, placement);
  await launchBackup(draft, admission, claim?.metadata.name, placement);
  draft.status.phase = 'Running';
  const { name } = backupJobName(draft.round.view, draft.object);
  draft.status.job = { name };
  return waiting('MoverJobRunning', `Job ${name} is backing up the source.`);
}

async function place(
  round: Round,
  mover: Mover,
  source: PersistentVolumeClaim | undefined,
  mounted: PersistentVolumeClaim | undefined,
): Promise<Placement | Outcome> {
  if (!source || !mounted) return {};
  return mounted === source ? colocate(round, mover, source) : placeStaged(round, mover, source, mounted);
}

async function followBackup(
  draft: Draft<Snapshot>,
  options?: Pick<JobRef<'backup'>, 'awaitingVolume' | 'ifLost'>,
): Promise<JobStage<'backup'>> {
  const ref = { ...ownJob(draft, 'backup', backupJobName(draft.round.view, draft.object)), ...options };
  const job = draft.round.view.job(ref.name, ref.namespace);
  // A run that is held at a gate has no pod to look for.
  if (!job && !draft.recall(runNote)) return { stage: 'absent' };
  // The Rust operator's mover leaves its result in status.
  const isForeign = job && isOwnedBy(job, draft.object) && !orderOf(job, 'backup');
  return follow(draft, isForeign ? { ...ref, ifLost: 'trust' } : ref);
}

/** Takes what the Job says of itself, since the pass that made it may have died before it could. */
function noteLaunch(
  { status }: Draft<Snapshot>,
  { job, order }: Extract<JobStage<'backup'>, { order: unknown }>,
): void {
  status.phase = 'Running';
  status.job = { ...status.job, name: job.metadata.name };
  if (order) status.recorded = order.recorded;
}

/** The staging deadline still holds while the Job waits for its claim to be bound, and then to be attached. */
async function followStagedClaim(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  const { round, object, namespace } = draft;
  const { pvcName, ready } = draft.status.staged ?? {};
  const job = backupJobOf(round.view, object);
  if (!pvcName || !job) return undefined;
  if (ready) return awaitAttach(draft, job);
  const claim = await round.view.get('PersistentVolumeClaim', pvcName, namespace);
  return claim && awaitBind(draft, claim);
}

/** A pod that waited for its claim gets its whole startup time after that. */
function wasJustBound(draft: Draft<Snapshot>): boolean {
  const boundAt = Date.parse(draft.condition(STAGED)?.lastTransitionTime ?? '');
  return draft.round.now <= boundAt + startupMs(draft.object.spec.failurePolicy);
}

/** A run that the Rust operator began is past its gates, and may have frozen its application. */
function takeOver(draft: Draft<Snapshot>): void {
  const { object, round, namespace } = draft;
  const { phase, hooks } = object.status ?? {};
  if (draft.recall(runNote) || !(phase === 'Running' || hooks?.preCompletedAt || backupJobOf(round.view, object)))
    return;
  draft.remember(runNote, {});
  const name = ownPolicyName(object);
  const policy = name && round.view.find('SnapshotPolicy', name, namespace);
  if (policy) oweThaw(draft, policy);
}

function isMoverAtWork({ round, object }: Draft<Snapshot>): boolean {
  const job = backupJobOf(round.view, object);
  return job !== undefined && !hasFinished(job);
}

/** A before-hook may have just told a pod to let go of the claim, so this gets as long as a pod gets to start. */
function holdBriefly(draft: Draft<Snapshot>, hold: Outcome): Outcome {
  const since = draft.status.hooks?.preCompletedAt ?? draft.condition('Ready')?.lastTransitionTime ?? '';
  return unlessOwing(draft, THAW, hold, { since, ms: startupMs(draft.object.spec.failurePolicy) });
}
