// Filling one claim: restore into a prime claim, then hand the prime's volume over. Each round decides afresh from
// the objects that it sees.

import type { Failure, RestoreClaim } from '@kopiur/shared/api';
import { readReason } from '@kopiur/shared/api/reason';
import { followConsumer } from '../../jobs/gate/colocation.ts';
import { type EndedJob, follow } from '../../jobs/run/follow.ts';
import { freeFromLostPods } from '../../jobs/run/release-claims.ts';
import { claimsOfJob, hasFinished } from '../../kube/jobs.ts';
import { isBlock, type Job, type PersistentVolume, type PersistentVolumeClaim } from '../../kube/objects.ts';
import { bypassedPopulator, isInService, unfilledAdvice } from '../../model/claims/unfilled.ts';
import { ready, stalled, waiting } from '../../pass/conditions.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { bindingOf, deleteClaim, discardUnlessKept } from '../../volumes/binding.ts';
import { avoidStrangers } from '../../volumes/strangers.ts';
import { isKnownFinal, tracesOf, tryAgain } from './again.ts';
import { askAhead, choose, resolutionOf } from './choose.ts';
import {
  awaitsConsumer,
  buildPrime,
  endHandover,
  HIJACKED,
  HIJACKED_REASON,
  handedVolume,
  handOver,
  isAwaitingVolume,
  isBound,
  markHijacked,
  POPULATE,
  populateJobName,
  primeName,
} from './claims.ts';
import { type Fill, memoOf, type Standing, setMemo } from './fill.ts';
import { passGate } from './gate.ts';
import { followProgress, launchRun, prepareRun, recordRun, restoreJob } from './run.ts';
import { BLANK } from './target.ts';

export interface ClaimFill extends Fill {
  record: RestoreClaim;
  claim: PersistentVolumeClaim;
  prime: PersistentVolumeClaim | undefined;
  /** Progress belongs to the Restore as a whole, so it is shown only for an only claim. */
  alone: boolean;
}

/** What a round decided for one claim. `afterwards` must be written only after the decision is in status. */
export interface Move {
  standing: Standing;
  phase: NonNullable<RestoreClaim['phase']>;
  afterwards?: () => void | Promise<void>;
}

export async function advanceClaim(fill: ClaimFill): Promise<Move> {
  const { draft, claim, key } = fill;
  const volume = await handedVolume(draft.round, key);
  if (volume) return followHandover(fill, volume);
  if (!isBound(claim)) return populate(fill);
  const job = jobOf(fill);
  if (job && !hasFinished(job)) return hijacked(fill);
  return (await needsNoRestore(fill)) ? alreadyBound(fill) : boundUnfilled(fill);
}

async function needsNoRestore({ draft: { round }, record: { phase }, claim }: ClaimFill): Promise<boolean> {
  if (phase === 'Populated' || phase === 'AlreadyBound' || isInService(round, claim)) return true;
  // A record without a phase is new. One with a phase has seen the claim wait.
  return phase === undefined && !(await bypassedPopulator(round, claim));
}

/** The claim got a volume from elsewhere. That is as good as ours only if there was nothing to restore. */
async function boundUnfilled(fill: ClaimFill): Promise<Move> {
  const { record, claimName } = fill;
  if (!memoOf(fill)) setMemo(fill, {});
  if (!resolutionOf(record.resolved)) {
    await discardUnusedPrime(fill);
    const standing = await decide(fill);
    if (!resolutionOf(record.resolved)) return pending(standing);
  }
  if (!isEmpty(fill)) return hijacked(fill);
  const message = `There was no snapshot, so claim ${claimName} starts empty. It was bound without this Restore, so after a loss it would not be refilled. If its provisioner ignores dataSourceRef, give the claim a spec.selector.`;
  return {
    phase: 'Populated',
    standing: ready('NoSnapshotContinue', message, { event: 'Warning' }),
    afterwards: () => cleanUp(fill),
  };
}

function jobOf({ draft, key }: ClaimFill): Job | undefined {
  const job = draft.round.view.job(populateJobName(draft.round, draft.object, key).name, draft.namespace);
  return job && isOwnedBy(job, draft.object) ? job : undefined;
}

async function cleanUp(fill: ClaimFill): Promise<void> {
  const { draft, prime } = fill;
  const job = jobOf(fill);
  if (job) draft.delete(job);
  if (prime && !prime.metadata.annotations?.[HIJACKED]) await discardUnlessKept(draft, prime);
  setMemo(fill, undefined);
}

async function followHandover(fill: ClaimFill, volume: PersistentVolume): Promise<Move> {
  const { draft, claim, claimName, prime } = fill;
  const boundTo = claim.spec?.volumeName;
  if (boundTo && boundTo !== volume.metadata.name) {
    endHandover(draft, volume, 'Retain');
    if (prime) draft.delete(prime);
    return boundElsewhere(fill, `The restored data is kept in PersistentVolume ${volume.metadata.name}. `);
  }
  if (!boundTo || claim.status?.phase !== 'Bound') {
    if (prime) draft.delete(prime);
    return rebinding(fill);
  }
  // Success is recorded while the annotation is still there, or a crash would turn it into "already bound".
  const afterwards = (): Promise<void> => {
    endHandover(draft, volume, 'original');
    return cleanUp(fill);
  };
  if (!resolutionOf(fill.record.resolved)) {
    const message = `Claim ${claimName} is bound to the volume that an earlier Restore of this name provided.`;
    return { phase: 'AlreadyBound', standing: ready('TargetAlreadyBound', message), afterwards };
  }
  const standing = isEmpty(fill)
    ? ready('NoSnapshotContinue', `There was no snapshot, so claim ${claimName} starts empty.`)
    : ready('RestoreSucceeded', `Claim ${claimName} is bound to the restored volume.`);
  return { phase: 'Populated', standing, afterwards };
}

function isEmpty({ record }: ClaimFill): boolean {
  return resolutionOf(record.resolved) === 'NoSnapshot';
}

function rebinding(fill: ClaimFill): Move {
  fill.draft.lingerFor(fill.draft.status.timing?.endTime ?? fill.record.resolved?.pinnedAt);
  const reason = isEmpty(fill) ? 'NoSnapshotContinue' : 'PopulatingPrimePvc';
  return {
    phase: 'Rebinding',
    standing: waiting(reason, `Waiting for claim ${fill.claimName} to bind to its volume.`),
  };
}

function hijacked(fill: ClaimFill): Move {
  const { draft, prime, record } = fill;
  const written = prime && (record.job !== undefined || jobOf(fill) !== undefined);
  if (written) markHijacked(draft, prime);
  return boundElsewhere(fill, written ? `What was restored is in claim ${prime.metadata.name}. ` : '');
}

function boundElsewhere(fill: ClaimFill, kept: string): Move {
  const { draft, claim, claimName } = fill;
  const message = `Claim ${claimName} was bound to a volume that this Restore did not fill, so it does not hold the backup, and is not backed up. ${kept}${unfilledAdvice(claim)}`;
  const job = jobOf(fill);
  return { phase: 'Failed', standing: stalled(HIJACKED_REASON, message), afterwards: () => job && draft.delete(job) };
}

/** Most often the Restore was applied again under a running app. The volume is not touched, and nothing is chosen. */
function alreadyBound(fill: ClaimFill): Move {
  const { draft, record, prime, claimName } = fill;
  const afterwards = (): Promise<void> => cleanUp(fill);
  if (record.phase === 'Populated' || record.phase === 'AlreadyBound') {
    return {
      phase: record.phase,
      standing: ready(readReason(record.reason ?? 'RestoreSucceeded'), record.message ?? ''),
      afterwards,
    };
  }
  record.resolved = undefined;
  if (prime && !prime.metadata.deletionTimestamp && !prime.metadata.annotations?.[HIJACKED])
    draft.event(
      'Warning',
      'OrphanedPrimePvcReaped',
      `Claim ${prime.metadata.name} is no longer needed, and is deleted.`,
    );
  return {
    phase: 'AlreadyBound',
    standing: ready('TargetAlreadyBound', `Claim ${claimName} was already bound, so nothing was restored.`),
    afterwards,
  };
}

function pending(standing: Standing): Move {
  return { phase: standing.phase === 'Failed' ? 'Failed' : 'Pending', standing };
}

async function populate(fill: ClaimFill): Promise<Move> {
  const { draft, record, claim, key } = fill;
  if (!memoOf(fill)) setMemo(fill, {});
  const binding = isThere(fill.prime) ? await bindingOf(draft.round, fill.prime, 'listed') : undefined;
  if (fill.prime && binding?.state === 'foreign') return giveBack(fill, fill.prime, binding.volume);
  if (!resolutionOf(record.resolved)) return decideAndProvision(fill);
  if (fill.prime?.metadata.deletionTimestamp) return replacePrime(fill);
  const volume = binding?.state === 'own' && fill.prime?.status?.phase === 'Bound' ? binding.volume : undefined;
  if (isEmpty(fill)) return offerVolume(fill, volume);

  const ref = restoreJob(draft, populateJobName(draft.round, draft.object, key));
  const { name } = ref;
  const awaitingVolume = await isAwaitingVolume(draft.round, draft.object, fill.prime);
  const run = await follow(draft, { ...ref, awaitingVolume });
  const populating: Move = {
    phase: 'Populating',
    standing: waiting('PopulatingPrimePvc', `Job ${name} is restoring the volume of claim ${claim.metadata.name}.`),
  };
  switch (run.stage) {
    case 'absent':
      return (await launch(fill, name, volume)) ?? populating;
    case 'busy':
      return pending(waiting('WaitingForJobName', run.why));
    case 'running':
      if (fill.alone) await followProgress(draft, run.job);
      return fill.prime && !volume ? awaitPrime(fill) : populating;
    case 'ended': {
      if (run.failure && !isKnownFinal(run.failure)) return startOver(fill, run, run.failure);
      const failed = recordRun(fill, run);
      if (failed) return { phase: 'Failed', standing: failed };
      // A Job vouches only for the prime that it wrote to, and that one is older than the Job.
      const wroteToPrime =
        fill.prime && (fill.prime.metadata.creationTimestamp ?? '') <= (run.job.metadata.creationTimestamp ?? '');
      return wroteToPrime ? offerVolume(fill, volume) : replacePrime(fill);
    }
  }
}

function isThere(prime: PersistentVolumeClaim | undefined): prime is PersistentVolumeClaim {
  return prime !== undefined && !prime.metadata.deletionTimestamp;
}

/** The prime is needed whether a snapshot is found or not, so its volume is made while the first listing is. */
async function decideAndProvision(fill: ClaimFill): Promise<Move> {
  const { draft, claim, prime } = fill;
  const standing = await decide(fill);
  if (standing.phase === 'Failed') await discardUnusedPrime(fill);
  else if (!prime && memoOf(fill)?.asking?.attempt === 0) {
    const wanted = await avoidStrangers(draft.round, buildPrime(draft.object, claim));
    if (!isOutcome(wanted)) return { ...pending(standing), afterwards: () => draft.createIfAccepted(wanted) };
  }
  return pending(standing);
}

/** Call it only while nothing is chosen. */
async function discardUnusedPrime(fill: ClaimFill): Promise<void> {
  const { draft, record, prime } = fill;
  const isUnused = isThere(prime) && !prime.metadata.annotations?.[HIJACKED] && !record.job && !jobOf(fill);
  if (isUnused) await discardUnlessKept(draft, prime);
}

/** The choice waits for the claim's pod where binding does, so that it is the newest snapshot of that moment. */
async function decide(fill: ClaimFill): Promise<Standing> {
  const { draft, claim, claimName } = fill;
  const origin = (await requireValidSpec(draft)) ?? (await passGate(fill));
  const awaitsPod = !isBound(claim) && (await awaitsConsumer(draft.round, claim));
  if (isOutcome(origin)) {
    if (!awaitsPod) await askAhead(fill, origin);
    return origin;
  }
  if (awaitsPod) {
    draft.lingerFor(
      draft.round.now - Date.parse(claim.metadata.creationTimestamp ?? '') < 20_000 ? draft.round.now : 0,
    );
    return waiting(
      'AwaitingPodSchedule',
      `Claim ${claimName} binds late, so it is restored once a pod that mounts it is scheduled.`,
    );
  }
  return (
    (await choose(fill, origin)) ?? { ...waiting('SourceResolved', 'The snapshot is chosen.'), phase: 'Resolving' }
  );
}

/** A prime is not yet the user's claim, so it can always be filled again. One that may hold half a restore is replaced. */
async function startOver(fill: ClaimFill, run: EndedJob<'restore'>, failure: Failure): Promise<Move> {
  const { draft, prime } = fill;
  const isJudged = memoOf(fill)?.outage?.job === run.job.metadata.uid;
  // Before the Job goes, which is all that tells of the half.
  if (prime && !isJudged && !(await tracesOf(draft.round.view, run)).noneWrote) await discardUnlessKept(draft, prime);
  return pending(tryAgain(fill, run, failure));
}

/** The prime was deleted. Its Job goes too, and both are made again. */
async function replacePrime(fill: ClaimFill): Promise<Move> {
  const job = jobOf(fill);
  if (job) fill.draft.delete(job);
  if (fill.prime?.metadata.deletionTimestamp) await freeFromLostPods(fill.draft, fill.prime, POPULATE);
  fill.draft.lingerFor(fill.prime?.metadata.deletionTimestamp);
  return pending(
    waiting('PopulatingPrimePvc', `Claim ${primeName(fill.key)} was deleted, so the restore starts over.`),
  );
}

/** A volume came free just as the prime was made. The prime goes without it, and is made again. */
async function giveBack(fill: ClaimFill, prime: PersistentVolumeClaim, volume: PersistentVolume): Promise<Move> {
  const job = jobOf(fill);
  if (job) fill.draft.delete(job);
  await deleteClaim(fill.draft, prime);
  const message = `Claim ${prime.metadata.name} was bound to PersistentVolume ${volume.metadata.name}, which may hold other data. That volume is given back, and the restore starts over.`;
  return pending(waiting('AvailableVolumeInTheWay', message, { event: 'Warning' }));
}

/** The Job starts only once the prime's volume is known to be its own. Returns nothing if it has started. */
async function launch(
  fill: ClaimFill,
  jobName: string,
  volume: PersistentVolume | undefined,
): Promise<Move | undefined> {
  const { draft, record, claim, key } = fill;
  const origin = (await requireValidSpec(draft)) ?? (await passGate(fill));
  const prepared = isOutcome(origin) ? origin : await prepareRun(fill, origin.repository, BLANK, isBlock(claim));
  if (isOutcome(prepared)) return pending(prepared);
  const claimName = primeName(key);
  const rival = draft.round.view
    .jobs()
    .find(
      (job) => job.metadata.namespace === draft.namespace && !hasFinished(job) && claimsOfJob(job).includes(claimName),
    );
  if (rival) {
    draft.lingerFor(rival.metadata.creationTimestamp);
    return pending(
      waiting('PopulatingPrimePvc', `Waiting for Job ${rival.metadata.name}, which writes to the same volume.`),
    );
  }
  if (!volume) return awaitPrime(fill);
  record.pvcPrime = claimName;
  record.job = jobName;
  await launchRun(fill, prepared, {
    jobName,
    op: POPULATE,
    claimName,
    placement: await followConsumer(draft.round, prepared.clearance.mover, claim),
  });
  return undefined;
}

/** Makes the prime if there is none. */
async function awaitPrime(fill: ClaimFill): Promise<Move> {
  const { draft, record, claim, prime, key } = fill;
  if (!prime) {
    const wanted = await avoidStrangers(draft.round, buildPrime(draft.object, claim));
    if (isOutcome(wanted)) return pending(wanted);
    record.pvcPrime = primeName(key);
    draft.create(wanted);
  }
  draft.lingerFor(prime?.metadata.creationTimestamp);
  const reason = isEmpty(fill) ? 'NoSnapshotContinue' : 'PopulatingPrimePvc';
  return { phase: 'Populating', standing: waiting(reason, `Waiting for claim ${primeName(key)} to get a volume.`) };
}

async function offerVolume(fill: ClaimFill, volume: PersistentVolume | undefined): Promise<Move> {
  if (!volume) return awaitPrime(fill);
  handOver(fill.draft, volume, fill.claim);
  return rebinding(fill);
}
