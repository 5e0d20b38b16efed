// What both kinds of hook share: the time limit, and the wording of a failure.
import type { Readable } from 'node:stream';
import { messageOf } from '@kopiur/shared/log';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { lastBytes } from '../base/excerpt.ts';
import { interrupted, MoverError } from '../base/failure.ts';
import type { Redact } from '../base/redact.ts';

const MAX_OUTPUT_BYTES = 1024;
/** A longer delay overflows, and the timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Hook {
  order: OrderOf<'execHook' | 'httpHook'>;
  /** Aborted when the mover is told to stop. */
  stop: AbortSignal;
  /** Starts the message of a failure. */
  subject: string;
  redact: Redact;
}

/** `act` must end when its signal is aborted. What it throws completes the sentence "… failed: ". */
export async function runHook(
  { order: { op, timeoutSeconds }, stop, subject, redact }: Hook,
  act: (signal: AbortSignal) => Promise<void>,
): Promise<Record<string, never>> {
  const timeout = AbortSignal.timeout(Math.min(Math.ceil(timeoutSeconds * 1000) || MAX_TIMER_MS, MAX_TIMER_MS));
  try {
    await act(AbortSignal.any([timeout, stop]));
    return {};
  } catch (error) {
    if (stop.aborted) throw interrupted(op);
    const cause = timeout.aborted ? `it did not finish within its timeout of ${timeoutSeconds} s` : causeOf(error);
    throw new MoverError('HookFailed', `${subject} failed: ${redact(cause)}`, { op });
  }
}

/** A host with several addresses fails with one error for each, and no message of its own. */
function causeOf(error: unknown): string {
  return error instanceof AggregateError ? error.errors.map(messageOf).join('; ') : messageOf(error);
}

export function hookOutput(text: string): string {
  return text.trim() ? `: ${lastBytes(text.trim(), MAX_OUTPUT_BYTES)}` : '';
}

/** Enough of a response's body to quote it, however long it goes on. */
export async function readStart(body: Readable): Promise<string> {
  let text = '';
  for await (const chunk of body.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_OUTPUT_BYTES) break;
  }
  return text;
}
