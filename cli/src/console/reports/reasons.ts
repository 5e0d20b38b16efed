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

const BY_REASON = new Map(GATES.map((gate) => [gate.reason, gate]));

/** For the first reason in a line such as `Backup x failed: MoverJobFailed: …`. */
export function gateIn(line: string): (typeof GATES)[number] | undefined {
  return BY_REASON.get(/(?:^|: )([A-Z][A-Za-z]+)(?::|$)/.exec(line)?.[1] ?? '');
}
