import { setTimeout } from 'node:timers/promises';

export interface Clock {
  /** The time of day, in epoch milliseconds. It may jump. */
  now(): number;
  /** Milliseconds since some moment. It never jumps, so budgets and the Lease are timed by it. */
  elapsed(): number;
  sleep(ms: number): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  sleep: (ms) => setTimeout(ms),
};
