// Fill a new repository from a mirror or from another repository. It takes two orders. The first, without `from`, only
// looks. If that found the storage empty, whatever lies there later is ours, so the second always resumes.
import * as v from 'valibot';
import { BootstrapOrder } from './bootstrap.ts';
import { Connection } from './connection.ts';
import { MigrateOptions } from './migrate.ts';
import { SyncOptions } from './sync.ts';

export const SeedOrder = v.object({
  op: v.literal('seed'),
  repository: Connection,
  /** `source` is under another `envPrefix`, and is only read. */
  from: v.optional(
    v.variant('mode', [
      v.object({ mode: v.literal('blob'), source: Connection, options: v.optional(SyncOptions) }),
      v.object({
        mode: v.literal('migrate'),
        source: Connection,
        options: MigrateOptions,
        create: BootstrapOrder.entries.create,
      }),
    ]),
  ),
  /** A mirror carries the lock setting of its source. With this, the copy does not keep it. */
  dropLock: v.optional(v.boolean()),
  allowEmptySource: v.optional(v.boolean()),
  /** kopia's `user@host`. It replaces whichever owner the source had. */
  maintenanceOwner: v.optional(v.string()),
});

/** It fails with the classes that start with `Seed`, or with those of a connect. */
export const SeedResult = v.object({
  found: v.picklist(['empty', 'initialized', 'seeded']),
  /** At the source. */
  snapshotCount: v.optional(v.number()),
  /** By every attempt together, when migrating. */
  snapshotsCopied: v.optional(v.number()),
});
