// Mirror a repository's blobs. Storage that holds anything but this repository's mirror is refused.
import * as v from 'valibot';
import { Connection } from './connection.ts';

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

export const SyncOrder = v.object({
  op: v.literal('sync'),
  source: Connection,
  /** Under another `envPrefix`, with the source's password. */
  destination: Connection,
  options: v.optional(SyncOptions),
});

/** What this run copied. kopia rounds the bytes. */
export const SyncResult = v.object({ blobs: v.number(), bytes: v.number() });
