// The last part of deleting a Snapshot: carry out the decision, then let the object go.

import { believable } from '@kopiur/shared/future';
import type { DeleteOutcome } from '@kopiur/shared/mover/delete';
import { finalizers, labels } from '@kopiur/shared/names';
import { clearBatch } from '../../jobs/gate/clear.ts';
import { couldOpen, homeNamespace } from '../../jobs/gate/tenancy.ts';
import { peekAtBatch } from '../../jobs/run/batch.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import { retryTime } from '../../jobs/run/retry.ts';
import type { AnyRepository, Job, Snapshot } from '../../kube/objects.ts';
import { scanOverlooks } from '../../model/catalog/scan.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { requestScan } from '../requests/scan.ts';
import { thresholdOf } from './breaker.ts';
import type { Decision } from './decide.ts';
import { ESCAPE, obstacleTo } from './obstacles.ts';
import { markCopies } from './originals.ts';
import { type Deletion, deletions, isTerminating, owners } from './pending.ts';
import { batchWith, erasure } from './progress.ts';

type SnapshotDraft = Draft<Snapshot>;

/** Call it once the Snapshot's app is thawed, its mover has stopped and its stage is gone. */
export async function finalizeSnapshot(draft: SnapshotDraft): Promise<void> {
  const deletion = (await deletions(draft.round)).get(draft.object.metadata.uid);
  if (!deletion) return;
  if (!deletion.decision) throw deletion.error;
  const hold = await carryOut(draft, deletion, deletion.decision);
  if (!hold) {
    draft.removeFinalizer(draft.object, finalizers.snapshotCleanup);
    return;
  }
  draft.status.phase = 'Deleting';
  draft.conclude(hold);
}

/** Returns what the object still waits for, or nothing once it may go. */
async function carryOut(draft: SnapshotDraft, deletion: Deletion, decision: Decision): Promise<Outcome | undefined> {
  const id = draft.status.snapshot?.kopiaSnapshotID;
  if (id === undefined) return undefined;
  // The run's result was recorded in this very plan. The breaker must count it before anything is erased.
  if (!draft.object.status?.snapshot) return waiting('Deleting', 'The backup finished just before it was deleted.');
  const batch = deletion.repository && batchWith(draft.round, draft.object.metadata.uid, deletion.repository);
  if (batch && decision.outcome === 'erase') return awaitBatch(draft, deletion, batch, id);
  if (batch) {
    const stage = await peekAtBatch(draft.round, batch, 'delete');
    if (stage.stage !== 'ended')
      return waiting('Deleting', `Job ${batch.metadata.name} is being stopped, to keep the data.`);
    if (reportTooLate(draft, stage, id)) return undefined;
  }
  switch (decision.outcome) {
    case 'erase':
      return erase(draft, deletion, id);
    case 'orphan':
      return orphan(draft, id, ORPHANED[decision.because]);
    case 'retain':
      if (decision.because === 'policyDeleted') {
        draft.event(
          'Warning',
          'SnapshotRetainedOnPolicyDelete',
          `kopia snapshot ${id} is kept, as deletion.onPolicyDelete is Retain.`,
        );
      } else if (decision.because === 'scheduleDeleted') {
        draft.event(
          'Warning',
          'SnapshotRetainedOnScheduleDelete',
          `kopia snapshot ${id} is kept, as onScheduleDelete is Retain.`,
        );
      } else if (decision.because === 'otherWriter') {
        draft.event(
          'Warning',
          'SnapshotRetainedForOtherWriter',
          `kopia snapshot ${id} is kept, as another installation made it.`,
        );
      } else if (decision.because === 'reprieved' && !releasesOnly(draft)) {
        return giveBack(draft, deletion, `kopia snapshot ${id} stays. The retention that pruned it no longer would.`);
      }
      return undefined;
  }
}

/** Under such a default, retention is meant to let the object go and leave the data. */
function releasesOnly({ round, object, namespace }: SnapshotDraft): boolean {
  const policy = round.view.find('SnapshotPolicy', object.metadata.labels?.[labels.config] ?? '', namespace);
  return (policy?.spec.defaultDeletionPolicy ?? 'Delete') !== 'Delete';
}

/** An object cannot be undeleted. The scan brings the backup back as a new one, and corrects the other records. */
function giveBack(draft: SnapshotDraft, { repository }: Deletion, why: string): undefined {
  draft.event('Warning', 'PruneHeld', why);
  if (!repository) return;
  draft.eventOn(repository, 'Warning', 'PruneHeld', why);
  requestScan(draft, repository);
}

function outcomeFor({ object }: SnapshotDraft, { result }: EndedJob<'delete'>): DeleteOutcome | undefined {
  return result?.members.find(({ key }) => key === object.metadata.uid);
}

/** The data was to be kept after all, but its batch had begun. Returns whether it is, or may be, gone. */
function reportTooLate(draft: SnapshotDraft, stage: EndedJob<'delete'>, id: string): boolean {
  const outcome = outcomeFor(draft, stage)?.outcome;
  if (outcome === 'kept' || outcome === 'refused' || outcome === 'held') return false;
  const job = stage.job.metadata.name;
  if (outcome)
    draft.event(
      'Warning',
      'SnapshotErased',
      `kopia snapshot ${id} is erased: Job ${job} could not be stopped in time.`,
    );
  else {
    const message = `Job ${job} ended without saying whether it erased kopia snapshot ${id}. If it did not, the next catalog scan finds it.`;
    draft.event('Warning', 'SnapshotMayBeErased', message);
  }
  return true;
}

const ORPHANED = {
  skipAnnotation: 'cleanup was skipped by annotation',
  namespaceDeleted: 'the namespace was deleted',
  deletionPolicy: 'its deletionPolicy is Orphan',
};

function orphan(draft: SnapshotDraft, id: string, because: string): undefined {
  draft.event(
    'Warning',
    'SnapshotOrphaned',
    `kopia snapshot ${id} stays in the repository without an object, because ${because}.`,
  );
}

async function erase(draft: SnapshotDraft, deletion: Deletion, id: string): Promise<Outcome | undefined> {
  const { round } = draft;
  const { repository } = deletion;
  if (!repository) {
    return stalled(
      'MissingDependency',
      `The repository object of this Snapshot is gone, so it cannot be erased. Apply it again. ${ESCAPE}`,
    );
  }
  if (deletion.namespaceTerminating && !(await outlivesNamespace(round, repository, draft.namespace))) {
    return orphan(draft, id, 'the credentials to erase it went with the namespace');
  }
  const heir = owners(round)
    .get(id)
    ?.find((other) => repositoryOfSnapshot(round, other)?.status?.uniqueId === repository.status?.uniqueId);
  if (heir) {
    draft.event('Normal', 'SnapshotStillOwned', `kopia snapshot ${id} is kept, because another Snapshot owns it too.`);
    return undefined;
  }
  const noted = draft.recall(erasure);
  const progress = { ...noted, since: believable(noted?.since, round.now) ?? round.now };
  const obstacle = await obstacleTo(round, deletion, repository);
  const hold = obstacle?.reason === 'MassDeletionBreaker' ? obstacle.message : undefined;
  draft.remember(erasure, { ...progress, heldAt: hold ? thresholdOf(repository) : undefined });
  reportHold(draft, hold);
  if (obstacle) return obstacle;
  if (progress.failed) return failedOutcome(progress.failed.message);
  const home = await clearBatch(round, repository, 'write');
  return isOutcome(home) ? home : waiting('Deleting', 'The kopia snapshot is erased with the next batch.');
}

/** A namespace that is being deleted takes no Jobs and loses its Secrets. Waiting for either would hold it for ever. */
async function outlivesNamespace(round: Round, repository: AnyRepository, namespace: string): Promise<boolean> {
  return !(await isTerminating(round, homeNamespace(round, repository))) && couldOpen(round, repository, namespace);
}

function reportHold(draft: SnapshotDraft, hold: string | undefined): void {
  const wasHeld = draft.condition('DeletionHeld')?.status === 'True';
  if (hold && !wasHeld) draft.event('Warning', 'SnapshotDeletionHeld', hold);
  if (hold) draft.setCondition('DeletionHeld', true, 'MassDeletionBreaker', hold);
  else if (wasHeld) draft.setCondition('DeletionHeld', false, 'Acknowledged', 'The deletion is no longer held.');
}

async function awaitBatch(
  draft: SnapshotDraft,
  deletion: Deletion,
  job: Job,
  id: string,
): Promise<Outcome | undefined> {
  const { round } = draft;
  const stage = await peekAtBatch(round, job, 'delete');
  reportHold(draft, undefined);
  if (stage.stage !== 'ended') return waiting('Deleting', `Job ${job.metadata.name} is erasing the kopia snapshot.`);
  const mine = outcomeFor(draft, stage);
  if (mine?.outcome === 'held') return giveBack(draft, deletion, `kopia snapshot ${id} stays. ${mine.message}`);
  if (mine?.outcome === 'deleted' && deletion.repository) markCopies(draft, draft.object, deletion.repository);
  if (mine && mine.outcome !== 'refused') return awaitScan(deletion, id);

  const { since, failed } = draft.recall(erasure) ?? { since: round.now };
  const jobUid = job.metadata.uid;
  if (failed?.jobUid === jobUid) return failedOutcome(failed.message);
  const message = mine?.message ?? stage.failure?.message ?? `Job ${job.metadata.name} left no result.`;
  const count = (failed?.count ?? 0) + 1;
  const retryAt = retryTime('erase', round.now, count);
  draft.remember(erasure, { since, failed: { jobUid, count, retryAt, message } });
  return failedOutcome(message);
}

function awaitScan({ repository }: Deletion, id: string): Outcome | undefined {
  if (!repository || !scanOverlooks(repository, id)) return undefined;
  return waiting('Deleting', 'The kopia snapshot is erased. A scan of the repository has yet to take note of that.');
}

function failedOutcome(cause: string): Outcome {
  return waiting('SnapshotDeleteFailed', `The kopia snapshot was not erased, and is tried again: ${cause} ${ESCAPE}`, {
    event: 'Warning',
  });
}
