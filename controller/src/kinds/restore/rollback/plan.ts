// A rollback: Preparing, Stopping, Saving, Writing, Starting. Any stage can end it, and it then goes to Starting, by
// way of PuttingBack if the volume may have been written to. Each round takes one step.

import { isUnfinished } from '@kopiur/shared/phase';
import { endOnFault, owes } from '../../../flows/undo/debt.ts';
import { failed } from '../../../flows/undo/ending.ts';
import { retireJob } from '../../../jobs/run/follow.ts';
import { hasFinished } from '../../../kube/jobs.ts';
import type { PersistentVolumeClaim, Restore } from '../../../kube/objects.ts';
import { UNFINISHED } from '../../../model/claims/unfilled.ts';
import { ready, stalled } from '../../../pass/conditions.ts';
import { conclude, type Fill, isFinal, type RestoreDraft, type Standing, setMemo } from '../fill.ts';
import { markedNote } from '../half.ts';
import { directJobOf } from '../run.ts';
import { lastLook } from '../target.ts';
import { keepStopped, START_APPS } from './apps.ts';
import { begin, prepare } from './prepare.ts';
import { putBack, VOLUME_WHOLE } from './put-back.ts';
import { nameFor, safetyOf } from './safety.ts';
import { endOnIntruder, markHalf, mayHaveWritten, save, stop, write } from './stages.ts';
import { enter, stateOf, underWay, update } from './state.ts';

/** A Restore that has begun to write as a plain one stays that. */
export function rollsBack({ spec, status }: Restore): boolean {
  if (status?.rollback) return true;
  return spec.rollback !== undefined && !status?.timing?.startTime && !status?.pass?.[markedNote.key];
}

export function hasRollbackToClose({ metadata, status }: Restore): boolean {
  return Boolean(status?.pass?.[START_APPS.note.key] ?? metadata.finalizers?.includes(START_APPS.finalizer));
}

export async function planRollback(draft: RestoreDraft): Promise<void> {
  const { metadata, spec } = draft.object;
  const fillOf = (claimName: string): Fill => ({ draft, key: metadata.uid, claimName, record: draft.status });
  if (owes(draft, START_APPS)) return step(fillOf(stateOf(draft).claim.name));
  const fill = fillOf('pvcRef' in spec.target ? spec.target.pvcRef.name : '');
  if (!isFinal(draft.status.phase) && !metadata.deletionTimestamp) conclude(draft, await begin(fill));
  if (owes(draft, START_APPS)) return;
  if (isFinal(draft.status.phase)) {
    setMemo(fill, undefined);
    draft.remember(lastLook, undefined);
  }
  const job = directJobOf(draft);
  if (job) retireJob(draft, job);
  draft.removeFinalizer(draft.object, START_APPS.finalizer);
}

async function step(fill: Fill): Promise<void> {
  const { draft } = fill;
  const { claim: wanted, since } = stateOf(draft);
  const found = await draft.round.view.get('PersistentVolumeClaim', wanted.name, draft.namespace);
  const claim = found?.metadata.uid === wanted.uid && !found.metadata.deletionTimestamp ? found : undefined;
  draft.lingerFor(since);
  const stage = draft.status.rollback?.stage;
  if (stage === 'Starting') return finish(fill, claim);
  const standing = stage === 'PuttingBack' ? await mend(fill, claim) : await goOn(fill, claim);
  // A rollback that has been called failed stays so while the volume is mended.
  if (isFinal(standing.phase) || !isFinal(draft.status.phase)) conclude(draft, standing);
  // Last, so that a workload which cannot be scaled holds up nothing else.
  if (draft.status.rollback?.fencedClaim && stateOf(draft).fenced) await keepStopped(draft);
}

async function goOn(fill: Fill, claim: PersistentVolumeClaim | undefined): Promise<Standing> {
  const standing = claim
    ? (interruption(fill.draft) ?? (await takeStage(fill, claim)))
    : failed('RollbackCancelled', `Claim ${fill.claimName} was deleted.`);
  return isFinal(standing.phase) ? end(fill, claim, standing) : standing;
}

async function takeStage(fill: Fill, claim: PersistentVolumeClaim): Promise<Standing> {
  const stage = fill.draft.status.rollback?.stage;
  if (stage === 'Preparing') return prepare(fill, claim);
  if (stage === 'Stopping') return stop(fill, claim);
  if (stage !== 'Saving' && stage !== 'Writing') throw new Error(`The stage ${stage} is a newer release's.`);
  return (await endOnIntruder(fill)) ?? (stage === 'Saving' ? save(fill) : write(fill, claim));
}

/** A Job at work is stopped only by a deletion, and one that has just ended is still recorded. */
function interruption(draft: RestoreDraft): Standing | undefined {
  const { deletionTimestamp, generation } = draft.object.metadata;
  const job = directJobOf(draft);
  const deleted = deletionTimestamp ? failed('RollbackCancelled', 'The Restore was deleted.') : undefined;
  if (job && !hasFinished(job)) return deleted;
  const fault = endOnFault(draft, START_APPS);
  if (job || fault) return fault;
  const isEdited = generation !== stateOf(draft).generation;
  return deleted ?? (isEdited ? failed('RollbackCancelled', 'The spec was edited after it had begun.') : undefined);
}

/** Stores how the rollback ended. */
async function end(fill: Fill, claim: PersistentVolumeClaim | undefined, ending: Standing): Promise<Standing> {
  const { draft, claimName } = fill;
  const { reason, message } = ending;
  const succeeded = ending.phase === 'Completed';
  const isHalf = !succeeded && mayHaveWritten(draft);
  const safety = await safetyOf(draft);
  if (safety && isUnfinished(safety)) draft.delete(safety);
  if (isHalf && claim) markHalf(draft, claim);
  const saved = `Claim ${claimName} is rolled back. Snapshot ${nameFor(draft.object, 'safety')} holds it as it was, and is pinned.`;
  const told = succeeded ? saved : isHalf ? message : `${message} Nothing was written to claim ${claimName}.`;
  update(draft, { verdict: { succeeded, reason, message: told } });
  if (!succeeded) draft.event('Warning', reason, told);
  if (isHalf) draft.status.rollback = { ...draft.status.rollback, putBackRestore: nameFor(draft.object, 'put-back') };
  enter(draft, isHalf ? 'PuttingBack' : 'Starting');
  return underWay(isHalf ? 'PuttingBack' : 'StartingApp', told);
}

async function mend(fill: Fill, claim: PersistentVolumeClaim | undefined): Promise<Standing> {
  const { draft } = fill;
  const job = directJobOf(draft);
  if (job) retireJob(draft, job);
  const outcome = await putBack(fill, claim);
  if (typeof outcome !== 'string') return outcome;
  const { verdict } = stateOf(draft);
  update(draft, { verdict: verdict && { ...verdict, message: `${verdict.message} ${outcome}` } });
  draft.removeCondition(VOLUME_WHOLE);
  enter(draft, 'Starting');
  return underWay('StartingApp', outcome);
}

async function finish({ draft }: Fill, claim: PersistentVolumeClaim | undefined): Promise<void> {
  const { verdict, apps } = stateOf(draft);
  if (!verdict) throw new Error('status.pass.rollback does not say how the rollback ended.');
  if (
    claim?.metadata.annotations?.[UNFINISHED] === draft.object.metadata.name &&
    draft.status.rollback?.safetySnapshotID
  )
    draft.patch(claim, { metadata: { annotations: { [UNFINISHED]: null } } });
  await START_APPS.pay(draft);
  const names = apps.map(({ kind, name, replicas }) => `${kind} ${name} (${replicas})`).join(', ');
  const message = names ? `${verdict.message} Scaled up again: ${names}.` : verdict.message;
  draft.status.rollback = { ...draft.status.rollback, stage: 'Done' };
  conclude(
    draft,
    verdict.succeeded
      ? { ...ready(verdict.reason, message), phase: 'Completed' }
      : { ...stalled(verdict.reason, message, { event: undefined }), phase: 'Failed' },
  );
}
