import { expect, it } from 'vitest';
import { kopiaOptions, restoreFlags } from './restore.ts';

it('passes true and false to kopia as switches, and nothing for what is not set', () => {
  expect(restoreFlags({})).toEqual([]);
  expect(restoreFlags({ overwriteFiles: false, skipOwners: true, parallel: 2 })).toEqual([
    '--no-overwrite-files',
    '--skip-owners',
    '--parallel=2',
  ]);
});

it("writes no holes where the blocks are larger than kopia's buffer", () => {
  expect([4096, 2 ** 20].map((bytes) => kopiaOptions({}, bytes).writeSparseFiles)).toEqual([true, false]);
});
