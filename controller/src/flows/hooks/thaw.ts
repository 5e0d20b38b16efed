// The after-hooks are a backup's debt: they run however it ends.

import { finalizers } from '@kopiur/shared/names';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { type Debt, owe } from '../undo/debt.ts';
import { isEnding } from '../undo/ending.ts';
import { cutNote, isCut } from './cut.ts';
import { LISTS, type Progress } from './kinds.ts';
import { abandonBeforeHooks, runHooks, spoilConclusion } from './lists.ts';
import { HOOKS_SUCCEEDED } from './target.ts';
import { awaitCuts, awaitMembers, forgetLeader, lead } from './together.ts';

export const THAW: Debt<Snapshot, Progress> = {
  note: LISTS.afterSnapshot.left,
  finalizer: finalizers.snapshotCleanup,
  givenUp: 'The backup was given up so that its afterSnapshot hooks could run.',
  pay: thaw,
};

/**
 * Copies the lists into the Snapshot before the first hook starts, so that an edit or the deletion of the policy can
 * neither repeat a before-hook nor lose an after-hook.
 */
export function recordHooks(draft: Draft<Snapshot>, policy: SnapshotPolicy): void {
  const hooks = policy.spec.hooks?.beforeSnapshot;
  if (hooks?.length && !draft.status.hooks?.preCompletedAt)
    draft.remember(LISTS.beforeSnapshot.left, { hooks, index: 0 });
  oweThaw(draft, policy);
  lead(draft);
}

/** With afterCapture hooks alone the debt has no hooks of its own, and still says that the app may be frozen. */
export function oweThaw(draft: Draft<Snapshot>, { spec }: SnapshotPolicy): void {
  const { afterCapture = [], afterSnapshot = [] } = spec.hooks ?? {};
  if (afterCapture.length + afterSnapshot.length === 0 || draft.status.hooks?.postCompletedAt) return;
  owe(draft, THAW, { hooks: afterSnapshot, index: 0 });
  if (afterCapture.length > 0) draft.remember(LISTS.afterCapture.left, { hooks: afterCapture, index: 0 });
}

/** Runs the afterCapture hooks beside the backup. Call it last, so that a Job which is refused holds up nothing else. */
export async function thawAtCut(draft: Draft<Snapshot>): Promise<void> {
  if (isCut(draft)) await runCaptureHooks(draft);
}

/** Call it last in each plan of the run. Once the afterCapture hooks have run, the debt may have no hook left. */
export function attendToThaw(draft: Draft<Snapshot>): void {
  if (draft.recall(THAW.note)?.hooks.length || draft.recall(LISTS.afterCapture.left)) draft.attend(1000);
}

async function runCaptureHooks(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  const outcome = awaitCuts(draft) ?? (await runHooks(draft, 'afterCapture'));
  if (!outcome || !isEnding(outcome)) return outcome;
  const { reason, message } = outcome;
  draft.remember(cutNote, { ...draft.recall(cutNote), failure: message });
  draft.setCondition(HOOKS_SUCCEEDED, false, reason, message, 'Warning');
  return undefined;
}

async function thaw(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  forgetLeader(draft);
  const early = (await abandonBeforeHooks(draft, 'beforeSnapshot')) ?? (await runCaptureHooks(draft));
  if (early) return early;
  const { failure, ...cut } = draft.recall(cutNote) ?? {};
  if (failure) {
    spoilConclusion(draft, { reason: 'PostHookFailed', message: failure });
    draft.remember(cutNote, cut);
  }
  const outcome = awaitMembers(draft) ?? (await runHooks(draft, 'afterSnapshot'));
  if (!outcome || !isEnding(outcome)) return outcome;
  draft.event('Warning', outcome.reason, outcome.message);
  spoilConclusion(draft, outcome);
  // The next round goes on from the stored outcome, so that the Event above is sent only once.
  return waiting('RunningHooks', 'The afterSnapshot hooks have ended.');
}
