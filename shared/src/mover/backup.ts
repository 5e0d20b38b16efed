// Back up one folder or device. Repeating an order returns the snapshot that its first success wrote.
import * as v from 'valibot';
import { kopiaPolicyFields } from '../api/policy.ts';
import { Recorded } from '../api/snapshot.ts';
import { Connection } from './connection.ts';
import { FullIdentity, StoredSnapshot, Warning } from './stored.ts';
import { StreamFile } from './stream.ts';

export const BackupSettings = v.object(kopiaPolicyFields);
export type BackupSettings = v.InferOutput<typeof BackupSettings>;

export const BackupOrder = v.object({
  op: v.literal('backup'),
  repository: Connection,
  snapshotUid: v.string(),
  identity: FullIdentity,
  /** Where the source is mounted. It need not be `identity.sourcePath`. */
  mountPath: v.string(),
  /** Store what a relay sends. `mountPath` is then only a name. */
  stream: v.optional(StreamFile),
  policyName: v.string(),
  /** With `volumeMode: Block`, `mountPath` is a device. */
  recorded: Recorded,
  /** From `writeAppRecord`. */
  appRecord: v.optional(v.string()),
  /** A policy's whole `spec` fits: other fields are dropped. */
  settings: BackupSettings,
  /** No `.kopiaignore` leaves anything out. */
  everything: v.optional(v.boolean()),
  /** The user's. Those that break the rules for tags are skipped. */
  tags: v.optional(v.record(v.string(), v.string())),
  description: v.optional(v.string()),
  /** Pin it from the start, which saves a pin Job and a change of id. */
  pin: v.optional(v.boolean()),
  /** Give it the pin of a `deletionPolicy` that keeps data. */
  keep: v.optional(v.boolean()),
  writer: v.optional(v.string()),
});

export const BackupResult = v.object({
  /** Absent if the run was Unchanged. */
  snapshot: v.optional(StoredSnapshot),
  /** The rest of the history, from a whole listing. The pass holds its records against it. */
  before: v.optional(
    v.object({
      count: v.number(),
      newestId: v.optional(v.string()),
      /** One of the last few that another installation made. It may have ended just before our own last one. */
      rivalId: v.optional(v.string()),
    }),
  ),
  /** What the policy's rules left out. */
  excluded: v.optional(v.object({ files: v.number(), dirs: v.number() })),
  /** Each becomes a Warning, and the condition `BackupFaithful=False`. */
  warnings: v.optional(v.array(Warning)),
});
