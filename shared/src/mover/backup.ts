// Back up one folder. Repeating an order returns the snapshot that its first success wrote.
import * as v from 'valibot';
import { kopiaPolicyFields } from '../api/policy.ts';
import { Recorded } from '../api/snapshot.ts';
import { Connection } from './connection.ts';
import { FullIdentity, StoredSnapshot } from './stored.ts';

export const BackupSettings = v.object(kopiaPolicyFields);
export type BackupSettings = v.InferOutput<typeof BackupSettings>;

export const BackupOrder = v.object({
  op: v.literal('backup'),
  repository: Connection,
  snapshotUid: v.string(),
  identity: FullIdentity,
  /** Where the source is mounted. It need not be `identity.sourcePath`. */
  mountPath: v.string(),
  policyName: v.string(),
  recorded: Recorded,
  /** A policy's whole `spec` fits: other fields are dropped. */
  settings: BackupSettings,
  /** The user's. Those that break the rules for tags are skipped. */
  tags: v.optional(v.record(v.string(), v.string())),
  description: v.optional(v.string()),
  /** Pin it from the start, which saves a pin Job and a change of id. */
  pin: v.optional(v.boolean()),
});

export const BackupResult = v.object({
  /** Absent if the run was Unchanged. */
  snapshot: v.optional(StoredSnapshot),
});
