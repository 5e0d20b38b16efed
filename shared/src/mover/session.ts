// A pod for reading snapshots. Its mover only waits; `kopiur ls` and its kin exec `mover.js read <request>` beside it.
import * as v from 'valibot';
import { ResolvedIdentity } from '../api/common.ts';
import { Connection } from './connection.ts';
import { Question } from './resolve.ts';
import { SnapshotLocator, StoredSnapshot } from './stored.ts';

export const SessionOrder = v.object({ op: v.literal('session'), repository: Connection, ttlSeconds: v.number() });
export const SessionResult = v.object({});

/** Nothing else may reach `kopia show`, which also takes paths. */
export const ObjectId = v.pipe(v.string(), v.regex(/^[0-9A-Za-z]+$/));

/** An object that is stored in one piece, as small files and folders are. */
export const ContentId = v.pipe(v.string(), v.regex(/^[g-z]?[0-9a-f]{32,}$/));

export const ReadRequest = v.union([
  /** The answer is the id of its root object. */
  v.object({ snapshot: SnapshotLocator }),
  /** Its bytes. */
  v.object({ object: ObjectId }),
  /** Their bytes, one after the other. It saves starting kopia for each. */
  v.object({ contents: v.pipe(v.array(ContentId), v.minLength(1)) }),
  /** The `Answer` that a Restore would get. */
  v.object({ question: Question }),
  /** Its `Backups`. */
  v.object({ history: ResolvedIdentity }),
  /** The `Holdings` of the whole repository. */
  v.object({ holdings: v.literal(true) }),
]);
export type ReadRequest = v.InferOutput<typeof ReadRequest>;

/** The newest first. */
export const Backups = v.array(v.object({ snapshot: StoredSnapshot, root: ObjectId }));
export type Backups = v.InferOutput<typeof Backups>;

/** One history. */
const Holding = v.object({
  newest: StoredSnapshot,
  count: v.number(),
  /** The size of the newest that holds a file, which a restore would choose. */
  sizeBytes: v.number(),
  /** Of the newest that has one. Neither has been checked. */
  policyName: v.optional(v.string()),
  appRecord: v.optional(v.string()),
});
export type Holding = v.InferOutput<typeof Holding>;

export const Holdings = v.object({
  /** The one that was written last comes first. */
  histories: v.array(Holding),
  /** kopia could not load every manifest. */
  lossy: v.boolean(),
});
export type Holdings = v.InferOutput<typeof Holdings>;

export const READ_COMMAND = 'read';
