// Whether a backup that should be there by now is not.
import type { SnapshotSchedule } from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import { overdueSince, schedulesOf } from '@kopiur/shared/overdue';
import { timeOf } from '../kinds/schedule/next-slot.ts';
import { BOOKED_AT } from '../kinds/schedule/rewind.ts';
import type { SnapshotPolicy } from '../kube/objects.ts';
import { indexOf, type Round, timestamp } from '../pass/round.ts';
import { BACKUP, type News, type Trouble } from './news.ts';

const schedulesIn = indexOf(
  ({ view }) => view.all('SnapshotSchedule'),
  ({ metadata }) => metadata.namespace,
);

/** A suspension is no excuse, since one that was forgotten is just what this is to find. */
export async function overdue(
  round: Round,
  policy: SnapshotPolicy,
  { lastSuccess, success }: Pick<News, 'lastSuccess' | 'success'>,
  overdueAfter: string | undefined,
): Promise<Trouble[]> {
  const { now } = round;
  const schedules = schedulesOf(policy, schedulesIn(round, policy.metadata.namespace));
  const trouble = (why: string): Trouble[] => {
    const last = lastSuccess ? `The last succeeded at ${timestamp(lastSuccess)}.` : 'None has succeeded yet.';
    const isSuspended = policy.spec.suspend || schedules.some(({ spec }) => spec.schedule.suspend);
    const message = `${why} ${last}${isSuspended ? ' The policy or its schedule is suspended.' : ''}`;
    return [{ topic: BACKUP, event: 'Overdue', reason: 'BackupOverdue', message }];
  };
  const limit = parseDuration(overdueAfter ?? '');
  if (limit) {
    const since = lastSuccess || Date.parse(policy.metadata.creationTimestamp ?? '');
    return now > since + limit * 1000 ? trouble(`There is no backup of the last ${overdueAfter}.`) : [];
  }
  const last = { time: lastSuccess, durationSeconds: success?.snapshot.status?.timing?.durationSeconds };
  const doubtful = schedules.filter((schedule) => !isServed(schedule, lastSuccess, now));
  const slot = await overdueSince(policy, doubtful, last, now);
  return slot ? trouble(`The slot of ${timestamp(slot)} has brought no backup.`) : [];
}

/** No slot has come since the last success. That spares an idle pass the calendar. */
function isServed({ status }: SnapshotSchedule, lastSuccess: number, now: number): boolean {
  const bookedAt = Date.parse(String(status?.pass?.[BOOKED_AT.key]));
  return bookedAt <= lastSuccess && now < (timeOf(status?.nextSchedule) ?? 0);
}
