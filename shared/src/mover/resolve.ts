// Choose snapshots from one listing. If the listing fails or leaves anything out, the whole order fails.
import * as v from 'valibot';
import { ResolvedIdentity } from '../api/common.ts';
import { Connection } from './connection.ts';
import { StoredSnapshot } from './stored.ts';

export const Question = v.object({
  /** Comes back in the answer: the UID of the Restore or claim. */
  key: v.string(),
  /** Without `sourcePath`, any path of that user and host. */
  identity: ResolvedIdentity,
  /** Exactly this snapshot of the identity. */
  id: v.optional(v.string()),
  /** Only snapshots that ended by this RFC 3339 time. */
  asOf: v.optional(v.string()),
  /** 0 is the one that ended last. A negative one counts as 0. */
  offset: v.optional(v.number()),
});
export type Question = v.InferOutput<typeof Question>;

export const ResolveOrder = v.object({
  op: v.literal('resolve'),
  repository: Connection,
  questions: v.array(Question),
});

export const Answer = v.variant('outcome', [
  v.object({ key: v.string(), outcome: v.literal('found'), snapshot: StoredSnapshot }),
  /** The only thing that means "no snapshot". */
  v.object({ key: v.string(), outcome: v.literal('none') }),
  /** The question makes no sense, such as an `asOf` that is no time. */
  v.object({ key: v.string(), outcome: v.literal('error'), message: v.string() }),
]);
export type Answer = v.InferOutput<typeof Answer>;

export const ResolveResult = v.object({ answers: v.array(Answer) });
