import * as v from 'valibot';
import type { REASONS } from './reasons.ts';

type Groups = typeof REASONS;

/** The reason of a condition or an Event. To add one, explain it in reasons.ts. */
export type Reason = { [Heading in keyof Groups]: keyof Groups[Heading] }[keyof Groups];

/**
 * A reason that was read: from a status, or from a mover. Another release or operator may have written it, so it need
 * not be in the table. Such a one equals none of ours, and is passed on as it is.
 */
export function readReason(text: string): Reason {
  return text as Reason;
}

export const StoredReason = v.pipe(v.string(), v.transform(readReason));
