import type { Retention } from '../api/index.ts';
import { liesAhead } from '../base/future.ts';

export interface Dated {
  /** Breaks ties. */
  name: string;
  /** When it ended, in epoch milliseconds. */
  time: number;
  /** Its place in the history, where that differs from its time. */
  place?: number | undefined;
  pinned?: boolean | undefined;
}

export type KeepRule = 'latest' | 'hourly' | 'daily' | 'weekly' | 'monthly' | 'annual' | 'pin' | 'clock';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** Each rule's count, and the UTC period that a row falls in. */
const RULES: [KeepRule, keyof Retention, (time: number, position: number) => number][] = [
  ['latest', 'keepLatest', (_, position) => position],
  ['hourly', 'keepHourly', (time) => Math.floor(time / HOUR)],
  ['daily', 'keepDaily', (time) => Math.floor(time / DAY)],
  // ISO weeks run from Monday, and 1 January 1970 was a Thursday.
  ['weekly', 'keepWeekly', (time) => Math.floor((time + 3 * DAY) / (7 * DAY))],
  ['monthly', 'keepMonthly', (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth()],
  ['annual', 'keepAnnual', (time) => new Date(time).getUTCFullYear()],
];

export function keepsSomething(retention: Retention): boolean {
  return RULES.some(([, count]) => (retention[count] ?? 0) > 0);
}

/**
 * The backups of one history, newest first, each with the rules that keep it. A row that no rule keeps is pruned.
 * Backups that have stopped never age away: `now` only tells which rows are dated in the future.
 *
 * @throws if `retention` keeps nothing, or a row has no time.
 * @example
 * applyRetention(rows, { keepDaily: 7 }).filter(({ keptBy }) => keptBy.length === 0);
 */
export function applyRetention<Row extends Dated>(
  rows: readonly Row[],
  retention: Retention,
  now: number = Number.POSITIVE_INFINITY,
): { row: Row; keptBy: KeepRule[] }[] {
  if (!keepsSomething(retention)) throw new Error('A retention that keeps nothing is never applied.');
  if (rows.some(({ time }) => Number.isNaN(time))) throw new Error('Retention needs the time of every backup.');
  const sorted = rows.toSorted(
    (a, b) => (b.place ?? b.time) - (a.place ?? a.time) || Number(a.name > b.name) - Number(a.name < b.name),
  );
  const kept = count(sorted, retention);
  // A wrong date takes a period from a right one. Which is which cannot be known, so each reading keeps its own.
  const readings = [withoutTooLate(sorted), withoutTooEarly(sorted.filter(({ time }) => !liesAhead(time, now)))];
  for (const reading of readings.filter(({ length }) => length < sorted.length))
    for (const row of count(reading, retention).keys()) if (!kept.has(row)) kept.set(row, ['clock']);
  return sorted.map((row) => ({ row, keptBy: [...(kept.get(row) ?? []), ...(row.pinned ? ['pin' as const] : [])] }));
}

function count<Row extends Dated>(newestFirst: readonly Row[], retention: Retention): Map<Row, KeepRule[]> {
  const kept = new Map<Row, KeepRule[]>();
  for (const [rule, field, periodOf] of RULES) {
    const periods = new Set<number>();
    for (const [position, row] of newestFirst.entries()) {
      if (periods.size >= (retention[field] ?? 0)) break;
      const period = periodOf(row.time, position);
      if (!periods.has(period)) kept.set(row, [...(kept.get(row) ?? []), rule]);
      periods.add(period);
    }
  }
  return kept;
}

/** Without the rows that are dated after one that followed them. */
function withoutTooLate<Row extends Dated>(newestFirst: readonly Row[]): Row[] {
  let earliest = Number.POSITIVE_INFINITY;
  return newestFirst.filter(({ time }) => {
    earliest = Math.min(earliest, time);
    return !liesAhead(time, earliest);
  });
}

/** Without the rows that are dated before one that they followed. */
function withoutTooEarly<Row extends Dated>(newestFirst: readonly Row[]): Row[] {
  let latest = Number.NEGATIVE_INFINITY;
  const inOrder = ({ time }: Row): boolean => {
    latest = Math.max(latest, time);
    return !liesAhead(latest, time);
  };
  return newestFirst.toReversed().filter(inOrder).reverse();
}
