import { expect, it } from 'vitest';
import { restoreFlags } from './restore.ts';

it('passes true and false to kopia as switches, and nothing for what is not set', () => {
  expect(restoreFlags({})).toEqual([]);
  expect(restoreFlags({ enableFileDeletion: false, skipOwners: true, parallel: 2 })).toEqual([
    '--no-delete-extra',
    '--skip-owners',
    '--parallel=2',
  ]);
});
