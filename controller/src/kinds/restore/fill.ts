// A fill is the work for one volume: a direct Restore has one, and a populator has one for each claim.

import { Recorded, type RestoreClaim } from '@kopiur/shared/api';
import { StoredReason } from '@kopiur/shared/api/reason';
import { KnownSnapshot } from '@kopiur/shared/mover/restore';
import * as v from 'valibot';
import { Asking, FILLS } from '../../flows/requests/questions.ts';
import type { Job, PersistentVolumeClaim, Restore } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';

export type RestoreDraft = Draft<Restore>;

export interface Fill {
  draft: RestoreDraft;
  /** The UID of the Restore, or of the claim. */
  key: string;
  /** The claim that ends up with the data. For a stream, the name of its file. */
  claimName: string;
  /** For a populator. */
  claim?: PersistentVolumeClaim;
  /** The part of the status that describes this fill: the top level, or the claim's record. */
  record: Pick<RestoreClaim, 'resolved' | 'waitStartedAt' | 'failure' | 'logTail'>;
}

export type Phase = 'Pending' | 'Resolving' | 'Restoring' | 'Completed' | 'Failed';

export function isFinal(phase: string | undefined): boolean {
  return phase === 'Completed' || phase === 'Failed';
}

/** An outcome with the phase that goes with it. A hold that names none is `Pending`. */
export interface Standing extends Outcome {
  phase?: Phase;
}

const Memo = v.object({
  /** What the repository is asked. */
  asking: v.optional(Asking),
  /** Of the chosen snapshot. The start time finds it again if kopia has given it a new id. */
  startTime: v.optional(v.string()),
  recorded: v.optional(Recorded),
  known: v.optional(KnownSnapshot),
  /** The last Job failed in a way that may pass. */
  outage: v.optional(
    v.object({
      retryAt: v.number(),
      message: v.string(),
      reason: v.optional(StoredReason),
      needsPerson: v.optional(v.boolean()),
      /** In a row. `job` is the UID of the last, so that it counts once. */
      failures: v.optional(v.number()),
      job: v.optional(v.string()),
    }),
  ),
});
export type Memo = v.InferOutput<typeof Memo>;

/** By the key of the fill. An entry stays until the fill has cleaned up after itself. */
export const memos = note(FILLS, v.record(v.string(), Memo));

export function memoOf({ draft, key }: Pick<Fill, 'draft' | 'key'>): Memo | undefined {
  return draft.recall(memos)?.[key];
}

export function setMemo({ draft, key }: Pick<Fill, 'draft' | 'key'>, memo: Memo | undefined): void {
  const { [key]: _, ...others } = draft.recall(memos) ?? {};
  const all = memo ? { ...others, [key]: memo } : others;
  draft.remember(memos, Object.keys(all).length > 0 ? all : undefined);
}

export function conclude(draft: RestoreDraft, standing: Standing): void {
  draft.status.phase = standing.phase ?? 'Pending';
  draft.conclude(standing);
}

/** Takes back a Job, so that the same choice can be launched again. */
export function withdrawJob(draft: RestoreDraft, job: Job, hold: Outcome): Outcome {
  if (job.metadata.deletionTimestamp) return hold;
  // Stored before the Job goes, or its absence would read as a run whose outcome was lost.
  draft.status.timing = undefined;
  conclude(draft, hold);
  draft.delete(job);
  return hold;
}
