import { type Columns, formatSpan, relativeTime } from './columns.ts';

interface Proof {
  lastProven?: string | undefined;
  lastRestoreSeconds?: number | undefined;
}

/** When a drill last passed, and how long a trial restore took. No columns until a deep verification has passed. */
export function proofColumns<Row>(rows: readonly Row[], proofOf: (row: Row) => Proof | undefined): Columns<Row> {
  if (!rows.some((row) => proofOf(row)?.lastRestoreSeconds !== undefined)) return {};
  return {
    'LAST-PROVEN': (row) => relativeTime(proofOf(row)?.lastProven, Date.now()),
    'RESTORE-TOOK': (row) => {
      const seconds = proofOf(row)?.lastRestoreSeconds;
      return seconds === undefined ? undefined : formatSpan(seconds * 1000);
    },
  };
}
