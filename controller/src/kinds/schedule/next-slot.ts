// The next slot is kept in status. It is the schedule's whole memory, and it is costly to work out.
import type { Slot } from '@kopiur/shared/api';
import type { SnapshotSchedule } from '../../kube/objects.ts';
import { calendar } from '../../pass/calendar.ts';
import { timestamp } from '../../pass/round.ts';
import { jitterSeconds, type Timing } from './selection.ts';

export function timeOf(slot: Slot | undefined): number | undefined {
  return Date.parse(slot?.at ?? slot?.scheduledAt ?? '') || undefined;
}

/** The first slot after `after`. It has no time if the cron never fires. */
export async function slotAfter(
  { metadata, spec }: SnapshotSchedule,
  timing: Timing,
  after: number,
  earlier: Slot | undefined,
): Promise<Slot> {
  const { nextSlot } = await calendar();
  const { cron } = spec.schedule;
  const timezone = timing.timezone ?? earlier?.timezone ?? 'UTC';
  const jitter = timing.jitter ?? earlier?.jitter;
  const slot = nextSlot({ cron, timezone, jitterSeconds: jitterSeconds(jitter), uid: metadata.uid }, after);
  return { at: slot && timestamp(slot.at), cron, timezone, jitter: jitterSeconds(jitter) > 0 ? jitter : undefined };
}

/** Whether the slot was worked out from settings that no longer hold. What an older release did not record is trusted. */
export function isOutdated(booked: Slot, cron: string, { timezone, jitter }: Timing): boolean {
  const recordedJitter = booked.jitter ?? (booked.cron === undefined ? undefined : '0s');
  const differs = <T>(recorded: T | undefined, now: T | undefined): boolean =>
    recorded !== undefined && now !== undefined && recorded !== now;
  return (
    differs(booked.cron, cron) ||
    differs(booked.timezone, timezone) ||
    differs(recordedJitter && jitterSeconds(recordedJitter), jitter && jitterSeconds(jitter))
  );
}
