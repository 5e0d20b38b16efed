import { expect, it } from 'vitest';
import { pausesAfter, pausesUntil, retryTime } from './retry.ts';

const NOW = Date.parse('2026-03-02T10:00:00Z');

it('doubles the pause up to its limit', () => {
  expect([0, 1, 2, 3, 5000].map((failures) => retryTime('resolve', 0, failures) / 1000)).toEqual([10, 10, 20, 40, 300]);
});

it.each([
  ['a moment ago', '2026-03-02T09:59:00Z', true],
  ['long enough ago', '2026-03-02T09:45:00Z', false],
  ['by a clock that was a day ahead', '2026-03-03T10:00:00Z', false],
  ['at a time that cannot be read', 'soon', false],
])('after a failure %s, a pause lasts or not, in both stored forms', (_, failedAt, pauses) => {
  expect(pausesAfter('pin', NOW, failedAt)).toBe(pauses);
  expect(pausesUntil('pin', NOW, retryTime('pin', Date.parse(failedAt)))).toBe(pauses);
});
