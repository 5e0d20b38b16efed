// Check that the snapshots of one user and host can be read. A run that finds none fails.
import * as v from 'valibot';
import { Connection } from './connection.ts';

const count = v.optional(v.number());

export const VerifyOrder = v.object({
  op: v.literal('verify'),
  repository: Connection,
  username: v.string(),
  hostname: v.string(),
  /** A source that is not `required` may have no snapshot yet. */
  sources: v.array(v.object({ path: v.string(), required: v.boolean() })),
  check: v.variant('tier', [
    v.object({
      tier: v.literal('quick'),
      filesPercent: count,
      parallel: count,
      fileParallelism: count,
      fileQueueLength: count,
      maxErrors: count,
    }),
    /** Restores each source's newest snapshot under `scratchPath`, one after another. */
    v.object({
      tier: v.literal('deep'),
      scratchPath: v.string(),
      parallel: count,
      /** For a drill: the sources that stay there, each in the `keptFolder` of its place in this list. */
      keep: v.optional(v.array(v.string())),
    }),
  ]),
});

export function keptFolder(index: number): string {
  return `source-${index}`;
}

export const VerifyResult = v.object({
  /** The newest snapshot of each source that has one. In a deep run, `files` counts those that were restored. */
  verified: v.array(v.object({ path: v.string(), id: v.string(), files: v.number(), bytes: v.number() })),
  /** How long a deep run's restores took. */
  restoreSeconds: count,
});
