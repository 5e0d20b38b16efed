// Filling one claim: restore into a prime claim, then hand the prime's volume over. Each round decides afresh from
// the objects that it sees.
import type { RestoreClaim } from '@kopiur/shared/api';
import { followConsumer } from '../jobs/colocation.ts';
import { observeJob } from '../jobs/observe.ts';
import { claimsOfJob, hasFinished } from '../jobs/state.ts';
import type { Job, PersistentVolume, PersistentVolumeClaim } from '../kube/objects.ts';
import { ready, stalled, waiting } from '../pass/conditions.ts';
import { isOwnedBy } from '../pass/plan.ts';
import { isOutcome, requireValidSpec } from '../pass/steps.ts';
import { choose, resolutionOf } from './choose.ts';
import {
  awaitsConsumer,
  buildPrime,
  endHandover,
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
import { followProgress, launchRun, outlastOutage, prepareRun, recordRun } from './run.ts';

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
  afterwards?: () => void;
}

export async function advanceClaim(fill: ClaimFill): Promise<Move> {
  const { draft, claim, key } = fill;
  const volume = await handedVolume(draft.round, key);
  if (volume) return followHandover(fill, volume);
  if (!isBound(claim)) return populate(fill);
  const job = jobOf(fill);
  return job && !hasFinished(job) ? hijacked(fill, job) : alreadyBound(fill);
}

function jobOf({ draft, key }: ClaimFill): Job | undefined {
  const job = draft.round.view.job(populateJobName(draft.object, key), draft.namespace);
  return job && isOwnedBy(job, draft.object) ? job : undefined;
}

function cleanUp(fill: ClaimFill): void {
  for (const leftover of [jobOf(fill), fill.prime]) if (leftover) fill.draft.delete(leftover);
  setMemo(fill, undefined);
}

function followHandover(fill: ClaimFill, volume: PersistentVolume): Move {
  const { draft, claim, claimName, prime } = fill;
  const boundTo = claim.spec?.volumeName;
  if (boundTo && boundTo !== volume.metadata.name) {
    const message = `Claim ${claimName} was bound to another volume. The restored data is kept in PersistentVolume ${volume.metadata.name}.`;
    const afterwards = (): void => {
      endHandover(draft, volume, 'Retain');
      cleanUp(fill);
    };
    return { phase: 'AlreadyBound', standing: ready('TargetAlreadyBound', message, { event: 'Warning' }), afterwards };
  }
  if (!boundTo || claim.status?.phase !== 'Bound') {
    if (prime) draft.delete(prime);
    return rebinding(fill);
  }
  // Success is recorded while the annotation is still there, or a crash would turn it into "already bound".
  const afterwards = (): void => {
    endHandover(draft, volume, 'original');
    cleanUp(fill);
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

function hijacked(fill: ClaimFill, job: Job): Move {
  const { draft, prime, claimName } = fill;
  markHijacked(draft, prime);
  const message = `Claim ${claimName} was bound to another volume while it was being restored, so it does not hold the backup. What was restored is in claim ${primeName(fill.key)}.`;
  return { phase: 'Failed', standing: stalled(HIJACKED_REASON, message), afterwards: () => draft.delete(job) };
}

/** Most often the Restore was applied again under a running app. The volume is not touched, and nothing is pinned. */
function alreadyBound(fill: ClaimFill): Move {
  const { draft, record, prime, claimName } = fill;
  const afterwards = (): void => cleanUp(fill);
  if (record.phase === 'Populated' || record.phase === 'AlreadyBound') {
    return {
      phase: record.phase,
      standing: ready(record.reason ?? 'RestoreSucceeded', record.message ?? ''),
      afterwards,
    };
  }
  record.resolved = undefined;
  if (prime && !prime.metadata.deletionTimestamp)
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
  if (!resolutionOf(record.resolved)) return pending(await decide(fill));
  if (fill.prime?.metadata.deletionTimestamp) return replacePrime(fill);
  if (isEmpty(fill)) return offerVolume(fill);

  const name = populateJobName(draft.object, key);
  const awaitingVolume = await isAwaitingVolume(draft.round, draft.object, fill.prime);
  const run = await observeJob(draft, {
    op: 'restore',
    name,
    namespace: draft.namespace,
    owner: draft.object,
    awaitingVolume,
  });
  const populating: Move = {
    phase: 'Populating',
    standing: waiting('PopulatingPrimePvc', `Job ${name} is restoring the volume of claim ${claim.metadata.name}.`),
  };
  switch (run.stage) {
    case 'absent': {
      const hold = await launch(fill, name);
      return hold ? pending(hold) : populating;
    }
    case 'busy':
      return pending(waiting('WaitingForJobName', run.why));
    case 'running':
      if (fill.alone) await followProgress(draft, run.job);
      return fill.prime && !isBound(fill.prime) ? awaitingPrime(fill) : populating;
    case 'ended': {
      const outage = outlastOutage(fill, run);
      if (outage) return pending(outage);
      const failed = recordRun(fill, run);
      if (failed) return { phase: 'Failed', standing: failed };
      // A Job vouches only for the prime that it wrote to, and that one is older than the Job.
      const wroteToPrime =
        fill.prime && (fill.prime.metadata.creationTimestamp ?? '') <= (run.job.metadata.creationTimestamp ?? '');
      return wroteToPrime ? offerVolume(fill) : replacePrime(fill);
    }
  }
}

/** The choice waits for the claim's pod where binding does, so that it is the newest snapshot of that moment. */
async function decide(fill: ClaimFill): Promise<Standing> {
  const { draft, claim, claimName } = fill;
  const origin = (await requireValidSpec(draft)) ?? (await passGate(fill));
  if (isOutcome(origin)) return origin;
  if (await awaitsConsumer(draft.round, claim)) {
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

/** Someone deleted the prime. Its Job goes too, and both are made again. */
function replacePrime(fill: ClaimFill): Move {
  const job = jobOf(fill);
  if (job) fill.draft.delete(job);
  fill.draft.lingerFor(fill.prime?.metadata.deletionTimestamp);
  return pending(
    waiting('PopulatingPrimePvc', `Claim ${primeName(fill.key)} was deleted, so the restore starts over.`),
  );
}

async function launch(fill: ClaimFill, jobName: string): Promise<Standing | undefined> {
  const { draft, record, claim, key } = fill;
  const origin = (await requireValidSpec(draft)) ?? (await passGate(fill));
  const prepared = isOutcome(origin) ? origin : await prepareRun(fill, origin.repository);
  if (isOutcome(prepared)) return prepared;
  const claimName = primeName(key);
  const rival = draft.round.view
    .jobs()
    .find(
      (job) => job.metadata.namespace === draft.namespace && !hasFinished(job) && claimsOfJob(job).includes(claimName),
    );
  if (rival) {
    draft.lingerFor(rival.metadata.creationTimestamp);
    return waiting('PopulatingPrimePvc', `Waiting for Job ${rival.metadata.name}, which writes to the same volume.`);
  }
  ensurePrime(fill);
  record.job = jobName;
  launchRun(fill, prepared, {
    jobName,
    op: POPULATE,
    claimName,
    placement: await followConsumer(draft.round, prepared.mover, claim),
  });
  return undefined;
}

function ensurePrime({ draft, record, claim, prime, key }: ClaimFill): void {
  record.pvcPrime = primeName(key);
  if (!prime) draft.create(buildPrime(draft.object, claim));
}

function awaitingPrime(fill: ClaimFill): Move {
  const reason = isEmpty(fill) ? 'NoSnapshotContinue' : 'PopulatingPrimePvc';
  return {
    phase: 'Populating',
    standing: waiting(reason, `Waiting for claim ${primeName(fill.key)} to get a volume.`),
  };
}

async function offerVolume(fill: ClaimFill): Promise<Move> {
  const { draft, claim, prime } = fill;
  ensurePrime(fill);
  const volume =
    prime?.status?.phase === 'Bound' && prime.spec?.volumeName
      ? await draft.round.view.get('PersistentVolume', prime.spec.volumeName)
      : undefined;
  if (!prime || !volume || volume.spec?.claimRef?.uid !== prime.metadata.uid) {
    draft.lingerFor(prime?.metadata.creationTimestamp);
    return awaitingPrime(fill);
  }
  handOver(draft, volume, claim);
  return rebinding(fill);
}
