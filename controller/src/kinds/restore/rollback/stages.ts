// The way forward while the app is stopped. Each stage returns a hold, or how the rollback ends.

import { TARGET_EMPTY, TARGET_HOLDS_DATA, TARGET_OWNED_BY } from '@kopiur/shared/mover/restore';
import { isUnfinished } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import { unlessOwing } from '../../../flows/undo/debt.ts';
import { failed } from '../../../flows/undo/ending.ts';
import { type EndedJob, follow, type JobRef } from '../../../jobs/run/follow.ts';
import { nameJob } from '../../../jobs/run/names.ts';
import { addressOf } from '../../../kube/api.ts';
import { hasFinished } from '../../../kube/jobs.ts';
import type { PersistentVolumeClaim } from '../../../kube/objects.ts';
import { UNFINISHED } from '../../../model/claims/unfilled.ts';
import { conditionOf, type Outcome, waiting } from '../../../pass/conditions.ts';
import { FAULT } from '../../../pass/planner.ts';
import { timestamp } from '../../../pass/round.ts';
import { tracesOf } from '../again.ts';
import { advance } from '../direct.ts';
import { type Fill, isFinal, type RestoreDraft, type Standing } from '../fill.ts';
import { directJobOf, restoreJob } from '../run.ts';
import { lastLook } from '../target.ts';
import { podsOnClaim, START_APPS } from './apps.ts';
import { safetyFailed } from './prepare.ts';
import { safetyOf } from './safety.ts';
import { enter, patienceOf, stateOf, underWay, update } from './state.ts';

/** The chart's admission policy refuses this annotation on a claim exactly when it refuses the claim's pods. */
const FENCE_PROBE = `${GROUP}/fence-probe`;
const FENCE_PATIENCE_MS = 60_000;

export async function stop({ draft, claimName }: Fill, claim: PersistentVolumeClaim): Promise<Standing> {
  if (!stateOf(draft).fenced) {
    const probe = { metadata: { annotations: { [FENCE_PROBE]: draft.object.metadata.uid } } };
    const refusal = await draft.round.view.refusalOf(addressOf(claim), probe);
    if (!refusal?.includes('is being rolled back')) {
      const message = `The API server does not keep new pods off claim ${claimName} yet. The chart's ValidatingAdmissionPolicy does that.`;
      return briefly(draft, waiting('FenceNotEnforced', message), FENCE_PATIENCE_MS);
    }
    // This round may have listed the pods before the fence held.
    update(draft, { fenced: true, since: draft.round.now });
    return underWay('StoppingApp', `The workloads that mount claim ${claimName} are scaled to zero.`);
  }
  const [pod] = await podsOnClaim(draft, claimName);
  if (pod) {
    const hold = briefly(draft, waiting('StoppingApp', `Pod ${pod.metadata.name} has not stopped yet.`));
    return isFinal(hold.phase) ? { ...hold, reason: 'CannotStopApp' } : hold;
  }
  enter(draft, 'Saving');
  return underWay('TakingSafetyBackup', 'The app is stopped.');
}

export async function save({ draft, claimName }: Fill): Promise<Standing> {
  const safety = await safetyOf(draft);
  if (!safety || safety.metadata.deletionTimestamp) return safetyFailed(safety);
  const { phase, snapshot, staged, resolved } = safety.status ?? {};
  if (isUnfinished(safety)) {
    const message = `Snapshot ${safety.metadata.name} is saving claim ${claimName}.`;
    // A stage and a Job have time limits of their own.
    if (phase === 'Running' || staged) return underWay('TakingSafetyBackup', message);
    return briefly(draft, waiting('TakingSafetyBackup', `${message} ${conditionOf(safety, 'Ready')?.message}`));
  }
  if (phase !== 'Succeeded' || !snapshot) return safetyFailed(safety);
  draft.status.rollback = { ...draft.status.rollback, safetySnapshotID: snapshot.kopiaSnapshotID };
  const { repository, credentialProjection } = resolved ?? {};
  update(draft, { saved: { identity: snapshot.identity, repository, projected: credentialProjection?.enabled } });
  const { user } = stateOf(draft);
  if (user) draft.remember(lastLook, { empty: false, at: draft.round.now, owner: user });
  enter(draft, 'Writing');
  return underWay('TakingSafetyBackup', `Snapshot ${safety.metadata.name} holds claim ${claimName} as it was.`);
}

/** An ordinary direct restore. Around it, this keeps track of whether a byte may have been written. */
export async function write(fill: Fill, claim: PersistentVolumeClaim): Promise<Standing> {
  const { draft, claimName } = fill;
  if (markHalf(draft, claim)) return underWay('SourceResolved', `Claim ${claimName} is about to be written to.`);
  const job = directJobOf(draft);
  const { volume } = stateOf(draft);
  const mayLaunch = !job && volume === 'untouched';
  if (mayLaunch) update(draft, { volume: 'unknown' });
  else if (volume === 'unknown' && (!job || hasFinished(job))) {
    const run = job && (await follow(draft, jobRefOf(draft)));
    update(draft, { volume: run?.stage === 'ended' && (await wroteNothing(draft, run)) ? 'untouched' : 'written' });
  }
  const standing = await advance(fill);
  if (mayLaunch && standing.reason !== 'MoverJobCreated') update(draft, { volume: 'untouched' });
  return standing.phase === 'Restoring' || isFinal(standing.phase) ? standing : briefly(draft, standing);
}

/** A Job that is missing may have run and been deleted. Only a fault shows that it was refused, say by a quota. */
export function mayHaveWritten(draft: RestoreDraft): boolean {
  const { volume } = stateOf(draft);
  const wasRefused = draft.condition(FAULT) && !directJobOf(draft) && !draft.status.timing?.startTime;
  return volume === 'written' || (volume === 'unknown' && !wasRefused);
}

/** Returns true if it wrote. The mark holds backups, and outlasts the Restore. */
export function markHalf(draft: RestoreDraft, claim: PersistentVolumeClaim): boolean {
  if (claim.metadata.annotations?.[UNFINISHED] !== undefined) return false;
  draft.annotate(claim, UNFINISHED, draft.object.metadata.name);
  return true;
}

/** Of the rollback, or of the Restore that puts its safety backup back. */
export function jobRefOf(draft: RestoreDraft, restoreName = draft.object.metadata.name): JobRef<'restore'> {
  return restoreJob(draft, nameJob(draft.round.view, restoreName, draft.namespace));
}

async function wroteNothing({ round }: RestoreDraft, run: EndedJob<'restore'>): Promise<boolean> {
  if (!run.failure) return false;
  const onlyLooked = [TARGET_EMPTY, TARGET_HOLDS_DATA, TARGET_OWNED_BY].some((op) => run.failure?.op?.startsWith(op));
  if ((onlyLooked || run.cause === 'MoverPodWedged') && run.attempts === 1) return true;
  return (await tracesOf(round.view, run)).noneWrote;
}

/** A pod on the claim after the app has stopped: the fence has failed, and the volume may change under the mover. */
export async function endOnIntruder({ draft, claimName }: Fill): Promise<Standing | undefined> {
  const [pod] = await podsOnClaim(draft, claimName);
  return pod && failed('AppStartedMidway', `Pod ${pod.metadata.name} got claim ${claimName} in spite of the fence.`);
}

function briefly(draft: RestoreDraft, hold: Outcome, ms?: number): Standing {
  const grace = { since: timestamp(stateOf(draft).since), ms: patienceOf(draft, ms) };
  return { phase: 'Restoring', ...unlessOwing(draft, START_APPS, hold, grace) };
}
