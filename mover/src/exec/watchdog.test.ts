import { expect, it } from 'vitest';
import { Pulse } from './watchdog.ts';

/** The second at which it gives up within an hour. `work` gives what happened in the ten seconds up to one. */
function givesUpAt(work) {
  const pulse = new Pulse(300);
  const counters = { bytes: 0, ticks: 0 };
  for (let second = 10; second <= 3600; second += 10) {
    const { bytes = 0, ticks = 0, unflushed } = work(second);
    counters.bytes += bytes;
    counters.ticks += ticks;
    if (pulse.hasStopped({ ...counters, unflushed })) return second;
  }
  return undefined;
}

it.each([
  ['does nothing', () => ({}), 300],
  ['only collects garbage', (second) => ({ bytes: 30, ticks: second % 60 === 0 ? 200 : 0 }), 300],
  ['hangs half way', (second) => (second <= 1000 ? { bytes: 1e6, ticks: 50 } : {}), 1300],
  ['waits for a volume that takes nothing', () => ({ unflushed: 1e9 }), 300],
  ['waits for a slow volume to take a large file', (second) => ({ unflushed: 1e10 - second * 1e6 }), undefined],
  ['computes without any I/O', () => ({ ticks: 5 }), undefined],
  ['moves 50 bytes a second', () => ({ bytes: 500 }), undefined],
  ['sends one pack every four minutes', (second) => ({ bytes: second % 240 === 0 ? 2e7 : 0 }), undefined],
])('judges a kopia that %s', (_, work, second) => {
  expect(givesUpAt(work)).toBe(second);
});
