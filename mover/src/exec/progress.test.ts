import { expect, it } from 'vitest';
import { backupProgress, splitProgress } from './progress.ts';

it.each([
  'Processed 2 (5 B) of 3 (30 MB).',
  'Processed 2 (1.5 GB) of 3 (30 GB), ignored 1 errors 12.5 MB/s (5.0%) remaining 1h2m3s.  ',
  ' | 1 hashing, 2 hashed (5 B), 0 cached (0 B), uploaded 0 B, estimating...',
  ' * 0 hashing, 2 hashed (5 B), 0 cached (0 B), uploaded 0 B (1 fatal errors), estimated 1.5 GB (10.0%) 1m30s left',
  '  Copied 3 blobs (4 KB), Speed: -, ETA: unknown',
  '  Copied 3 blobs (4 KB), Speed: 1 KB/s, ETA: 3s (2026-01-01 00:00:00 UTC) ',
])('parts an error from the report "%s"', (report) => {
  const error = 'error restoring: no space left on device (a.txt).';
  expect(splitProgress(report + error)).toEqual([report, error]);
});

it("takes the last backup's size for the total, until this one is larger", () => {
  const line = ' | 1 hashing, 2 hashed (5 B), 1 cached (5 B), uploaded 0 B, estimated 1.5 GB (0.0%) 1m30s left';
  const totals = [undefined, 20, 9].map((expected) => backupProgress(line, expected).totalBytes);
  expect(totals).toEqual([1.5e9, 20, undefined]);
});
