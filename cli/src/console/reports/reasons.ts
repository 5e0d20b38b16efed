// What a reason means and what to do about it, from the table that the manual is made of.
import { type Explanation, REASONS } from '@kopiur/shared/api/reasons';

const GROUPS: Record<string, Record<string, Explanation>> = REASONS;

/** The manual is not served here, so its links become their text. */
function unlinked(markdown: string): string {
  return markdown.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1');
}

/** The reasons on which a user must or may act. */
export const GATES = Object.entries(GROUPS).flatMap(([group, reasons]) =>
  Object.entries(reasons).flatMap(([reason, { means, fix }]) =>
    fix ? { group, reason, means: unlinked(means), fix: unlinked(fix) } : [],
  ),
);

const FIXES = new Map(GATES.map(({ reason, fix }) => [reason, fix]));

/** For the first reason in a line such as `Backup x failed: MoverJobFailed: …`. */
export function fixFor(line: string): string | undefined {
  return FIXES.get(/(?:^|: )([A-Z][A-Za-z]+)(?::|$)/.exec(line)?.[1] ?? '');
}
