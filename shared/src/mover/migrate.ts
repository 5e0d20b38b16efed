// Copy snapshots from one repository to another. A snapshot is known by its identity and start time; its id changes.
import * as v from 'valibot';
import { PolicyCopyMode, Retention } from '../api/common.ts';
import { ReplicationSelection } from '../api/replication.ts';
import { Connection } from './connection.ts';
import { StoredSnapshot } from './stored.ts';

export const MigrateOptions = v.object({
  selection: v.optional(ReplicationSelection),
  parallel: v.optional(v.number()),
  /** Their retention is never copied. */
  policies: v.optional(PolicyCopyMode),
  /** What this would prune at the destination is not brought there. */
  retention: v.optional(Retention),
});
export type MigrateOptions = v.InferOutput<typeof MigrateOptions>;

export const MigrateOrder = v.object({
  op: v.literal('migrate'),
  source: Connection,
  /** Under another `envPrefix`. */
  destination: Connection,
  options: MigrateOptions,
});

export const Copy = v.object({ sourceId: v.string(), snapshot: StoredSnapshot });
export type Copy = v.InferOutput<typeof Copy>;

/** Both listings were whole, or the order would have failed. It is `ok` even if some copies failed: see `failed`. */
export const MigrateResult = v.object({
  identitiesSelected: v.number(),
  snapshotsCopied: v.number(),
  alreadyPresent: v.number(),
  incompleteSkipped: v.number(),
  /** How many are missing from the destination after the run. `problem` then names one, and the cause. */
  failed: v.number(),
  problem: v.optional(v.string()),
  /** The selected snapshots that are on both sides, as the destination has them. The newest, as many as fit. */
  copies: v.array(Copy),
  /** The destination's snapshots that are nowhere in the source, selected or not, apart from those with any pin. */
  notAtSource: v.array(v.string()),
});
