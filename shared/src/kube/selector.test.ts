import { expect, it } from 'vitest';
import { matchesSelector } from './selector.ts';

it.each([
  ['tier', 'In', true],
  ['tier', 'NotIn', false],
  ['tier', 'Exists', true],
  ['tier', 'DoesNotExist', false],
  ['tier', 'Equals', false],
  ['constructor', 'In', false],
  ['constructor', 'NotIn', true],
  ['constructor', 'Exists', false],
  ['constructor', 'DoesNotExist', true],
  ['constructor', 'Equals', false],
])('%s %s is %s where only tier is set', (key, operator, matches) => {
  expect(matchesSelector({ matchExpressions: [{ key, operator, values: ['gold'] }] }, { tier: 'gold' })).toBe(matches);
});

it('takes everything with an empty selector, and tells an empty label from none', () => {
  expect(matchesSelector({}, undefined)).toBe(true);
  expect(matchesSelector({ matchLabels: { tier: '' } }, {})).toBe(false);
});
