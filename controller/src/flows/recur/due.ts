// Which run is due.

import { parseDuration } from '@kopiur/shared/duration';
import { believable, liesAhead } from '@kopiur/shared/future';
import { clip, h8 } from '@kopiur/shared/hash';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { pausesAfter } from '../../jobs/run/retry.ts';
import { calendar } from '../../pass/calendar.ts';
import { timestamp } from '../../pass/round.ts';
import type { Booking, Ledger, Run, Setback } from './ledger.ts';
import type { Series, Tier } from './series.ts';

/** With no anchor, the first slot of the past year is due, so a new object runs at once. */
const LOOK_BACK_MS = 365 * 86_400_000;
const MAX_JOB_NAME = 52;

type Timed = Pick<Series<Operation>, 'draft' | 'tiers' | 'defaults'>;

/** Each tier's first slot after its anchor. A booking that still holds is kept, since working one out is costly. */
export async function bookSlots(series: Timed, earlier: Ledger['pins']): Promise<Ledger['pins']> {
  const booked = series.tiers.map(async (tier) => [tier.name, await bookSlot(series, tier, earlier[tier.name])]);
  return Object.fromEntries(await Promise.all(booked));
}

async function bookSlot(
  { draft, defaults }: Timed,
  tier: Tier<string>,
  earlier: Booking | undefined,
): Promise<Booking> {
  const { cron, timezone = defaults?.timezone ?? 'UTC', jitter = defaults?.jitter ?? '0' } = tier.schedule;
  // A stored jitter may be junk, which reads as none.
  const jitterSeconds = parseDuration(jitter) ?? 0;
  const { now } = draft.round;
  const anchor = believable(tier.anchor(), now);
  const from = [cron, timezone, jitterSeconds, anchor ?? 'never'].join('|');
  // Without an anchor, the booking came from the clock of the pass that made it.
  if (earlier?.from === from && (anchor || !liesAhead(earlier.at, now))) return earlier;
  const { nextSlot } = await calendar();
  const after = Date.parse(anchor ?? '') || now - LOOK_BACK_MS;
  const slot = nextSlot({ cron, timezone, jitterSeconds, uid: draft.object.metadata.uid }, after);
  return { from, at: slot && timestamp(slot.at) };
}

/** A slot that failed stays due, but waits between tries. Meanwhile a lesser tier may run. */
export function dueSlot(series: Timed, { pins, setbacks }: Ledger): Run | undefined {
  const { round, object } = series.draft;
  for (const { name, infix } of series.tiers) {
    const [slot, setback] = [pins[name]?.at, setbacks[name]];
    if (!slot || Date.parse(slot) > round.now || (setback && !mayRetry(series, setback))) continue;
    return { tier: name, slot, job: jobName(object.metadata.name, infix, Date.parse(slot)) };
  }
  return undefined;
}

function mayRetry({ draft }: Timed, { at, job, generation }: Setback): boolean {
  const { round, object, namespace } = draft;
  const retry = round.view.job(job, namespace) ? 'recurring' : 'recurringEarly';
  return generation !== object.metadata.generation || !pausesAfter(retry, round.now, at);
}

export function jobName(owner: string, infix: string, time: number): string {
  const tail = `-${infix}-${Math.floor(time / 1000)}`;
  const room = MAX_JOB_NAME - tail.length;
  return (owner.length <= room ? owner : `${clip(owner, room - 9)}-${h8(owner)}`) + tail;
}

export function latest(...times: (string | undefined)[]): string | undefined {
  return times
    .filter((time) => time !== undefined)
    .sort((a, b) => Date.parse(a) - Date.parse(b))
    .at(-1);
}
