import { expect, it } from 'vitest';
import { simulate } from './simulation.ts';
import { anyWorld, stories } from './worlds.ts';

it.each(Object.entries(stories))('keeps its promises through %s', async (name, story) => {
  expect((await simulate(name, story)).writes).toBeGreaterThan(0);
});

it.each([1, 2, 3])('keeps its promises in the changing world of seed %i', async (seed) => {
  expect((await simulate('any world', anyWorld, { seed })).ledger.changes).toHaveLength(4);
});
