// Erase a batch of snapshots. One member that cannot be erased does not hold up the others.
import * as v from 'valibot';
import { ResolvedIdentity } from '../api/common.ts';
import { Connection } from './connection.ts';

/** Nothing outside `identity` is ever erased. */
export const DeleteMember = v.object({
  /** Comes back in the result: the Snapshot's UID. */
  key: v.string(),
  identity: ResolvedIdentity,
  id: v.string(),
  /** Exactly as it was reported. It finds the snapshot if `id` is stale. */
  startTime: v.optional(v.string()),
  /** Any kopia pin holds it. */
  unlessPinned: v.optional(v.boolean()),
  /** For a prune: which of the order's lists of witnesses justifies it. */
  witnesses: v.optional(v.number()),
  /** For a prune of another writer's backup: it is held if anyone but `writer` has a backup with a later place. */
  othersUpTo: v.optional(v.number()),
});
export type DeleteMember = v.InferOutput<typeof DeleteMember>;

/** A backup under the member's identity that must be there, and complete, for the member to go. */
export const Witness = v.object({ id: v.string(), startTime: v.optional(v.string()) });
export type Witness = v.InferOutput<typeof Witness>;

export const DeleteOrder = v.object({
  op: v.literal('delete'),
  repository: Connection,
  members: v.array(DeleteMember),
  /** Ids that other Snapshots own and that a member's `startTime` might lead to. They are kept. */
  keep: v.optional(v.array(v.string())),
  witnesses: v.optional(v.array(v.array(Witness))),
  /** This installation. */
  writer: v.optional(v.string()),
});

export const DeleteOutcome = v.variant('outcome', [
  /** The member may be released: its snapshot was erased, was already gone, or is in `keep`. */
  v.object({ key: v.string(), outcome: v.picklist(['deleted', 'absent', 'kept']) }),
  /** Nothing was erased, and nothing will be: the repository is not as the records that led to this order say. */
  v.object({ key: v.string(), outcome: v.literal('held'), message: v.string() }),
  /** Nothing was erased: the id has another identity, or the listing cannot prove that it is gone. */
  v.object({ key: v.string(), outcome: v.literal('refused'), message: v.string() }),
]);
export type DeleteOutcome = v.InferOutput<typeof DeleteOutcome>;

export const DeleteResult = v.object({ members: v.array(DeleteOutcome) });
