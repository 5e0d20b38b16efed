// Write one snapshot into a folder. A snapshot that is absent, incomplete or under another identity fails as NotFound.
import * as v from 'valibot';
import { RestoreOptions } from '../api/restore.ts';
import { Connection } from './connection.ts';
import { SnapshotLocator, StoredSnapshot, Warning } from './stored.ts';

export const RestoreOrder = v.object({
  op: v.literal('restore'),
  repository: Connection,
  snapshot: SnapshotLocator,
  /** `mounts.restore` in a pod. */
  targetPath: v.string(),
  options: v.optional(RestoreOptions),
  /** `selection.paths`: only these entries, each to its own place. */
  paths: v.optional(v.array(v.string())),
});

export const RestoreResult = v.object({
  /** What was restored. Its id differs from the order's if that was stale. */
  snapshot: StoredSnapshot,
  filesRestored: v.number(),
  bytesRestored: v.number(),
  /** Reason: `RestoreErrorsIgnored`. */
  warnings: v.array(Warning),
});
