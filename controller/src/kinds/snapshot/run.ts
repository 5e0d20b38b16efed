// One backup, from its gates to the end of its Job.

import { liesAhead } from '@kopiur/shared/future';
import { awaitEarlierThaw, owesThaw, recordHooks, runHooks } from '../../flows/hooks/lists.ts';
import { type Ending, failed, isEnding } from '../../flows/undo/ending.ts';
import { colocate } from '../../jobs/gate/colocation.ts';
import { leaveQueue } from '../../jobs/gate/slots.ts';
import { startupMs } from '../../jobs/pod/build.ts';
import { follow, type JobRef, type JobStage, orderOf, ownJob } from '../../jobs/run/follow.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { FAULT } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Admission, admit, passGates, runNote } from './admission.ts';
import { backupJobName, backupJobOf, launchBackup } from './backup-job.ts';
import { isStaged, ownPolicyName, resolveRecipe } from './recipe.ts';
import { readResult } from './result.ts';
import { STAGED } from './staging/csi.ts';
import { stage } from './staging/stage.ts';
import { awaitBind } from './staging/wait.ts';

const MAX_LOST_RESULTS = 2;

/** Takes the run as far as it can go in this round. */
export async function advanceRun(draft: Draft<Snapshot>): Promise<Outcome> {
  takeOver(draft);
  const fault = faultWhileFrozen(draft);
  if (fault) return fault;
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
      return boundedWhileFrozen(draft, waiting('WaitingForEarlierJob', job.why));
    case 'running':
      noteLaunch(draft, job);
      return binding ?? waiting('MoverJobRunning', `Job ${job.job.metadata.name} is backing up the source.`);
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
  if (draft.condition(FAULT) && owesThaw(draft)) return cancelled;
  const job = await followBackup(draft);
  if (job.stage === 'running') draft.delete(job.job);
  if (job.stage !== 'ended') return cancelled;
  noteLaunch(draft, job);
  return job.cause === 'MoverResultLost' ? cancelled : readResult(draft, job);
}

async function start(draft: Draft<Snapshot>): Promise<Outcome> {
  const frozen = owesThaw(draft);
  const queues = !frozen && draft.status.phase === 'Pending';
  const recipe = await resolveRecipe(draft);
  const admission = isOutcome(recipe) ? recipe : await passGates(draft, recipe, queues ? 'wait' : 'count');
  if (isOutcome(admission)) {
    if (queues) leaveQueue(draft, admission);
    // Such a hold can last for days, and an application must not wait it out frozen.
    if (frozen) return giveUp(admission);
    if (isEnding(admission) && !isOutcome(recipe) && !draft.recall(runNote))
      recordHooks(draft, recipe.policy, ['afterSnapshot']);
    return admission;
  }
  const thawing = queues && awaitEarlierThaw(draft);
  if (thawing) return thawing;
  await admit(draft, admission);
  return (await runHooks(draft, 'beforeSnapshot')) ?? capture(draft, admission);
}

async function capture(draft: Draft<Snapshot>, admission: Admission): Promise<Outcome> {
  const { claim: source, clearance } = admission;
  const claim = source && isStaged(admission) ? await stage(draft, admission, source) : source;
  if (isOutcome(claim)) return claim;
  // No pod has used a staged claim, and its volume's own affinity is all that the scheduler needs.
  const placement = source && claim === source ? await colocate(draft.round, clearance.mover, source) : {};
  if (isOutcome(placement)) return boundedWhileFrozen(draft, placement);
  await launchBackup(draft, admission, claim?.metadata.name, placement);
  draft.status.phase = 'Running';
  draft.status.job = { name: backupJobName(draft.object) };
  return waiting('MoverJobRunning', `Job ${backupJobName(draft.object)} is backing up the source.`);
}

async function followBackup(
  draft: Draft<Snapshot>,
  options?: Pick<JobRef<'backup'>, 'awaitingVolume' | 'ifLost'>,
): Promise<JobStage<'backup'>> {
  const ref = { ...ownJob(draft, 'backup', backupJobName(draft.object)), ...options };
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

/** A claim that binds only for a pod is still under the staging deadline while the Job waits for it. */
async function followStagedClaim(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  const { round, object, namespace } = draft;
  const { pvcName, ready } = draft.status.staged ?? {};
  if (!pvcName || ready || !backupJobOf(round.view, object)) return undefined;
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
  if (policy) recordHooks(draft, policy, ['afterSnapshot']);
}

/** The last plan failed in a way that will repeat, say on a quota, and no Job is at work. */
function faultWhileFrozen(draft: Draft<Snapshot>): Ending | undefined {
  const fault = draft.condition(FAULT);
  if (!fault || !owesThaw(draft)) return undefined;
  const job = backupJobOf(draft.round.view, draft.object);
  return job && !hasFinished(job) ? undefined : giveUp(waiting(fault.reason, fault.message));
}

/** A before-hook may have just told a pod to let go of the claim, so this gets as long as a pod gets to start. */
function boundedWhileFrozen(draft: Draft<Snapshot>, hold: Outcome): Outcome {
  if (!owesThaw(draft)) return hold;
  const { object, round, status } = draft;
  const since = status.hooks?.preCompletedAt ?? draft.condition('Ready')?.lastTransitionTime ?? '';
  if (liesAhead(since, round.now) || round.now > Date.parse(since) + startupMs(object.spec.failurePolicy))
    return giveUp(hold);
  draft.lingerFor(since);
  return waiting(hold.reason, hold.message);
}

function giveUp(hold: Outcome): Ending {
  if (isEnding(hold)) return hold;
  return failed(
    hold.reason,
    `${hold.message} The backup was given up so that its afterSnapshot hooks could run.`,
    hold.blocks,
  );
}
