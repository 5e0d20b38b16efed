import { expect, it } from 'vitest';
import { fitBudgets } from './cache.ts';

const GiB = 2 ** 30;
const large = { totalBytes: 500 * GiB, freeBytes: 400 * GiB };

it.each([
  ['take 60% and 15% of a capacity', { capacityBytes: 1000 }, large, [600, 150]],
  ['go by a volume that is smaller than it claims', { capacityBytes: GiB }, { totalBytes: 1000 }, [600, 150]],
  ['shrink to fit', { capacityBytes: 1000, budgets: { contentBytes: 1500, metadataBytes: 300 } }, large, [750, 150]],
  ['leave most of a shared disk alone', {}, { ...large, freeBytes: 2000 }, [600, 150]],
  ['are never zero, which means no limit', { budgets: { contentBytes: 0, metadataBytes: 9 } }, large, [1, 9]],
])('budgets %s', (_, volume, disk, [contentBytes, metadataBytes]) => {
  expect(fitBudgets(volume, disk)).toEqual({ contentBytes, metadataBytes });
});
