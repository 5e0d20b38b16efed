// Tables in the manner of kubectl.
import type { Io } from '../base/io.ts';
import { inert, print, widthOf } from './print.ts';

type Cell = string | number | boolean | undefined;
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const GAP = 2;

/** On a terminal that is too narrow, the `spare` columns are left out, in that order, until the table fits. */
export function printTable<Row>(io: Io, columns: Columns<Row>, rows: readonly Row[], spare: string[] = []): void {
  let shown = Object.entries(columns).map(([title, cellOf]) => {
    const cells = [title, ...rows.map((row) => inert(String(cellOf(row) ?? '') || '-'))];
    return { title, cells, width: cells.reduce((widest, cell) => Math.max(widest, cell.length), 0) + GAP };
  });
  const hidden: string[] = [];
  for (const title of spare.filter((each) => each in columns)) {
    if (shown.reduce((sum, { width }) => sum + width, -GAP) <= widthOf(io.stdout)) break;
    shown = shown.filter((column) => column.title !== title);
    hidden.push(title);
  }
  for (let line = 0; line <= rows.length; line += 1) {
    print(
      io.stdout,
      shown
        .map(({ cells, width }) => cells[line]?.padEnd(width))
        .join('')
        .trimEnd(),
    );
  }
  if (hidden.length > 0) print(io.stdout, `(-o wide shows ${hidden.length} more column(s))`);
}

/** A span in its one or two largest units: 45s, 12m, 3h20m, 9d. */
export function formatSpan(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  const hours = Math.floor(minutes / 60);
  if (minutes < 2) return `${Math.max(0, Math.floor(ms / 1000))}s`;
  if (hours < 2) return `${minutes}m`;
  if (hours < 8) return `${hours}h${minutes % 60 ? `${minutes % 60}m` : ''}`;
  return hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
}

/** `3h ago` or `in 12m`. */
export function relativeTime(time: string | undefined, now: number): string | undefined {
  const span = now - Date.parse(time ?? '');
  if (Number.isNaN(span)) return time;
  return span < -1000 ? `in ${formatSpan(-span)}` : `${formatSpan(span)} ago`;
}
