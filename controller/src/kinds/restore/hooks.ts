// The hooks of a direct Restore. They begin when all else is ready for the write. From then on the afterRestore hooks
// are a debt, so the outcome is stored first and becomes the phase only once they have run.

import { finalizers } from '@kopiur/shared/names';
import { LISTS, type Progress } from '../../flows/hooks/kinds.ts';
import { abandonBeforeHooks, runHooks, spoilConclusion } from '../../flows/hooks/lists.ts';
import { HOOKS_SUCCEEDED, podsNote } from '../../flows/hooks/target.ts';
import { requireStreamsAllowed } from '../../flows/stream/gate.ts';
import { type Debt, endOnFault, owe, owes, unlessOwing } from '../../flows/undo/debt.ts';
import { conclusionNote, failed, isEnding } from '../../flows/undo/ending.ts';
import { startupMs } from '../../jobs/pod/build.ts';
import { retireJob } from '../../jobs/run/follow.ts';
import { survivingPod } from '../../jobs/run/pods.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { Restore } from '../../kube/objects.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import { FAULT } from '../../pass/planner.ts';
import { conclude, isFinal, memos, type RestoreDraft, type Standing } from './fill.ts';
import { markedNote, markUnfinished } from './half.ts';
import { directJobName, directJobOf } from './run.ts';
import { lastLook } from './target.ts';

const AFTER_RESTORE: Debt<Restore, Progress> = {
  note: LISTS.afterRestore.left,
  finalizer: finalizers.afterRestore,
  givenUp: 'The restore was given up, since its hooks may have stopped the app.',
  pay,
};

export function hasHooksToClose({ metadata, status }: Restore): boolean {
  const notes = status?.pass ?? {};
  const isOpen = AFTER_RESTORE.note.key in notes || conclusionNote.key in notes;
  return isOpen || (metadata.finalizers?.includes(AFTER_RESTORE.finalizer) ?? false);
}

/** Its beforeRestore hooks are still to come, and may be what stops the app. */
export function mayStopApp(draft: RestoreDraft): boolean {
  return !owes(draft, AFTER_RESTORE) && Boolean(draft.object.spec.hooks?.beforeRestore?.length);
}

/** Copies both lists into the status, so that no edit can repeat a before-hook or lose an after-hook. */
export async function beginHooks(draft: RestoreDraft): Promise<Outcome | undefined> {
  const { beforeRestore = [], afterRestore = [] } = draft.object.spec.hooks ?? {};
  if (owes(draft, AFTER_RESTORE) || beforeRestore.length + afterRestore.length === 0) return undefined;
  const refusal = await requireStreamsAllowed(draft, 'spec.hooks can run commands in your pods');
  if (refusal) return refusal;
  owe(draft, AFTER_RESTORE, { hooks: afterRestore, index: 0 });
  draft.remember(LISTS.beforeRestore.left, { hooks: beforeRestore, index: 0 });
  // From here on a fault ends the restore, so an old one must not be mistaken for it.
  draft.removeCondition(FAULT);
  return waiting('RunningHooks', 'The hooks begin.');
}

/** A standing as it applies once the hooks have begun. A hold gets as long as a pod gets to start, or to stop. */
export function unlessHooked(draft: RestoreDraft, standing: Standing): Standing {
  if (!owes(draft, AFTER_RESTORE)) return standing;
  if (isFinal(standing.phase)) return end(draft, standing);
  // While the claim is marked, the next round has yet to find out whether anything was written.
  const isAtWork = standing.phase === 'Restoring' || draft.recall(markedNote) !== undefined;
  if (isAtWork || standing.reason === 'RunningHooks') return standing;
  const grace = { since: draft.status.hooks?.preCompletedAt ?? '', ms: startupMs(draft.object.spec.failurePolicy) };
  const hold = unlessOwing(draft, AFTER_RESTORE, waiting(standing.reason, standing.message), grace);
  return isEnding(hold) ? end(draft, hold) : hold;
}

function end(draft: RestoreDraft, { phase, reason, message }: Outcome & { phase?: string }): Standing {
  draft.remember(conclusionNote, { phase: phase === 'Completed' ? 'Succeeded' : 'Failed', reason, message });
  if (reason === 'PreHookFailed') draft.setCondition(HOOKS_SUCCEEDED, false, reason, message);
  return { ...waiting('RunningHooks', `${message} The afterRestore hooks are next.`), phase: 'Restoring' };
}

/** Pays the debt of a restore that has ended, or must end. Returns false if the restore goes on. */
export async function closeHooks(draft: RestoreDraft): Promise<boolean> {
  if (!hasHooksToClose(draft.object)) return false;
  if (draft.recall(conclusionNote)) await finish(draft);
  else if (!owes(draft, AFTER_RESTORE)) draft.removeFinalizer(draft.object, AFTER_RESTORE.finalizer);
  else {
    const ending = interruption(draft);
    if (!ending) return false;
    if (!(await settleMark(draft))) conclude(draft, end(draft, ending));
  }
  return true;
}

/** A Job that has just ended is still recorded, and one at work is stopped only by a deletion or a new kind of target. */
function interruption(draft: RestoreDraft): Standing | undefined {
  const { metadata, spec } = draft.object;
  const job = directJobOf(draft);
  const isAtWork = job !== undefined && !hasFinished(job);
  if (spec.rollback || !('pvc' in spec.target || 'pvcRef' in spec.target))
    return failed(
      'InvalidSpec',
      'spec.target or spec.rollback was edited after the hooks had begun. Create a new Restore.',
    );
  if (metadata.deletionTimestamp && (!job || isAtWork)) return failed('Cancelled', 'The Restore was deleted.');
  return isAtWork ? undefined : endOnFault(draft, AFTER_RESTORE);
}

/** A claim that cannot be annotated must not keep the hooks from running. */
async function settleMark(draft: RestoreDraft): Promise<boolean> {
  return !draft.condition(FAULT) && markUnfinished(draft);
}

async function finish(draft: RestoreDraft): Promise<void> {
  if (await settleMark(draft)) return;
  const hold = await AFTER_RESTORE.pay(draft);
  const conclusion = draft.recall(conclusionNote);
  if (hold || !conclusion) return hold && conclude(draft, { ...hold, phase: 'Restoring' });
  const { phase, reason, message } = conclusion;
  draft.remember(conclusionNote, undefined);
  draft.remember(podsNote, undefined);
  draft.remember(lastLook, undefined);
  draft.remember(memos, undefined);
  draft.status.phase = phase === 'Failed' ? 'Failed' : 'Completed';
  draft.conclude(phase === 'Failed' ? stalled(reason, message) : ready(reason, message));
}

async function pay(draft: RestoreDraft): Promise<Outcome | undefined> {
  const hold = (await abandonBeforeHooks(draft, 'beforeRestore')) ?? (await stopWriter(draft));
  const outcome = hold ?? (await runHooks(draft, 'afterRestore'));
  if (!outcome || !isEnding(outcome)) return outcome;
  const { phase, message } = draft.recall(conclusionNote) ?? {};
  spoilConclusion(draft, {
    ...outcome,
    message: phase === 'Succeeded' ? `${message} ${outcome.message}` : outcome.message,
  });
  return undefined;
}

/** The app must not be let back at a volume that is still being written to. */
async function stopWriter(draft: RestoreDraft): Promise<Outcome | undefined> {
  const { round, object, namespace } = draft;
  const [job, name] = [directJobOf(draft), directJobName(round, object)];
  if (job) retireJob(draft, job);
  const live = job ? !hasFinished(job) && job : await survivingPod(round, name, namespace);
  if (!live) return undefined;
  draft.lingerFor(object.metadata.deletionTimestamp ?? live.metadata.creationTimestamp);
  return waiting('StoppingMover', `Waiting for the pod of Job ${name.name} to stop.`);
}
