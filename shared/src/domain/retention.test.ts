import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, it } from 'vitest';
import { applyRetention } from './retention.ts';

const kept = (rows, retention) =>
  applyRetention(rows, retention).flatMap(({ row, keptBy }) => (keptBy.length ? [row.name] : []));

it('names the rules that keep each backup', () => {
  const expected = [
    ['2026-01-05T14', 'latest daily weekly monthly'],
    ['2026-01-05T08', 'latest'],
    ['2026-01-05T02', ''],
    ['2026-01-04T02', 'daily weekly'],
    ['2026-01-01T02', ''],
    ['2025-12-31T02', 'monthly'],
    ['2025-12-28T02', 'weekly'],
    ['2025-12-20T02', 'pin'],
    ['2025-11-30T02', 'monthly'],
    ['2025-11-02T02', ''],
  ];
  const rows = expected.map(([name, rules]) => ({ name, time: Date.parse(`${name}:00:00Z`), pinned: rules === 'pin' }));
  const verdicts = applyRetention(rows.toReversed(), { keepLatest: 2, keepDaily: 2, keepWeekly: 3, keepMonthly: 3 });
  expect(verdicts.map(({ row, keptBy }) => [row.name, keptBy.join(' ')])).toEqual(expected);
});

it('refuses a retention that keeps nothing, and a backup without a time', () => {
  expect(() => applyRetention([], { keepDaily: 0 })).toThrow('keeps nothing');
  expect(() => applyRetention([{ name: 'a', time: Number.NaN }], { keepDaily: 1 })).toThrow('time');
});

describe('for any history', () => {
  const seeded = { seed: 20260105, numRuns: 400 };
  const formats = {
    keepHourly: 'yyyy-MM-dd HH',
    keepDaily: 'yyyy-MM-dd',
    keepWeekly: 'kkkk-WW',
    keepMonthly: 'yyyy-MM',
    keepAnnual: 'yyyy',
  };
  const retentions = fc
    .record(Object.fromEntries(['keepLatest', ...Object.keys(formats)].map((key) => [key, fc.nat(5)])), {
      requiredKeys: [],
    })
    .filter((retention) => Object.values(retention).some((count) => count > 0));
  // Half hours around a New Year, dense or sparse, so that ties and every kind of boundary occur.
  const halfHours = fc.oneof(
    fc.integer({ min: -6, max: 6 }),
    fc.integer({ min: -500, max: 500 }),
    fc.integer({ min: -60_000, max: 60_000 }),
  );
  const histories = fc
    .array(fc.record({ at: halfHours, pin: fc.nat(9) }), { minLength: 1, maxLength: 30, size: 'max' })
    .map((rows) =>
      rows.map(({ at, pin }, index) => ({
        name: `s${index}`,
        time: Date.UTC(2027, 0, 1) + at * 1_800_000,
        pinned: pin === 0,
      })),
    );

  /** Judges each row alone, by counting what is newer, with luxon's calendar. */
  function bruteForce(rows, retention) {
    const periods = new Map(rows.map((row) => [row, DateTime.fromMillis(row.time, { zone: 'utc' })]));
    return rows.filter((row) => {
      const newer = rows.filter((other) => other.time > row.time || (other.time === row.time && other.name < row.name));
      const firstOfAKeptPeriod = Object.entries(formats).some(([key, format]) => {
        if (!retention[key]) return false;
        const taken = new Set(newer.map((other) => periods.get(other).toFormat(format)));
        return !taken.has(periods.get(row).toFormat(format)) && taken.size < retention[key];
      });
      return row.pinned || newer.length < (retention.keepLatest ?? 0) || firstOfAKeptPeriod;
    });
  }

  it('never drops the newest or a pinned backup', () => {
    const property = fc.property(histories, retentions, (rows, retention) => {
      const survivors = rows.filter(({ name }) => kept(rows, retention).includes(name));
      expect(Math.max(...survivors.map(({ time }) => time))).toBe(Math.max(...rows.map(({ time }) => time)));
      expect(survivors).toEqual(expect.arrayContaining(rows.filter(({ pinned }) => pinned)));
    });
    fc.assert(property, seeded);
  });

  it('gives the same answer in any order', () => {
    const shuffled = histories.chain((rows) =>
      fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })),
    );
    const property = fc.property(shuffled, retentions, ([rows, others], retention) => {
      expect(applyRetention(others, retention)).toEqual(applyRetention(rows, retention));
    });
    fc.assert(property, seeded);
  });

  it('agrees with a brute-force model', () => {
    const property = fc.property(histories, retentions, (rows, retention) => {
      expect(kept(rows, retention).sort()).toEqual(
        bruteForce(rows, retention)
          .map(({ name }) => name)
          .sort(),
      );
    });
    fc.assert(property, { ...seeded, numRuns: 200 });
  });
});
