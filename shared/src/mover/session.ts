// A pod for reading snapshots. Its mover only waits; `kopiur ls` and its kin exec `mover.js read <request>` beside it.
import * as v from 'valibot';
import { Connection } from './connection.ts';
import { SnapshotLocator } from './stored.ts';

export const SessionOrder = v.object({ op: v.literal('session'), repository: Connection, ttlSeconds: v.number() });
export const SessionResult = v.object({});

/** Nothing else may reach `kopia show`, which also takes paths. */
export const ObjectId = v.pipe(v.string(), v.regex(/^[0-9A-Za-z]+$/));

/** For a snapshot, the answer is the id of its root object. For an object, it is that object's bytes. */
export const ReadRequest = v.union([v.object({ snapshot: SnapshotLocator }), v.object({ object: ObjectId })]);
export type ReadRequest = v.InferOutput<typeof ReadRequest>;

export const READ_COMMAND = 'read';
