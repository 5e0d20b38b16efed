// Mirror a repository's blobs. Storage that holds anything but this repository's mirror is refused.
import * as v from 'valibot';
import { Connection } from './connection.ts';
import { SnapshotLocator } from './stored.ts';

const flag = v.optional(v.boolean());
const count = v.optional(v.number());

/** `spec.sync` fits, and so does `spec.seed.sync`. */
export const SyncOptions = v.object({
  parallel: count,
  deleteExtra: flag,
  mustExist: flag,
  times: flag,
  update: flag,
  maxDownloadSpeedBytesPerSecond: count,
  maxUploadSpeedBytesPerSecond: count,
});
export type SyncOptions = v.InferOutput<typeof SyncOptions>;

/** What the controller knows about losses, which the storage alone does not show. */
export const MirrorGuard = v.object({
  /** Backups that vanished from the source without being deleted. */
  lost: v.optional(v.array(SnapshotLocator)),
  /** The `index` of the last refusal. */
  index: v.optional(v.string()),
  /** The tokens of the losses that a person has accepted. */
  accepted: v.optional(v.array(v.string())),
});
export type MirrorGuard = v.InferOutput<typeof MirrorGuard>;

export const Refusal = v.object({
  /** What the mirror would lose. */
  message: v.string(),
  /** All that must be accepted for the run to go on. */
  tokens: v.array(v.string()),
  /** The newest index blob that only the mirror has. */
  index: v.optional(v.string()),
});
export type Refusal = v.InferOutput<typeof Refusal>;

export const SyncOrder = v.object({
  op: v.literal('sync'),
  source: Connection,
  /** Under another `envPrefix`, with the source's password. */
  destination: Connection,
  options: v.optional(SyncOptions),
  guard: v.optional(MirrorGuard),
});

/** What this run copied. kopia rounds the bytes. With `refusal` it stopped short, and the run has failed. */
export const SyncResult = v.object({ blobs: v.number(), bytes: v.number(), refusal: v.optional(Refusal) });
