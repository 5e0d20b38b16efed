// Connect, and create if that is allowed. A probe is the same order without `create`.
// With `repository.readOnly` nothing is written: no create, no parameters, no owner.
import * as v from 'valibot';
import { ObservedParameters } from '../api/repository-status.ts';
import { Connection } from './connection.ts';
import { Question, ResolveResult } from './resolve.ts';
import { StoredSnapshot, Warning } from './stored.ts';

/** The most snapshots that one scan describes, and the most ids that it lists. */
export const SCAN_LIMITS = { snapshots: 1000, ids: 86_000 } as const;

const text = v.optional(v.string());
const count = v.optional(v.number());
const lock = v.optional(v.object({ period: v.string() }));

export const Scan = v.object({
  /** Do not describe snapshots whose hostname has a dot and, after the first one, anything but this. */
  cluster: text,
  /** Do not describe these: Snapshot objects hold them. Give as many as fit the order. */
  skipIds: v.optional(v.array(v.string())),
  /** Give the scan up this long after the mover started, and report the rest. Keep it short of the pod's deadline. */
  giveUpAfterSeconds: count,
});
export type Scan = v.InferOutput<typeof Scan>;

export const BootstrapOrder = v.object({
  op: v.literal('bootstrap'),
  repository: Connection,
  /**
   * Its presence permits a create, if the storage holds nothing and `repository.uniqueId` is unset.
   * `spec.create` fits. Two creates must never run at once.
   */
  create: v.optional(
    v.object({
      encryption: text,
      hash: text,
      splitter: text,
      ecc: v.optional(v.object({ algorithm: text, overheadPercent: count })),
    }),
  ),
  /**
   * The user has given up the repository `uniqueId`. Empty storage is created afresh, with `create` if that is
   * there. Another repository is accepted, since an earlier pod may have made it: compare the result's `uniqueId`.
   */
  reinitialize: v.optional(v.boolean()),
  /** `spec.parameters`. Only what differs is written. */
  parameters: v.optional(
    v.object({
      epoch: v.optional(
        v.object({
          minDuration: text,
          refreshFrequency: text,
          advanceOnCount: count,
          advanceOnSizeMiB: count,
          checkpointFrequency: count,
          deleteParallelism: count,
        }),
      ),
      blobRetention: v.optional(v.object({ governance: lock, compliance: lock, disabled: v.optional(v.boolean()) })),
    }),
  ),
  /** kopia's `user@host`, already mapped from the lease. It is stamped on a create and over an empty owner. */
  maintenanceOwner: v.optional(
    v.object({
      owner: v.string(),
      /** Which other owners it replaces: any, or (with a cluster identity) only these mapped aliases. */
      replaces: v.union([v.literal('any'), v.array(v.string())]),
    }),
  ),
  /** List the snapshots too. This alone takes longer as the repository grows. */
  scan: v.optional(Scan),
  /** Answer these from that listing, as a resolve order would. */
  questions: v.optional(v.array(Question)),
});

/** Covers complete snapshots without fatal errors, and no others. */
export const Catalog = v.object({
  /** `Complete`: `snapshots` has all that were asked for. `Capped`: only `ids` does. `Partial`: absence proves nothing. */
  coverage: v.picklist(['Complete', 'Capped', 'Partial']),
  /** Newest first. Beyond the limit they are picked from each identity in turn. */
  snapshots: v.array(StoredSnapshot),
  /** Every id, described or not. Absent when the coverage is `Partial`. */
  ids: v.optional(v.array(v.string())),
  snapshotCount: v.number(),
  /** The sum over each identity's newest snapshot. */
  totalSizeBytes: v.number(),
  /** How many snapshots each hostname has, described or not; the 1000 with the most. */
  hostnames: v.array(v.object({ hostname: v.string(), count: v.number() })),
});
export type Catalog = v.InferOutput<typeof Catalog>;

export const BootstrapResult = v.object({
  uniqueId: v.string(),
  created: v.boolean(),
  /** Which one opened it, if the Secret holds two. */
  password: v.optional(v.picklist(['present', 'previous'])),
  parameters: ObservedParameters,
  indexBlobCount: count,
  /**
   * There if a scan was ordered, or if the repository was just created. If the scan failed or ran out of time, a
   * `CatalogScanFailed` warning says why instead.
   */
  catalog: v.optional(Catalog),
  /** There if `questions` were asked, and the listing left nothing out. */
  resolved: v.optional(ResolveResult),
  /** Reasons: `ParametersNotApplied`, `MaintenanceOwnerNotSet`, `IndexBlobsNotCounted`, `CatalogScanFailed`. */
  warnings: v.array(Warning),
});
