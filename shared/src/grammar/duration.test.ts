import { expect, it } from 'vitest';
import { parseDuration } from './duration.ts';

it.each([
  ['45s', 45],
  ['20m', 1200],
  [' +2 h ', 7200],
  ['600', 600],
  ['0', 0],
  [`${'0'.repeat(40)}7`, 7],
  ['18446744073709551615', 2 ** 64],
])('reads %j', (text, seconds) => expect(parseDuration(text)).toBe(seconds));

it.each(['', 'h', '1h30m', '1.5h', '250ms', '7d', '-1m', '2H', '1e3', '18446744073709551616', '5124095576030432h'])(
  'refuses %j',
  (text) => expect(parseDuration(text)).toBeUndefined(),
);
