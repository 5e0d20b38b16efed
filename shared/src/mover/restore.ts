// Write one snapshot into a folder or onto a device. A snapshot that is absent, incomplete or under another identity fails as NotFound.

import * as v from 'valibot';
import type { Failure } from '../api/common.ts';
import type { Reason } from '../api/reason.ts';
import { RestoreOptions } from '../api/restore.ts';
import { Connection } from './connection.ts';
import { failedAtConnect } from './failure.ts';
import { SnapshotLocator, StoredSnapshot, Warning } from './stored.ts';
import { StreamFile } from './stream.ts';

/**
 * `only`: write nothing, and fail with `TARGET_EMPTY` or `TARGET_HOLDS_DATA` as `failure.op`. `first`: restore, unless
 * the top folder is closed to the mover, which is `TARGET_EMPTY` or `TARGET_OWNED_BY`. As these are failures, a lost
 * result never passes for a restore.
 */
const Look = v.picklist(['only', 'first']);
export type Look = v.InferOutput<typeof Look>;
export const TARGET_EMPTY = 'look: empty';
export const TARGET_HOLDS_DATA = 'look: data';
/** Followed by `uid:gid`. */
export const TARGET_OWNED_BY = 'look: owner ';

/** What a listing has told of a usable snapshot. A manifest never changes, so this holds for as long as its id exists. */
export const KnownSnapshot = v.object({ snapshot: StoredSnapshot, rootObject: v.string() });

export const RestoreOrder = v.object({
  op: v.literal('restore'),
  repository: Connection,
  snapshot: SnapshotLocator,
  /** Spares the mover a listing of its own. */
  known: v.optional(KnownSnapshot),
  /** `mounts.restore` in a pod. */
  targetPath: v.string(),
  /** `targetPath` is a block device. */
  device: v.optional(v.boolean()),
  options: v.optional(RestoreOptions),
  /** `selection.paths`: only these entries, each to its own place. */
  paths: v.optional(v.array(v.string())),
  /** Send this file to a relay, and write nothing to `targetPath`. */
  stream: v.optional(StreamFile),
  look: v.optional(Look),
  /** An app runs on the target, so a file that differs afterwards is a warning and no failure. */
  inUse: v.optional(v.boolean()),
});

/** The warnings that say that the target differs from the backup. The others say that something did not come back. */
export const DIFFERENCES: readonly Reason[] = ['StaleJournal', 'ExtraFilesKept', 'OwnersDiffer', 'ModesDiffer'];

export const RestoreResult = v.object({
  /** What was restored. Its id differs from the order's if that was stale. */
  snapshot: StoredSnapshot,
  filesRestored: v.number(),
  bytesRestored: v.number(),
  /** The gravest first. */
  warnings: v.array(Warning),
});

/** Only then does a second run mend a file that the first left unfinished. kopia gives a file its full size first. */
export function overwrites(options: v.InferOutput<typeof RestoreOrder>['options']): boolean {
  return !options?.skipExisting && options?.overwriteFiles !== false;
}

/** `failure.op` between opening the repository and the first write. */
export const PREPARE_STEP = 'restore prepare';

export function failedBeforeWriting(failure: Failure): boolean {
  return failedAtConnect(failure) || failure.op === PREPARE_STEP || failure.op === 'snapshot list';
}

/** The termination message from a restore's start until its first write, so that even a pod that is killed tells. */
export const NOT_WRITING_YET = 'The mover had not begun to write.';
