// kopia reports progress only as text for people.
import type { Progress } from '@kopiur/shared/mover/protocol';

export const PROGRESS_FLAGS = ['--progress', '--progress-update-interval=5s'];
/** kopia then takes what the whole file system holds for its estimate, which is of no use on a shared one. */
export const NO_WALK_FLAG = '--progress-estimation-type=rough';

const SIZE = String.raw`([\d.]+ [KMGTP]?B)`;
const UPLOADING = new RegExp(String.raw`\d+ hashing, (\d+) hashed \(${SIZE}\), (\d+) cached \(${SIZE}\)`);
const ESTIMATE = new RegExp(`, estimated ${SIZE}`);
const RESTORING = new RegExp(String.raw`^Processed (\d+) \(${SIZE}\) of \d+ \(${SIZE}\)`);
const RESTORED = new RegExp(String.raw`^Restored (\d+) files, \d+ directories and \d+ symbolic links \(${SIZE}\)`);

/** `expectedBytes` replaces kopia's estimate. Once it is exceeded, the total is unknown. */
export function backupProgress(line: string, expectedBytes?: number): Progress | undefined {
  const [found, hashed, hashedSize, cached, cachedSize] = UPLOADING.exec(line) ?? [];
  if (!found) return undefined;
  const estimate = ESTIMATE.exec(line)?.[1];
  const soFar = { files: Number(hashed) + Number(cached), bytes: bytesOf(hashedSize) + bytesOf(cachedSize) };
  if (expectedBytes) return { ...soFar, totalBytes: soFar.bytes <= expectedBytes ? expectedBytes : undefined };
  return { ...soFar, totalBytes: estimate ? bytesOf(estimate) : undefined };
}

/** Its count takes in folders and links. */
export function restoreProgress(line: string): Progress | undefined {
  const [found, entries, size, total] = RESTORING.exec(line) ?? [];
  return found ? { files: Number(entries), bytes: bytesOf(size), totalBytes: bytesOf(total) } : undefined;
}

export interface RestoreTotals {
  files: number;
  bytes: number;
  ignoredErrors: number;
}

export function restoreTotals(line: string): RestoreTotals | undefined {
  const [found, files, size] = RESTORED.exec(line) ?? [];
  const ignoredErrors = Number(/ignored (\d+) errors/.exec(line)?.[1] ?? 0);
  return found ? { files: Number(files), bytes: bytesOf(size), ignoredErrors } : undefined;
}

const SYNCED = new RegExp(String.raw`Copied (\d+) blobs \(${SIZE}\)`);

/** Its files are blobs. */
export function syncProgress(line: string): Progress | undefined {
  const [found, blobs, size] = SYNCED.exec(line) ?? [];
  return found ? { files: Number(blobs), bytes: bytesOf(size) } : undefined;
}

const DURATION = String.raw`-?(?:[\d.]+(?:ms|µs|ns|h|m|s))+?`;
const WHOLE_REPORT = new RegExp(
  `^(?:${[
    String.raw`Processed \d+ \([^)]*\) of \d+ \([^)]*\)(?:, skipped \d+ \([^)]*\))?(?:, ignored \d+ errors)?(?: \S+ \S+ \([^)]*%\) remaining ${DURATION})?\.(?!\d)`,
    String.raw` . \d+ hashing, .*?, (?:estimating\.\.\.|estimated .*?%\) ${DURATION} left)`,
    String.raw` +Copied \d+ blobs \([^)]*\), Speed: .*?, ETA: (?:unknown|\S+ \([^)]*\))`,
  ].join('|')}) *`,
);

/** A report of progress has no line break, so whatever kopia says next, such as its error, lands on the same line. */
export function splitProgress(line: string): string[] {
  const report = WHOLE_REPORT.exec(line)?.[0];
  return report ? [report, line.slice(report.length)] : [line];
}

function bytesOf(size = '0 B'): number {
  const [amount, unit = 'B'] = size.split(' ');
  return Math.round(Number(amount) * 1000 ** ['B', 'KB', 'MB', 'GB', 'TB', 'PB'].indexOf(unit));
}
