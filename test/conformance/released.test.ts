import { expect, it } from 'vitest';
import { released, surface } from './surface.ts';

const without = (names, others) => names.filter((name) => !others.includes(name));

it('still has every name that was released', () => {
  expect(without(released(), surface()), 'Users rely on these. Bring them back.').toEqual([]);
});

it('has every name on the list of what was released', () => {
  expect(without(surface(), released()), 'Run `npm run released` to add these.').toEqual([]);
});
