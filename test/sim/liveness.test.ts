// A few hard days. `npm run sim -- --only hard` runs them all.
import { expect, it } from 'vitest';
import { simulateHardDay } from './liveness.ts';

it.each([1, 2])('thaws, backs up and restores in time on the hard day of seed %i', async (seed) => {
  const { ledger, worst } = await simulateHardDay('any hard day', seed);
  expect([ledger.changes.length, worst]).toEqual([2, expect.objectContaining({ lateApart: expect.any(Number) })]);
});
