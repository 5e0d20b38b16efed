// What follows every run, whatever ended it: the after-hooks, the final phase, and the removal of what it made.
// None of it needs the policy or the repository, or passes any gate.

import { hasFinalPhase, isUnfinished } from '@kopiur/shared/phase';
import { cutNote } from '../../flows/hooks/cut.ts';
import { hasHooksLeft, leadNote } from '../../flows/hooks/lists.ts';
import { podsNote } from '../../flows/hooks/target.ts';
import { THAW } from '../../flows/hooks/thaw.ts';
import { requestReverify } from '../../flows/requests/reverify.ts';
import { type Conclusion, conclusionNote, type Ending } from '../../flows/undo/ending.ts';
import { cachelessNote } from '../../jobs/gate/cacheless.ts';
import { leaveQueue } from '../../jobs/gate/slots.ts';
import { repeatsNote, retireJob } from '../../jobs/run/follow.ts';
import { survivingPod } from '../../jobs/run/pods.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import { type Draft, recall } from '../../pass/draft.ts';
import { runNote } from './admission.ts';
import { backupJobName, backupJobOf } from './backup-job.ts';
import { concludeRun } from './conclude.ts';
import { removeStage } from './staging/remove.ts';

/** A mover of the Rust operator sets the final phase itself, which leaves a run to close without a conclusion. */
export function isClosing(snapshot: Snapshot): boolean {
  if (!snapshot.status?.pass) return false;
  return (
    recall(snapshot, conclusionNote) !== undefined ||
    (hasFinalPhase(snapshot) && recall(snapshot, runNote) !== undefined)
  );
}

/** Stores how the run ended. `closeRun` takes it from there in the next round. */
export function endRun(draft: Draft<Snapshot>, ending: Ending): void {
  const { phase, reason, message, blocks, doubtsRepository } = ending;
  const deleted = draft.object.metadata.deletionTimestamp !== undefined;
  draft.remember(conclusionNote, { phase, reason, message });
  leaveQueue(draft);
  if (blocks) draft.setCondition(blocks, false, reason, message);
  if (phase === 'Failed' && !deleted) draft.event('Warning', reason, message);
  if (deleted) draft.status.phase = 'Deleting';
  else if (!hasHooksLeft(draft) && !draft.recall(leadNote)) finish(draft, ending);
  if (doubtsRepository) doubtRepository(draft);
}

export async function closeRun(draft: Draft<Snapshot>): Promise<void> {
  const thawing = await THAW.pay(draft);
  const stopping = await stopMover(draft);
  const conclusion = draft.recall(conclusionNote);
  const hold = thawing ?? stopping;
  if (conclusion && isUnfinished(draft.object) && !thawing) finish(draft, conclusion);
  else if (hold && !hasFinalPhase(draft.object)) draft.conclude(hold);
  if (hold) return;
  if (!conclusion) concludeForeignRun(draft);
  await removeStage(draft);
  draft.remember(runNote, undefined);
  draft.remember(repeatsNote, undefined);
  draft.remember(cachelessNote, undefined);
  draft.remember(podsNote, undefined);
  draft.remember(cutNote, undefined);
  draft.remember(conclusionNote, undefined);
}

/** Nothing once no pod of the backup can still read the stage. */
async function stopMover(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  const { round, object, namespace } = draft;
  const job = backupJobOf(round.view, object);
  if (job) retireJob(draft, job);
  const launched = draft.recall(runNote) !== undefined;
  const live = job
    ? !hasFinished(job) && job
    : launched && (await survivingPod(round, backupJobName(round.view, object), namespace));
  if (!live) return undefined;
  draft.lingerFor(object.metadata.deletionTimestamp ?? live.metadata.creationTimestamp);
  return waiting('StoppingMover', `Waiting for the pod of Job ${backupJobName(round.view, object).name} to stop.`);
}

function finish(draft: Draft<Snapshot>, { phase, reason, message }: Conclusion): void {
  draft.status.phase = phase;
  concludeRun(draft, phase === 'Failed' ? stalled(reason, message, { event: undefined }) : ready(reason, message));
}

/** Its mover wrote the phase and the result, and left the conditions to its controller. */
function concludeForeignRun(draft: Draft<Snapshot>): void {
  const { phase, failure } = draft.status;
  if (phase === 'Failed') draft.conclude(stalled('SnapshotFailed', failure?.message ?? 'The backup failed.'));
  else draft.conclude(ready('SnapshotCreated', 'The source is backed up.'));
}

function doubtRepository(draft: Draft<Snapshot>): void {
  const ref = draft.status.resolved?.repository;
  // The conclusion must be stored whatever happens.
  const repository = ref && draft.round.view.readable(ref.kind, ref.name, ref.namespace || draft.namespace);
  if (repository) requestReverify(draft, repository);
}
