// The cut is the instant that a CSI snapshot holds. From then on the backup no longer needs its app frozen.

import * as v from 'valibot';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { type Draft, note } from '../../pass/draft.ts';

/** On each run of a policy that has afterCapture hooks, from its admission until it is closed. */
export const cutNote = note(
  'cut',
  v.object({
    /** Of the VolumeSnapshot or the VolumeGroupSnapshot, once it is taken. */
    uid: v.optional(v.string()),
    /** Of the afterCapture hooks. The upload goes on, so it waits here for the end of the run. */
    failure: v.optional(v.string()),
  }),
);

export function expectCut(draft: Draft<Snapshot>, { spec }: SnapshotPolicy): void {
  if (spec.hooks?.afterCapture?.length) draft.remember(cutNote, {});
}

export function isCut(draft: Draft<Snapshot>): boolean {
  return draft.recall(cutNote)?.uid !== undefined;
}

export function awaitsCut(draft: Draft<Snapshot>): boolean {
  return draft.recall(cutNote) !== undefined && !isCut(draft);
}
