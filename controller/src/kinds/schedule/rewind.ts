// Mending a schedule after a pass whose clock was ahead has booked its next slot, or fired one early.

import { nameStamp } from '@kopiur/shared/fan-out';
import { liesAhead } from '@kopiur/shared/future';
import * as v from 'valibot';
import type { SnapshotSchedule } from '../../kube/objects.ts';
import { type Draft, note } from '../../pass/draft.ts';
import { timestamp } from '../../pass/round.ts';
import { slotAfter, timeOf } from './next-slot.ts';
import { jitterSeconds, type Timing } from './selection.ts';

type ScheduleDraft = Draft<SnapshotSchedule>;

/** When the next slot was last worked out or checked. It tells a booking that may be wrong without the cost of the calendar. */
export const BOOKED_AT = note('pinnedAt', v.string());
/** The last slot that was fired before its time. */
const FIRED_EARLY = note('firedEarly', v.string());

/** Moves the next slot back to the first slot after now, if it lies beyond that. */
export async function rewind({ draft, timing }: { draft: ScheduleDraft; timing: Timing }): Promise<undefined> {
  const { round, object, status } = draft;
  const [bookedAt, booked] = [draft.recall(BOOKED_AT), timeOf(status.nextSchedule)];
  if ((bookedAt && !liesAhead(bookedAt, round.now)) || !booked || !liesAhead(booked, round.now)) return;
  draft.remember(BOOKED_AT, timestamp(round.now));
  const first = await slotAfter(object, timing, round.now, status.nextSchedule);
  // An earlier release may have booked the same slot with another share of the jitter.
  const latest = (timeOf(first) ?? booked) + jitterSeconds(first.jitter) * 1000;
  if (booked <= latest) return;
  status.nextSchedule = first;
  const message = `The next slot was ${timestamp(booked)}, worked out by a clock that was ahead of this one. It is now ${first.at}. Check the clocks of the nodes.`;
  draft.event('Warning', 'ScheduleRewound', message);
  const last = timeOf(status.lastSchedule);
  if (!last || last <= round.now) return;
  draft.remember(FIRED_EARLY, timestamp(last));
  status.lastSchedule = { at: timestamp(round.now), snapshotRef: status.lastSchedule?.snapshotRef };
}

/**
 * The slot's part of a Snapshot's name. A slot that was fired early fires again at its time, under a second name. There
 * is no third, so that a clock that keeps jumping cannot flood the history.
 */
export function slotName(draft: ScheduleDraft, slot: number): string {
  const mayBeTaken = slot <= Date.parse(draft.recall(FIRED_EARLY) ?? '');
  return mayBeTaken ? `${nameStamp(slot)}-again` : nameStamp(slot);
}
