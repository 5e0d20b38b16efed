import { describe, expect, it } from 'vitest';
import { overdueSince } from './overdue.ts';

const at = (time) => Date.parse(`2026-03-${time}:00Z`);
const iso = (time) => new Date(at(time)).toISOString();
const metadata = { name: 'app', namespace: 'shop', uid: 'u', creationTimestamp: iso('01T00:00') };
const nightly = ({ status, spec, ...own } = {}) => ({
  metadata: { ...metadata, ...own },
  spec: { policyRef: { name: 'app' }, schedule: { cron: '0 2 * * *' }, ...spec },
  status,
});
const lastNight = { time: at('09T02:05') };
const edited = { status: { lastSchedule: { at: iso('09T02:00') }, nextSchedule: { at: iso('12T02:00') } } };

describe('a backup', () => {
  it.each([
    ['is not overdue within an hour of its slot', nightly(), lastNight, '10T02:59', undefined],
    ['is overdue after that', nightly(), lastNight, '10T03:01', '10T02:00'],
    ['stays overdue since the first slot that it missed', nightly(), lastNight, '20T02:01', '10T02:00'],
    ['gets more time if it is slow', nightly(), { ...lastNight, durationSeconds: 7200 }, '10T06:59', undefined],
    ['is overdue if there has never been one', nightly(), {}, '01T03:01', '01T02:00'],
    ['is not hidden by a date to come', nightly(), { time: at('30T02:00') }, '10T03:01', '01T02:00'],
    [
      'owes nothing from before its schedule',
      nightly({ creationTimestamp: iso('10T02:30') }),
      {},
      '10T09:00',
      undefined,
    ],
    ["owes nothing to another's schedule", nightly({ namespace: 'other' }), {}, '10T09:00', undefined],
    ['owes no slot that an edit put in the past', nightly(edited), lastNight, '10T09:00', undefined],
    ['is overdue once two slots were skipped', nightly(edited), lastNight, '11T09:00', '11T02:00'],
    [
      'is overdue under a broken cron',
      nightly({ spec: { schedule: { cron: 'x' } } }),
      lastNight,
      '09T09:00',
      '09T02:05',
    ],
  ])('%s', async (_, schedule, last, now, slot) => {
    expect(await overdueSince({ metadata }, [schedule], last, at(now))).toBe(slot && at(slot));
  });
});
