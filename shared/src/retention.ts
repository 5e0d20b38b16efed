import type { Retention } from './api/index.ts';

export interface Dated {
  /** Breaks ties. */
  name: string;
  /** When it ended, in epoch milliseconds. */
  time: number;
  pinned?: boolean | undefined;
}

export type KeepRule = 'latest' | 'hourly' | 'daily' | 'weekly' | 'monthly' | 'annual' | 'pin';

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

/**
 * The backups of one volume in one repository, newest first, each with the rules that keep it. A row that no rule
 * keeps is pruned. The current time plays no part, so backups that have stopped never age away.
 *
 * @throws if `retention` keeps nothing, or a row has no time.
 * @example
 * applyRetention(rows, { keepDaily: 7 }).filter(({ keptBy }) => keptBy.length === 0);
 */
export function applyRetention<Row extends Dated>(
  rows: readonly Row[],
  retention: Retention,
): { row: Row; keptBy: KeepRule[] }[] {
  if (!RULES.some(([, count]) => (retention[count] ?? 0) > 0))
    throw new Error('A retention that keeps nothing is never applied.');
  if (rows.some(({ time }) => Number.isNaN(time))) throw new Error('Retention needs the time of every backup.');
  const verdicts = rows
    .toSorted((a, b) => b.time - a.time || Number(a.name > b.name) - Number(a.name < b.name))
    .map((row): { row: Row; keptBy: KeepRule[] } => ({ row, keptBy: [] }));
  for (const [rule, count, periodOf] of RULES) {
    const periods = new Set<number>();
    for (const [position, { row, keptBy }] of verdicts.entries()) {
      if (periods.size >= (retention[count] ?? 0)) break;
      const period = periodOf(row.time, position);
      if (!periods.has(period)) keptBy.push(rule);
      periods.add(period);
    }
  }
  for (const { row, keptBy } of verdicts) if (row.pinned) keptBy.push('pin');
  return verdicts;
}
