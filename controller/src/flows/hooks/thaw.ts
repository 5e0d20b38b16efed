// The after-hooks are a backup's debt: they run however it ends.

import { finalizers } from '@kopiur/shared/names';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { type Debt, owe } from '../undo/debt.ts';
import { conclusionNote, isEnding } from '../undo/ending.ts';
import { abandonBeforeHooks, LISTS, type Progress, runHooks } from './lists.ts';
import { HOOKS_SUCCEEDED } from './target.ts';
import { awaitMembers, forgetLeader, lead } from './together.ts';

export const THAW: Debt<Snapshot, Progress> = {
  note: LISTS.afterSnapshot.left,
  finalizer: finalizers.snapshotCleanup,
  givenUp: 'The backup was given up so that its afterSnapshot hooks could run.',
  pay: thaw,
};

/**
 * Copies both lists into the Snapshot before the first hook starts, so that an edit or the deletion of the policy can
 * neither repeat a before-hook nor lose an after-hook.
 */
export function recordHooks(draft: Draft<Snapshot>, policy: SnapshotPolicy): void {
  const hooks = policy.spec.hooks?.beforeSnapshot;
  if (hooks?.length && !draft.status.hooks?.preCompletedAt)
    draft.remember(LISTS.beforeSnapshot.left, { hooks, index: 0 });
  oweThaw(draft, policy);
  lead(draft);
}

export function oweThaw(draft: Draft<Snapshot>, { spec }: SnapshotPolicy): void {
  const hooks = spec.hooks?.afterSnapshot;
  if (hooks?.length && !draft.status.hooks?.postCompletedAt) owe(draft, THAW, { hooks, index: 0 });
}

async function thaw(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  forgetLeader(draft);
  const outcome = (await abandonBeforeHooks(draft)) ?? awaitMembers(draft) ?? (await runHooks(draft, 'afterSnapshot'));
  if (!outcome || !isEnding(outcome)) return outcome;
  const { reason, message } = outcome;
  draft.event('Warning', reason, message);
  // It turns a success into a failure, and never hides an earlier one.
  const earlier = draft.recall(conclusionNote);
  if (earlier && earlier.phase !== 'Failed') draft.remember(conclusionNote, { phase: 'Failed', reason, message });
  const others = earlier?.reason === 'PreHookFailed' ? `${earlier.message} Then ` : '';
  draft.setCondition(HOOKS_SUCCEEDED, false, others ? 'PreHookFailed' : reason, others + message);
  // The next round goes on from the stored outcome, so that the Event above is sent only once.
  return waiting('RunningHooks', 'The afterSnapshot hooks have ended.');
}
