// A SnapshotSchedule books its next slot and fires it once it is due. After firing it books again from now, so that
// downtime, a suspension or a long run gives exactly one catch-up backup.

import { believable } from '@kopiur/shared/future';
import type { SnapshotSchedule } from '../../kube/objects.ts';
import { type Outcome, ready, stalled } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { timestamp } from '../../pass/round.ts';
import { requireValidSpec, runSteps, type Step, unlessSettled } from '../../pass/steps.ts';
import { retryAfterOutage } from './again.ts';
import { passOnDeletionSetting, tallyRuns, trimFailures } from './children.ts';
import { reportWait } from './concurrency.ts';
import { catchUp, fire } from './fire.ts';
import { isOutdated, slotAfter, timeOf } from './next-slot.ts';
import { BOOKED_AT, rewind } from './rewind.ts';
import { awaitReadable, type Selection, selectionOf, type Timing, timingOf } from './selection.ts';

type ScheduleDraft = Draft<SnapshotSchedule>;

interface Tick {
  draft: ScheduleDraft;
  selection: Selection;
  timing: Timing;
}

const upkeep: Step<ScheduleDraft>[] = [
  requireValidSpec,
  ...[tallyRuns, passOnDeletionSetting, trimFailures].map(unlessSettled<ScheduleDraft>),
];
const firing: Step<Tick>[] = [
  reportZone,
  rewind,
  keepBooking,
  stopIfSuspended,
  skipMissedSlot,
  awaitPolicy,
  fireDueSlot,
  retryAfterOutage,
  serveHeldPolicies,
];

export const planSchedules: Planner = forEach(
  'SnapshotSchedule',
  async (draft) => {
    const outcome = (await runSteps(upkeep, draft)) ?? (await runSteps(firing, startTick(draft))) ?? scheduled(draft);
    reportWait(draft, outcome);
    draft.conclude(outcome);
  },
  ({ metadata }) => !metadata.deletionTimestamp,
);

function startTick(draft: ScheduleDraft): Tick {
  const selection = selectionOf(draft.round, draft.object);
  return { draft, selection, timing: timingOf(draft.round, draft.object, selection) };
}

function reportZone({ draft, timing }: Tick): undefined {
  const type = 'TimezoneDefaultAmbiguous';
  const message = 'The repositories have different default time zones, so UTC is used. Set spec.schedule.timezone.';
  if (timing.zonesDisagree) draft.setCondition(type, true, 'RepositoryDefaultsDisagree', message, 'Warning');
  else if (draft.condition(type) && timing.timezone)
    draft.setCondition(type, false, 'TimezoneResolved', `The zone is ${timing.timezone}.`);
}

async function keepBooking(tick: Tick): Promise<undefined> {
  const { object, status } = tick.draft;
  const { runOnCreate, suspend, cron } = object.spec.schedule;
  const booked = status.nextSchedule;
  if (!booked && runOnCreate && !suspend && !status.lastSchedule)
    status.nextSchedule = { at: object.metadata.creationTimestamp };
  else if (!booked || (!timeOf(booked) && !booked.cron) || isOutdated(booked, cron, tick.timing)) await bookNext(tick);
}

function stopIfSuspended({ draft }: Tick): Outcome | undefined {
  return draft.object.spec.schedule.suspend ? ready('Suspended', 'The schedule is suspended.') : undefined;
}

function isMissed({ round, object }: ScheduleDraft, slot: number): boolean {
  const deadline = object.spec.schedule.startingDeadlineSeconds;
  if (deadline === undefined || timestamp(slot) === object.metadata.creationTimestamp) return false;
  // No pass runs between two ticks, so a deadline shorter than that would drop slots at random.
  const { periodSeconds } = round.settings;
  return round.now - slot > (Math.max(0, deadline) + (deadline < periodSeconds ? periodSeconds : 0)) * 1000;
}

async function skipMissedSlot(tick: Tick): Promise<undefined> {
  const slot = timeOf(tick.draft.status.nextSchedule);
  if (slot === undefined || !isMissed(tick.draft, slot)) return;
  await bookNext(tick);
  tick.draft.event(
    'Warning',
    'MissedSchedule',
    `The slot of ${timestamp(slot)} is skipped: it is later than startingDeadlineSeconds allows.`,
  );
}

function awaitPolicy({ selection }: Tick): Outcome | undefined {
  return selection.hold;
}

async function fireDueSlot(tick: Tick): Promise<Outcome | undefined> {
  const { draft, selection } = tick;
  const slot = timeOf(draft.status.nextSchedule);
  if (slot === undefined || draft.round.now < slot) return undefined;
  const wait = await fire(draft, selection, slot);
  if (!wait) await bookNext(tick);
  return wait;
}

async function serveHeldPolicies({ draft, selection }: Tick): Promise<Outcome | undefined> {
  const hold = await catchUp(draft, selection, (slot) => isMissed(draft, slot));
  return hold ?? selection.unreadable?.map(awaitReadable)[0];
}

/** Never from before the last slot, which a clock that was set back would fire again. */
async function bookNext({ draft, timing }: Tick): Promise<void> {
  const { round, object, status } = draft;
  draft.remember(BOOKED_AT, timestamp(round.now));
  status.nextSchedule = await slotAfter(
    object,
    timing,
    Math.max(round.now, believable(timeOf(status.lastSchedule), round.now) ?? 0),
    status.nextSchedule,
  );
}

function scheduled(draft: ScheduleDraft): Outcome {
  const refused = draft.condition('FanoutCapped');
  if (refused?.status === 'True') return stalled(refused.reason, refused.message, { event: undefined });
  if (timeOf(draft.status.nextSchedule)) return ready('Scheduled', 'The next run is in status.nextSchedule.');
  return ready('NeverFires', 'The cron names no date that exists, so it never fires.', { event: 'Warning' });
}
