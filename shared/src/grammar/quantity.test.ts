import { expect, it } from 'vitest';
import { parseQuantity, quantityExceeds } from './quantity.ts';

it.each([
  ['1.5Ki', 1536],
  ['500m', 0.5],
  ['1e3', 1000],
  ['1E', 1e18],
  ['-.5k', -500],
  ['3u', 3e-6],
  [2, 2],
])('reads %j', (text, value) => expect(parseQuantity(text)).toBe(value));

it.each(['', '.', 'Gi', '1K', '1GiB', '1 Gi', '1e999999999'])('refuses %j', (text) =>
  expect(parseQuantity(text)).toBeUndefined(),
);

it('compares without rounding', () => {
  expect(quantityExceeds('1152921504606846977', '1Ei')).toBe(true);
  expect(quantityExceeds('1152921504606846976', '1Ei')).toBe(false);
  expect(quantityExceeds('0.3', '300m')).toBe(false);
  expect(quantityExceeds('lots', '1')).toBe(false);
});
