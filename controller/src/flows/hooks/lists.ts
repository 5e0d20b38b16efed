// Running a list of hooks, one hook at a time.

import { variantOf } from '@kopiur/shared/api';
import { believable } from '@kopiur/shared/future';
import { annotations } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, note, recall } from '../../pass/draft.ts';
import { FAULT } from '../../pass/planner.ts';
import { type Round, timestamp } from '../../pass/round.ts';
import { conclusionNote, failed } from '../undo/ending.ts';
import {
  followHook,
  type HookRun,
  type HookState,
  hookJobAddress,
  launchHook,
  mustRun,
  THAWED,
  timeoutOf,
} from './job.ts';
import { type Hooked, type HookList, LISTS, LISTS_OF, type Progress } from './kinds.ts';
import { HOOKS_SUCCEEDED } from './target.ts';

/** On the Snapshot that runs the hooks for its slot, until the others no longer need it. */
export const leadNote = note(
  'hooksLead',
  v.object({ stage: v.picklist(['gathering', 'freezing', 'frozen']), since: v.string() }),
);

/** How long the API server may go on refusing the Job of a hook that need not run. */
const REFUSED_FOR_SECONDS = 120;
/** Refusals that no change to the cluster can lift: of the Job's own spec, or in a namespace that is being deleted. */
const FINAL_REFUSAL = /Job\.batch ".*" is invalid|cannot be handled as a Job|because it is being terminated/;

export function hasHooksLeft(draft: Draft<Hooked>): boolean {
  return LISTS_OF[draft.object.kind].some((list) => draft.recall(LISTS[list].left));
}

/** The names of the hook Jobs whose outcome the run has yet to record. */
export function awaitedHookJobs(object: Hooked, round: Round): string[] {
  return LISTS_OF[object.kind].flatMap((list) => {
    const progress = recall(object, LISTS[list].left);
    const run = progress && current(list, progress);
    return run ? [hookJobAddress(object, run, round).name] : [];
  });
}

/** Runs a list, one hook at a time. Nothing once it is done, and an ending if a hook failed. */
export async function runHooks(draft: Draft<Hooked>, list: HookList): Promise<Outcome | undefined> {
  const { left, failure, isOwed } = LISTS[list];
  const progress = draft.recall(left);
  if (!progress) return undefined;
  const run = current(list, progress);
  if (!run) return complete(draft, list);
  const state = await advanceHook(draft, run, progress);
  const { value } = variantOf(run.hook);
  const label = labelOf(run);
  if (state === 'running') return waiting('RunningHooks', `Hook ${label} is running.`);
  if (state !== 'passed' && 'blocked' in state) return thawBlocked(draft, run, state.blocked);
  draft.removeCondition(THAWED);
  if (state !== 'passed') {
    const message = `Hook ${label} failed: ${state.failure}`;
    if (!value.continueOnFailure) {
      draft.remember(left, undefined);
      if (isOwed) complete(draft, list);
      return failed(failure, message, HOOKS_SUCCEEDED);
    }
    if (!draft.condition(HOOKS_SUCCEEDED)) draft.setCondition(HOOKS_SUCCEEDED, false, failure, message);
    draft.event('Warning', failure, `${message} The run goes on, as the hook has continueOnFailure.`);
  }
  draft.remember(left, { hooks: progress.hooks, index: run.index + 1 });
  return runHooks(draft, list);
}

/** Starts no further before-hook, but waits for one that runs: it could otherwise freeze after the thaw. */
export async function abandonBeforeHooks(
  draft: Draft<Hooked>,
  list: 'beforeSnapshot' | 'beforeRestore',
): Promise<Outcome | undefined> {
  const { left } = LISTS[list];
  const progress = draft.recall(left);
  if (!progress) return undefined;
  const run = current(list, progress);
  if (run && progress.since && (await followHook(draft, run, progress.since)) === 'running') {
    return waiting('RunningHooks', `Waiting for hook ${list}[${run.index}] to end.`);
  }
  draft.remember(left, undefined);
  return undefined;
}

/** A failed after-hook turns a success into a failure, and never hides an earlier one. */
export function spoilConclusion(draft: Draft<Hooked>, { reason, message }: Pick<Outcome, 'reason' | 'message'>): void {
  const earlier = draft.recall(conclusionNote);
  if (earlier && earlier.phase !== 'Failed') draft.remember(conclusionNote, { phase: 'Failed', reason, message });
  const others = earlier?.reason === 'PreHookFailed' ? `${earlier.message} Then ` : '';
  draft.setCondition(HOOKS_SUCCEEDED, false, others ? 'PreHookFailed' : reason, others + message);
}

function labelOf({ hook, list, index }: HookRun): string {
  return `${list}[${index}] (${variantOf(hook).type})`;
}

function thawBlocked(draft: Draft<Hooked>, run: HookRun, why: string): Outcome {
  const { object, namespace } = draft;
  const resource = object.kind === 'Snapshot' ? 'snapshot' : `restore.${GROUP}`;
  const giveUp = `kubectl -n ${namespace} annotate ${resource} ${object.metadata.name} ${annotations.giveUpThaw}=true`;
  const message = `The app may still be frozen: hook ${labelOf(run)} cannot start, and is tried again. If you thaw it by hand, run "${giveUp}". The cause: ${why}`;
  draft.setCondition(THAWED, false, 'ThawBlocked', message, 'Warning');
  return waiting('ThawBlocked', message);
}

function current(list: HookList, { hooks, index }: Progress): HookRun | undefined {
  const hook = hooks[index];
  return hook && { hook, list, index, isLast: index === hooks.length - 1 };
}

function complete(draft: Draft<Hooked>, list: HookList): undefined {
  const { left, done } = LISTS[list];
  draft.remember(left, undefined);
  draft.status.hooks = { ...draft.status.hooks, [done]: timestamp(draft.round.now) };
  if (draft.condition(HOOKS_SUCCEEDED) || hasHooksLeft(draft)) return;
  draft.setCondition(HOOKS_SUCCEEDED, true, HOOKS_SUCCEEDED, 'Every hook that ran has passed.');
}

async function advanceHook(draft: Draft<Hooked>, run: HookRun, progress: Progress): Promise<HookState> {
  const { left, isOwed } = LISTS[run.list];
  const { now } = draft.round;
  const since = believable(progress.since, now) ?? timestamp(now);
  // A fault from before this hook says nothing about its Job.
  if (!progress.since) draft.removeCondition(FAULT);
  const state = await followHook(draft, run, since);
  const launched = progress.launched || (state === 'running' && progress.since !== undefined);
  draft.remember(left, { ...progress, since, launched });
  const isBlocked = draft.condition(THAWED) !== undefined;
  if (isBlocked && draft.object.metadata.annotations?.[annotations.giveUpThaw] === 'true' && state !== 'passed')
    return { failure: 'it could not start, and was given up by hand.' };
  if (state !== 'absent') return state;
  if (launched && !isOwed) {
    return { failure: 'its Job was deleted before its outcome was seen, and a before-hook never runs twice.' };
  }
  const fault = draft.condition(FAULT);
  const waited = (now - Date.parse(since)) / 1000;
  if (fault && mustRun(run) && !FINAL_REFUSAL.test(fault.message)) {
    // A create that is refused ends the plan, so this round only tells.
    if (!isBlocked) return { blocked: fault.message };
  } else if (fault && waited > Math.min(timeoutOf(run.hook), REFUSED_FOR_SECONDS)) {
    return { failure: `its Job could not be created: ${fault.message}` };
  }
  const obstacle = await launchHook(draft, run);
  if (obstacle?.mayPass && isOwed && waited <= timeoutOf(run.hook)) {
    draft.lingerFor(since);
    return { blocked: obstacle.why };
  }
  if (obstacle) return { failure: obstacle.why };
  draft.remember(left, { ...progress, since, launched: true });
  return 'running';
}
