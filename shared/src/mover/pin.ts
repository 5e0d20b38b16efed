// Add or remove the operator's pins on one snapshot. A pin that the order does not mention stays as it is.
import * as v from 'valibot';
import { Connection } from './connection.ts';
import { SnapshotLocator, StoredSnapshot } from './stored.ts';

export const PinOrder = v.object({
  op: v.literal('pin'),
  repository: Connection,
  /** Give its `startTime`: a repeat has nothing else to find it by. */
  snapshot: SnapshotLocator,
  pin: v.optional(v.boolean()),
  /** The pin of a `deletionPolicy` that keeps data. */
  keep: v.optional(v.boolean()),
});

export const PinResult = v.object({
  /** As it is now: record its `id`, which a change of pins replaces, and `pinned`. */
  snapshot: StoredSnapshot,
});
