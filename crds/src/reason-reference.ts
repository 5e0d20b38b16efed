// The text of docs/reasons.md.
import { NOTES } from '@kopiur/shared/api/notes';
import { type Explanation, REASONS } from '@kopiur/shared/api/reasons';
import { code, table } from './markdown.ts';

const INTRODUCTION = `# Reasons

Every reason that a condition or an Event can have. Search this page for the one that \`kubectl describe\` shows. Its
message there names the objects concerned, and often the command that goes on.

Exactly one of the conditions \`Ready\`, \`Reconciling\` and \`Stalled\` is true. \`Reconciling\` goes on by itself once its cause
has passed, and \`Stalled\` needs you. Other conditions tell of trouble that leaves the object \`Ready\`.

A reason that is not here was written by another release, or by the Rust operator.`;

const NOTES_INTRODUCTION = `A pass keeps nothing in memory for the next one. What the API has no field for is stored under \`status.pass\`.
Read these notes to see why work waits, but do not edit them or build on them.`;

export function reasonReference(): string {
  const groups = Object.entries<Record<string, Explanation>>(REASONS).flatMap(([heading, reasons]) => [
    `## ${heading}`,
    table(
      ['Reason', 'Meaning', 'What to do'],
      Object.entries(reasons).map(([reason, { means, fix = '' }]) => [code(reason), means, fix]),
    ),
  ]);
  const notes = table(
    ['Key', 'On', 'Holds'],
    NOTES.map(({ key, on, holds }) => [code(key), on.join(', '), holds]),
  );
  return `${[INTRODUCTION, ...groups, '## What a pass remembers', NOTES_INTRODUCTION, notes].join('\n\n')}\n`;
}
