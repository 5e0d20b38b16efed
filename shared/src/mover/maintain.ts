// Run kopia's maintenance, if the repository's lease is ours or may be taken.
import * as v from 'valibot';
import { Connection } from './connection.ts';

export const MaintainOrder = v.object({
  op: v.literal('maintain'),
  repository: Connection,
  mode: v.picklist(['quick', 'full']),
  /** As kopia stores it: `user@host`. So are the aliases. */
  owner: v.string(),
  aliases: v.array(v.string()),
  /** Take the lease from whoever holds it. */
  force: v.boolean(),
});

export const MaintainResult = v.object({
  /** The other holder of the lease. If it is set, nothing was done. */
  yieldedTo: v.optional(v.string()),
  /** Deleted from the storage by this run. Absent if kopia did not say. */
  reclaimedBytes: v.optional(v.number()),
  indexBlobCount: v.optional(v.number()),
});
