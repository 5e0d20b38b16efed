// A time that a wrong clock stored must not be waited for, or trusted, until the right clock has caught up with it.

/** Clocks that differ by less are taken to agree, so this is the longest that a wrong one can hold anything up. */
const CLOCK_TOLERANCE_MS = 15 * 60_000;

/**
 * Whether a time of something that has already happened is so far after `now` that a clock was wrong. False for a time
 * that is absent or unreadable. For a time to wait until, add the longest wait to `now`.
 *
 * @example
 * const isDue = liesAhead(lastRunAt, now) || now >= Date.parse(lastRunAt) + intervalMs;
 * const mayRetry = retryAt <= now || liesAhead(retryAt, now + LONGEST_PAUSE_MS);
 */
export function liesAhead(time: string | number | undefined, now: number): boolean {
  return (typeof time === 'number' ? time : Date.parse(time ?? '')) > now + CLOCK_TOLERANCE_MS;
}

/** The time, unless it lies ahead: then it says nothing of when the thing happened. */
export function believable<Time extends string | number>(time: Time | undefined, now: number): Time | undefined {
  return liesAhead(time, now) ? undefined : time;
}
