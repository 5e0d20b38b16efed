// Choose snapshots from one listing. If the listing fails or leaves anything out, the whole order fails.
import * as v from 'valibot';
import { ResolvedIdentity } from '../api/common.ts';
import { Connection } from './connection.ts';
import { FullIdentity, StoredSnapshot } from './stored.ts';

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
  /** The ids of backups that are being erased. They do not count, except for `id`. */
  leaving: v.optional(v.array(v.string())),
  /** Goes on from a backup of nothing to the next older one that holds a file, if there is one. */
  passOverEmpty: v.optional(v.boolean()),
});
export type Question = v.InferOutput<typeof Question>;

export const ResolveOrder = v.object({
  op: v.literal('resolve'),
  repository: Connection,
  questions: v.array(Question),
});

export const Answer = v.variant('outcome', [
  v.object({
    key: v.string(),
    outcome: v.literal('found'),
    snapshot: StoredSnapshot,
    /** Its top folder, for the `known` of a restore. Absent for a stream or a device. */
    rootObject: v.optional(v.string()),
    /** How many newer backups would have matched, were they not empty or being erased. */
    passedOver: v.optional(v.object({ empty: v.number(), leaving: v.number() })),
  }),
  /** The only thing that means "no snapshot". */
  v.object({ key: v.string(), outcome: v.literal('none') }),
  /** The question makes no sense, such as an `asOf` that is no time. */
  v.object({ key: v.string(), outcome: v.literal('error'), message: v.string() }),
]);
export type Answer = v.InferOutput<typeof Answer>;

/** The complete backups of one identity. */
export const History = v.object({
  identity: FullIdentity,
  count: v.number(),
  /** When the first and the last of them ended. */
  first: v.string(),
  last: v.string(),
  holdsFiles: v.boolean(),
});
export type History = v.InferOutput<typeof History>;

export const ResolveResult = v.object({
  answers: v.array(Answer),
  /** What the questions that got `none` may have missed: the histories of their identities, and of like ones. */
  histories: v.optional(v.array(History)),
  /** With `histories`: when the repository's last backup ended, whoever made it. */
  lastBackup: v.optional(v.string()),
});
