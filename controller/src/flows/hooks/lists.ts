// The two lists of hooks. Both are copied into the Snapshot before the first hook starts, so an edit or the deletion
// of the policy can neither repeat a before-hook nor lose an after-hook.

import { Hook, variantOf } from '@kopiur/shared/api';
import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import * as v from 'valibot';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, note, recall } from '../../pass/draft.ts';
import { FAULT } from '../../pass/planner.ts';
import { perRound, timestamp } from '../../pass/round.ts';
import { failed, verdictNote } from '../undo/ending.ts';
import { followHook, type HookRun, type HookState, hookJobAddress, launchHook, timeoutOf } from './job.ts';

const Progress = v.object({
  hooks: v.array(Hook),
  /** The hook that runs now, or next. */
  index: v.number(),
  /** When its Job was first asked for. */
  since: v.optional(v.string()),
  /** Its Job has existed. */
  launched: v.optional(v.boolean()),
});
type Progress = v.InferOutput<typeof Progress>;

const LISTS = {
  beforeSnapshot: { left: note('beforeHooks', Progress), done: 'preCompletedAt', failure: 'PreHookFailed' },
  afterSnapshot: { left: note('afterHooks', Progress), done: 'postCompletedAt', failure: 'PostHookFailed' },
} as const;
export type HookList = keyof typeof LISTS;
const BOTH: readonly HookList[] = ['beforeSnapshot', 'afterSnapshot'];

export const HOOKS_SUCCEEDED = 'HooksSucceeded';
/** How long the API server may go on refusing a hook's Job. */
const REFUSED_FOR_SECONDS = 120;

export function recordHooks(draft: Draft<Snapshot>, { spec }: SnapshotPolicy, lists = BOTH): void {
  for (const list of lists) {
    const hooks = spec.hooks?.[list];
    const { left, done } = LISTS[list];
    if (hooks?.length && !draft.status.hooks?.[done]) draft.remember(left, { hooks, index: 0 });
  }
}

/** Whether the application may be frozen, with after-hooks still to run. */
export function owesThaw(draft: Draft<Snapshot>): boolean {
  return draft.recall(LISTS.afterSnapshot.left) !== undefined;
}

/** Holds a new run while an ended run of its policy has yet to thaw: that would undo the new run's freeze. */
export function awaitEarlierThaw({ round, object }: Draft<Snapshot>): Outcome | undefined {
  const [earlier] = thawingByPolicy(round).get(policyKey(object)) ?? [];
  return (
    earlier && waiting('WaitingForThaw', `Waiting for the afterSnapshot hooks of Snapshot ${earlier.metadata.name}.`)
  );
}

const thawingByPolicy = perRound(({ view }) =>
  groupBy(view.all('Snapshot'), (snapshot) => {
    // The notes are not parsed, so that one which cannot be read harms no other Snapshot.
    const notes = snapshot.status?.pass;
    const ended = snapshot.metadata.deletionTimestamp || notes?.[verdictNote.key];
    return ended && notes?.[LISTS.afterSnapshot.left.key] ? policyKey(snapshot) : undefined;
  }),
);

function policyKey({ metadata, spec }: Snapshot): string {
  return `${metadata.namespace}/${spec.policyRef?.name}`;
}

export function hasHooksLeft(draft: Draft<Snapshot>): boolean {
  return BOTH.some((list) => draft.recall(LISTS[list].left));
}

/** The names of the hook Jobs whose outcome the Snapshot has yet to record. */
export function awaitedHookJobs(snapshot: Snapshot, operatorNamespace: string): string[] {
  return BOTH.flatMap((list) => {
    const progress = recall(snapshot, LISTS[list].left);
    const run = progress && current(list, progress);
    return run ? [hookJobAddress(snapshot, run, operatorNamespace).name] : [];
  });
}

/** Runs a list, one hook at a time. Nothing once it is done, and an ending if a hook failed. */
export async function runHooks(draft: Draft<Snapshot>, list: HookList): Promise<Outcome | undefined> {
  const { left, failure } = LISTS[list];
  const progress = draft.recall(left);
  if (!progress) return undefined;
  const run = current(list, progress);
  if (!run) return complete(draft, list);
  const state = await advanceHook(draft, run, progress);
  const { type, value } = variantOf(run.hook);
  const label = `${list}[${run.index}] (${type})`;
  if (state === 'running') return waiting('RunningHooks', `Hook ${label} is running.`);
  if (state !== 'passed') {
    const message = `Hook ${label} failed: ${state.failure}`;
    if (!value.continueOnFailure) {
      draft.remember(left, undefined);
      if (list === 'afterSnapshot') complete(draft, list);
      return failed(failure, message, HOOKS_SUCCEEDED);
    }
    if (!draft.condition(HOOKS_SUCCEEDED)) draft.setCondition(HOOKS_SUCCEEDED, false, failure, message);
    draft.event('Warning', failure, `${message} The run goes on, as the hook has continueOnFailure.`);
  }
  draft.remember(left, { hooks: progress.hooks, index: run.index + 1 });
  return runHooks(draft, list);
}

/** Starts no further before-hook, but waits for one that runs: it could otherwise freeze after the thaw. */
export async function abandonBeforeHooks(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
  const { left } = LISTS.beforeSnapshot;
  const progress = draft.recall(left);
  if (!progress) return undefined;
  const run = current('beforeSnapshot', progress);
  if (run && progress.since && (await followHook(draft, run, progress.since)) === 'running') {
    return waiting('RunningHooks', `Waiting for hook beforeSnapshot[${run.index}] to end.`);
  }
  draft.remember(left, undefined);
  return undefined;
}

function current(list: HookList, { hooks, index }: Progress): HookRun | undefined {
  const hook = hooks[index];
  return hook && { hook, list, index };
}

function complete(draft: Draft<Snapshot>, list: HookList): undefined {
  const { left, done } = LISTS[list];
  draft.remember(left, undefined);
  draft.status.hooks = { ...draft.status.hooks, [done]: timestamp(draft.round.now) };
  if (draft.condition(HOOKS_SUCCEEDED) || hasHooksLeft(draft)) return;
  draft.setCondition(HOOKS_SUCCEEDED, true, HOOKS_SUCCEEDED, 'Every hook that ran has passed.');
}

async function advanceHook(draft: Draft<Snapshot>, run: HookRun, progress: Progress): Promise<HookState> {
  const { left } = LISTS[run.list];
  const { now } = draft.round;
  const since = believable(progress.since, now) ?? timestamp(now);
  // A fault from before this hook says nothing about its Job.
  if (!progress.since) draft.removeCondition(FAULT);
  const state = await followHook(draft, run, since);
  const launched = progress.launched || (state === 'running' && progress.since !== undefined);
  draft.remember(left, { ...progress, since, launched });
  if (state !== 'absent') return state;
  if (launched && run.list === 'beforeSnapshot') {
    return { failure: 'its Job was deleted before its outcome was seen, and a before-hook never runs twice.' };
  }
  const fault = draft.condition(FAULT);
  if (fault && now > Date.parse(since) + Math.min(timeoutOf(run.hook), REFUSED_FOR_SECONDS) * 1000) {
    return { failure: `its Job could not be created: ${fault.message}` };
  }
  const obstacle = await launchHook(draft, run);
  if (obstacle) return { failure: obstacle };
  draft.remember(left, { ...progress, since, launched: true });
  return 'running';
}
