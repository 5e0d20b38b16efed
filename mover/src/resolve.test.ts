import { expect, it } from 'vitest';
import { answer } from './resolve.ts';
import { APP, idOf, manifest, timeOf } from './testing/manifests.ts';

const history = [
  manifest(1, { endTime: timeOf(5) }),
  manifest(2, { endTime: '2026-01-01T00:02:00.000000002Z' }),
  manifest(8, { summ: { numFailed: 1 } }),
  manifest(9, { incomplete: 'checkpoint' }),
];

it.each([
  ['the one that ended last, not a failed one', {}, idOf(1)],
  ['the newest for a negative offset', { offset: -1 }, idOf(1)],
  ['one that ended exactly at asOf', { asOf: '2026-01-01T01:02:00.000000002+01:00' }, idOf(2)],
  ['none that ended after asOf', { asOf: '2026-01-01T00:02:00.000000001Z' }, 'none'],
  ['an error, not none, for a malformed asOf', { asOf: 'yesterday' }, 'error'],
])('answers with %s', (_, question, expected) => {
  const { snapshot, outcome } = answer(history, { key: 'a', identity: APP, ...question });
  expect(snapshot?.id ?? outcome).toBe(expected);
});
