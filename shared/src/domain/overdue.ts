// When a policy's backup is overdue. The morning check and the notices both ask here.
import type { SnapshotPolicy, SnapshotSchedule } from '../api/index.ts';
import { believable } from '../base/future.ts';
import { parseDuration } from '../grammar/duration.ts';
import { matchesSelector } from '../kube/selector.ts';

/** For the queue, the hooks and a retry. */
const GRACE_MS = 3_600_000;

export interface LastBackup {
  /** When it ended, in epoch milliseconds. Absent if there is none. */
  time?: number | undefined;
  durationSeconds?: number | undefined;
}

/** Those of `schedules` that run the policy, suspended or not. */
export function schedulesOf<Schedule extends SnapshotSchedule>(
  { metadata }: SnapshotPolicy,
  schedules: readonly Schedule[],
): Schedule[] {
  return schedules.filter(({ metadata: { namespace, deletionTimestamp }, spec: { policyRef, policySelector } }) => {
    if (namespace !== metadata.namespace || deletionTimestamp) return false;
    return policyRef ? policyRef.name === metadata.name : matchesSelector(policySelector ?? {}, metadata.labels);
  });
}

/**
 * The first slot that has brought no backup within an hour and twice the time that the last one took. Suspension is
 * not looked at: whoever excuses it leaves those policies and schedules out.
 *
 * @example
 * const slot = await overdueSince(policy, schedules, { time: Date.parse(policy.status.lastSuccessfulSnapshot) }, now);
 */
export async function overdueSince(
  policy: SnapshotPolicy,
  schedules: readonly SnapshotSchedule[],
  last: LastBackup,
  now: number,
): Promise<number | undefined> {
  const limit = now - GRACE_MS - 2000 * (last.durationSeconds ?? 0);
  const missed: number[] = [];
  for (const schedule of schedulesOf(policy, schedules)) {
    const starts = [
      last.time,
      ...[policy, schedule].map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? '')),
    ];
    const since = Math.max(...starts.map((time) => believable(time, now) || 0));
    const slot = since < limit ? await firstOwed(schedule, since, now) : undefined;
    if (slot !== undefined && slot < limit) missed.push(slot);
  }
  return missed.length > 0 ? Math.min(...missed) : undefined;
}

async function firstOwed(
  { metadata, spec, status }: SnapshotSchedule,
  since: number,
  now: number,
): Promise<number | undefined> {
  const { nextSlot } = await import('./slots.ts');
  const { nextSchedule: booked, lastSchedule: fired } = status ?? {};
  const recurrence = {
    cron: spec.schedule.cron,
    timezone: spec.schedule.timezone ?? booked?.timezone,
    jitterSeconds: parseDuration(spec.schedule.jitter ?? booked?.jitter ?? '0s'),
    uid: metadata.uid ?? '',
  };
  try {
    const first = nextSlot(recurrence, since);
    // The cron may have been edited after that slot. One that was skipped looks the same, so only one is excused.
    const isExcused = Date.parse(booked?.at ?? '') > now && !(Date.parse(fired?.at ?? '') > since);
    return (first && isExcused ? nextSlot(recurrence, first.match) : first)?.at;
  } catch {
    // A cron or a zone that cannot be read starts no backup at all.
    return since;
  }
}
