// What a rollback remembers, and how it moves from one stage to the next.

import { RepositoryRef, ResolvedIdentity } from '@kopiur/shared/api';
import { StoredReason } from '@kopiur/shared/api/reason';
import { liesAhead } from '@kopiur/shared/future';
import * as v from 'valibot';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import { note } from '../../../pass/draft.ts';
import type { RestoreDraft, Standing } from '../fill.ts';

type Stage = 'Preparing' | 'Stopping' | 'Saving' | 'Writing' | 'PuttingBack' | 'Starting';

const State = v.object({
  claim: v.object({ name: v.string(), uid: v.string() }),
  /** Of the spec that it began with. */
  generation: v.optional(v.number()),
  /** When the stage began. */
  since: v.number(),
  /** The API server has been seen to enforce the fence. */
  fenced: v.optional(v.boolean()),
  /** Each is stored before it is scaled to zero. */
  apps: v.array(v.object({ kind: v.string(), name: v.string(), replicas: v.number() })),
  /** Who the app ran as. No pod is left to ask when the mover starts. */
  user: v.optional(v.object({ uid: v.number(), gid: v.number() })),
  /** Where the safety backup is. Its Snapshot may go, as with its policy, and leave it in the repository. */
  saved: v.optional(
    v.object({ identity: ResolvedIdentity, repository: v.optional(RepositoryRef), projected: v.optional(v.boolean()) }),
  ),
  /** `unknown` from before a Job is created until its pods have shown that they wrote nothing. */
  volume: v.picklist(['untouched', 'unknown', 'written']),
  /** Stored first, and becomes the phase once the app is started. */
  verdict: v.optional(v.object({ succeeded: v.boolean(), reason: StoredReason, message: v.string() })),
});
export type State = v.InferOutput<typeof State>;

export const stateNote = note('rollback', State);

export function stateOf(draft: RestoreDraft): State {
  const state = draft.recall(stateNote);
  if (!state) throw new Error('status.pass.rollback is gone, so it is not known which workloads were stopped.');
  return state;
}

export function update(draft: RestoreDraft, change: Partial<State>): void {
  draft.remember(stateNote, { ...stateOf(draft), ...change });
}

/** The fence is a field of the status, so it rises and falls in the same write as the stage. */
export function enter(draft: RestoreDraft, stage: Stage): void {
  const isFenced = stage !== 'Preparing' && stage !== 'Starting';
  const fencedClaim = isFenced ? stateOf(draft).claim.name : undefined;
  draft.status.rollback = { ...draft.status.rollback, stage, fencedClaim };
  update(draft, { since: draft.round.now });
}

/** How long a stopped app waits for anything but a Job at work. */
const PATIENCE_MS = 10 * 60_000;

export function patienceOf({ round }: RestoreDraft, ms = PATIENCE_MS): number {
  return ms + 2 * round.settings.periodSeconds * 1000;
}

export function isOverdue(draft: RestoreDraft): boolean {
  const { since } = stateOf(draft);
  return liesAhead(since, draft.round.now) || draft.round.now > since + patienceOf(draft);
}

export function underWay(reason: Outcome['reason'], message: string): Standing {
  return { ...waiting(reason, message), phase: 'Restoring' };
}
