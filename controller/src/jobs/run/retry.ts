// The one way to try again: how long each kind of work pauses after a failure.
import { liesAhead } from '@kopiur/shared/future';

/** Seconds. The pause doubles with each failure in a row, from the first number to the second. */
const PAUSES = {
  /** A first connect often races the storage's own start, as after a power cut. */
  firstConnect: [30, 300],
  degraded: [120, 1800],
  scan: [120, 1800],
  seed: [120, 120],
  /** A proxy may have refused it, or a node may have given its pod a Secret that was mended a moment before. */
  refusedConnect: [60, 3600],
  recurring: [3600, 3600],
  /** Deleting the failed Job of a recurring run asks for an early retry. A short TTL deletes it too, hence a pause. */
  recurringEarly: [120, 120],
  notify: [15, 900],
  pin: [900, 900],
  erase: [30, 1800],
  resolve: [10, 300],
  awaitedSnapshot: [10, 60],
  restore: [30, 600],
  backup: [60, 240],
} as const;

export type Retry = keyof typeof PAUSES;

export function doubled(seconds: number, times: number, limit: number): number {
  return Math.min(seconds * 2 ** Math.max(0, times), limit);
}

/** When to try again after a failure at `failedAt`, the last of that many in a row. */
export function retryTime(retry: Retry, failedAt: number, failures = 1): number {
  const [first, longest] = PAUSES[retry];
  return failedAt + doubled(first, failures - 1, longest) * 1000;
}

/** Whether the pause until `retryAt` still lasts. One that a wrong clock stored does not. */
export function pausesUntil(retry: Retry, now: number, retryAt: number | undefined): boolean {
  return retryAt !== undefined && now < retryAt && !liesAhead(retryAt, retryTime(retry, now, Infinity));
}

/** The same, for work that stores when it failed. */
export function pausesAfter(retry: Retry, now: number, failedAt: string | undefined, failures = 1): boolean {
  return now < retryTime(retry, Date.parse(failedAt ?? ''), failures) && !liesAhead(failedAt, now);
}
