import { expect, it } from 'vitest';
import { reclaimedBytes } from './maintain.ts';

const run = (start, data) => ({ start, extra: [{ data }] });

it('adds up the packs, indexes and logs that this run deleted, and no earlier one', () => {
  const before = { 'full-delete-blobs': [run('monday', { deletedTotalSize: 5000 })], 'cleanup-logs': null };
  const after = {
    'full-delete-blobs': [run('tuesday', { deletedTotalSize: 100 }), ...before['full-delete-blobs']],
    'delete-superseded-epoch-indexes': [run('tuesday', { deletedTotalSize: 20 })],
    'cleanup-logs': [run('tuesday', { deletedBlobSize: 3, retainedBlobSize: 900 })],
    'snapshot-gc': [run('tuesday', { deletedContentSize: 7000 })],
  };
  expect(reclaimedBytes(before, after)).toBe(123);
});

it('reports no figure for a run that measured none', () => {
  expect(reclaimedBytes({}, { 'advance-epoch': [run('tuesday', { currentEpoch: 0 })] })).toBeUndefined();
});
