// A kopia snapshot, as orders name it and results describe it.

import * as v from 'valibot';
import { ResolvedIdentity } from '../api/common.ts';
import { StoredReason } from '../api/reason.ts';
import { Recorded } from '../api/snapshot.ts';

/** The operator's kopia pins: for `spec.pin`, as the Rust operator sets it, and for a `deletionPolicy` that keeps data. */
export const PINS = { pin: 'kopiur-retain', deletionPolicy: 'kopiur-keep' } as const;

/** The one file in the backup of a block device. */
export const DEVICE_IMAGE = 'kopiur-block-device.img';

/** Why a backup of the other kind does not go into a claim of this mode. */
export function modeMismatch(claimMode: 'Block' | 'Filesystem'): string {
  return claimMode === 'Block'
    ? 'The backup holds files, and the claim is a block device. Nothing was written. Restore into a claim with volumeMode: Filesystem.'
    : `The backup is of a block device, and the claim is a file system. Nothing was written. Restore into a claim with volumeMode: Block, or ask for the image as a file with selection.paths: [${DEVICE_IMAGE}].`;
}

/** On a stream's manifest until the dump is known to be whole. One that bears it is no backup. */
export const UNCONFIRMED_PIN = 'kopiur-unconfirmed';

export const FullIdentity = v.object({ username: v.string(), hostname: v.string(), sourcePath: v.string() });
export type FullIdentity = v.InferOutput<typeof FullIdentity>;

/** Always complete and without fatal errors: results never describe any other. */
export const StoredSnapshot = v.object({
  id: v.string(),
  identity: FullIdentity,
  /** RFC 3339, to the nanosecond. Keep `startTime` as it is: it finds the snapshot again when its id changes. */
  startTime: v.string(),
  endTime: v.string(),
  /** Its place in the history, if one that was there before it bears a later time. See `placeOf`. */
  orderTime: v.optional(v.string()),
  sizeBytes: v.number(),
  files: v.number(),
  /** Entries that could not be read and were left out, under `errorHandling`. */
  filesFailed: v.number(),
  /** Whether it has the operator's pin. */
  pinned: v.boolean(),
  /** All of its pins, whoever set them. Absent if it has none. */
  pins: v.optional(v.array(v.string())),
  /** At most 1024 bytes. Like the fields below, it was written by whoever can write to the repository. */
  description: v.optional(v.string()),
  recorded: v.optional(Recorded),
  /** The UID of the Snapshot object whose backup wrote it. */
  snapshotUid: v.optional(v.string()),
  /** The installation that made it. */
  writer: v.optional(v.string()),
});
export type StoredSnapshot = v.InferOutput<typeof StoredSnapshot>;

/**
 * Names one snapshot. An id under another identity is refused. Pinning changes ids, so an id that is not there is
 * looked up by identity and exact `startTime`.
 */
export const SnapshotLocator = v.object({
  id: v.string(),
  /** Without `sourcePath`, any path of that user and host. */
  identity: ResolvedIdentity,
  startTime: v.optional(v.string()),
});
export type SnapshotLocator = v.InferOutput<typeof SnapshotLocator>;

/** Something that went wrong without failing the run. `reason` suits an Event. */
export const Warning = v.object({ reason: StoredReason, message: v.string() });
export type Warning = v.InferOutput<typeof Warning>;
