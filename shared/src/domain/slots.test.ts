import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseCron } from '../grammar/cron.ts';
import { nextSlot, resolveHashedFields } from './slots.ts';

const uid = '00000000-0000-0000-0000-000000000001';

function matches(cron, from, count, timezone) {
  let after = Date.parse(from);
  return Array.from({ length: count }, () => {
    after = nextSlot({ cron, timezone, uid }, after).match;
    return new Date(after).toISOString().slice(0, 16);
  });
}

it('hashes H and jitter as the Rust operator does', () => {
  expect(resolveHashedFields('H H H H H', uid)).toBe('10 17 17 12 3');
  expect(nextSlot({ cron: 'H 2 * * *', jitterSeconds: 1800, uid }, Date.parse('2026-05-24T00:00Z'))).toEqual({
    match: 1779588600_000,
    at: Date.parse('2026-05-24T02:16:05Z'),
  });
});

it.each([
  ['@monthly', ['2026-02-01', '2026-03-01']],
  ['0 0 L * *', ['2026-01-31', '2026-02-28']],
  ['0 0 LW * *', ['2026-01-30', '2026-02-27']],
  ['0 0 15W 2,8 *', ['2026-02-16', '2026-08-14']],
  ['0 0 1W 8 *', ['2026-08-03', '2027-08-02']],
  ['0 0 31W 4,5 *', ['2026-05-29', '2027-05-31']],
  ['0 0 * * FRI-SUN', ['2026-01-02', '2026-01-03', '2026-01-04', '2026-01-09']],
  ['0 0 * * 0,7', ['2026-01-04', '2026-01-11']],
  ['0 0 * * MON#2,5L', ['2026-01-12', '2026-01-30', '2026-02-09']],
  ['0 0 13 * FRI', ['2026-01-02', '2026-01-09', '2026-01-13']],
  ['0 0 13 * +FRI', ['2026-02-13', '2026-03-13', '2026-11-13']],
  ['0 0 31 2 MON', ['2026-02-02']],
  ['0 0 29 2 *', ['2028-02-29', '2032-02-29']],
  ['0 0 * 2 1#5', ['2044-02-29']],
])('fires %s on the right days', (cron, days) => {
  expect(matches(cron, '2026-01-01T00:00Z', days.length)).toEqual(days.map((day) => `${day}T00:00`));
});

it('has no slot for a day that does not exist, or an hour that the zone always skips', () => {
  expect(nextSlot({ cron: '0 0 31 2,4 *', uid }, 0)).toBeUndefined();
  expect(
    nextSlot({ cron: '*/30 2 * 3 SUN#L', timezone: 'Europe/Oslo', uid }, Date.parse('2026-01-01')),
  ).toBeUndefined();
});

it('throws for what validation refuses, rather than never firing', () => {
  expect(() => nextSlot({ cron: '* * *', uid }, 0)).toThrow('five fields');
  expect(() => nextSlot({ cron: '@daily', timezone: 'Mars/Olympus', uid }, 0)).toThrow('time zone');
});

describe('when the clocks change in Oslo, at 01:00 UTC', () => {
  const times = (cron, from, count) => matches(cron, from, count, 'Europe/Oslo').map((time) => time.slice(8));

  it('fires a skipped fixed time once, as the gap ends', () => {
    expect(times('15,30 2 * * *', '2026-03-28T12:00Z', 2)).toEqual(['29T01:00', '30T00:15']);
  });
  it('fires a repeated fixed time only the first time, wherever the search starts', () => {
    expect(times('30 2 * * *', '2026-10-24T12:00Z', 2)).toEqual(['25T00:30', '26T01:30']);
    expect(times('30 2 * * *', '2026-10-25T01:10Z', 1)).toEqual(['26T01:30']);
  });
  it('lets a step skip the gap', () => {
    expect(times('30 */2 * * *', '2026-03-28T23:00Z', 2)).toEqual(['28T23:30', '29T02:30']);
  });
  it('fires a wildcard in both repeats, in order', () => {
    expect(times('*/30 2 * * *', '2026-10-24T12:00Z', 5)).toEqual([
      '25T00:00',
      '25T00:30',
      '25T01:00',
      '25T01:30',
      '26T01:00',
    ]);
  });
});

it.each(['Europe/Oslo', 'America/New_York', 'Australia/Lord_Howe', 'America/Santiago', 'Antarctica/Troll'])(
  'fires a daily schedule exactly once on each day of a year in %s',
  (timezone) => {
    const dayOf = new Intl.DateTimeFormat('sv', { timeZone: timezone });
    const daily = fc.property(fc.integer({ min: 0, max: 59 }), fc.constantFrom(0, 1, 2, 23), (minute, hour) => {
      const days = matches(`${minute} ${hour} * * *`, '2023-12-30T00:00Z', 371, timezone).map((time) =>
        dayOf.format(new Date(`${time}Z`)),
      );
      const ofYear = days.filter((day) => day.startsWith('2024'));
      expect([ofYear.length, new Set(ofYear).size]).toEqual([366, 366]);
    });
    fc.assert(daily, {
      seed: 8,
      numRuns: 6,
      examples: [
        [15, 0],
        [15, 1],
        [15, 2],
        [15, 23],
      ],
    });
  },
);

it('finds a later slot, or none, for every cron that validation accepts', () => {
  const field = (max, ...extra) => {
    const value = fc.integer({ min: 0, max });
    const item = fc.oneof(
      value,
      fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b).join('-')),
      fc.tuple(fc.oneof(fc.constant('*'), value), value).map((parts) => parts.join('/')),
      fc.constantFrom('', ...extra),
    );
    return fc.oneof(
      fc.constantFrom('*', '*', 'H', ...extra),
      fc.array(item, { minLength: 1, maxLength: 3 }).map(String),
    );
  };
  const fields = [
    field(59),
    field(23),
    field(31, '?', 'L', 'LW', '31W', '30'),
    field(12, 'feb'),
    field(7, '?', '+1', 'FRI-SUN', '2#5', '7L'),
  ];
  const accepted = fc
    .tuple(...fields)
    .map((parts) => parts.join(' '))
    .filter((cron) => 'cron' in parseCron(cron));
  const zones = fc.constantFrom(undefined, 'Europe/Oslo', 'Australia/Lord_Howe', 'Asia/Kathmandu');
  let fired = 0;
  const works = fc.property(
    accepted,
    zones,
    fc.integer({ min: 1.7e12, max: 1.9e12 }),
    fc.nat(86_400),
    (cron, timezone, after, jitterSeconds) => {
      const slot = nextSlot({ cron, timezone, jitterSeconds, uid }, after);
      if (!slot) return;
      fired++;
      expect(slot.match).toBeGreaterThan(after);
      expect(slot.at - slot.match).toBeLessThan(Math.max(1, jitterSeconds * 1000));
      expect(nextSlot({ cron, timezone, jitterSeconds, uid }, slot.match - 1)).toEqual(slot);
    },
  );
  fc.assert(works, { seed: 5, numRuns: 600 });
  expect(fired).toBeGreaterThan(550);
});
