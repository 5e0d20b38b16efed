import * as v from 'valibot';
import type { AnyRepository } from '../../kube/objects.ts';
import { note, recall } from '../../pass/draft.ts';

export const SCAN = note(
  'scan',
  v.object({
    /** How many snapshots of the listing have been dealt with. */
    cursor: v.number(),
    /** The short ids of Snapshots that were being erased since the scan began. Its listing may still have them. */
    erased: v.array(v.string()),
    /** Records up to this resourceVersion are older than its listing. */
    recordsUpTo: v.optional(v.number()),
  }),
);

export const short = (id: string): string => id.slice(0, 16);

/** Whether a scan is under way that may still list this id, and does not know that it is being erased. */
export function scanOverlooks(repository: AnyRepository, id: string): boolean {
  return recall(repository, SCAN)?.erased.includes(short(id)) === false;
}
