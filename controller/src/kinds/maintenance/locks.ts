// Only full maintenance renews object locks, so its schedule decides whether they can run out.

import { parseDuration } from '@kopiur/shared/duration';
import { RENEWAL_MARGIN_SECONDS, SHORTEST_RENEWED_SECONDS } from '@kopiur/shared/object-lock';
import type { AnyRepository, Maintenance } from '../../kube/objects.ts';
import { calendar } from '../../pass/calendar.ts';
import type { Draft } from '../../pass/draft.ts';

const LOCKS_RENEWED = 'LocksRenewed';
/** Two months of a daily cron, and years of a rarer one. */
const SLOTS_AHEAD = 64;

/** Call it only for a valid spec. */
export async function reportLocks(draft: Draft<Maintenance>, repository: AnyRepository): Promise<void> {
  const lock = repository.status?.parameters?.blobRetention;
  const period = lock?.enabled ? parseDuration(lock.period) : undefined;
  const problem = period !== undefined && (await whyTooShort(draft, repository, period));
  if (!problem) return draft.removeCondition(LOCKS_RENEWED);
  const message = `The repository's lock period of ${lock?.period} ${problem}`;
  draft.setCondition(LOCKS_RENEWED, false, 'LockPeriodTooShort', message, 'Warning');
}

async function whyTooShort(
  draft: Draft<Maintenance>,
  repository: AnyRepository,
  period: number,
): Promise<string | undefined> {
  if (period < SHORTEST_RENEWED_SECONDS) return 'is under 48h, so no lock is renewed. Raise it.';
  if ((await longestGapSeconds(draft, repository)) + RENEWAL_MARGIN_SECONDS <= period) return undefined;
  return 'is not 24h longer than the longest gap between full runs, so a lock may run out. Raise it, or run schedule.full more often.';
}

async function longestGapSeconds({ object, round }: Draft<Maintenance>, { spec }: AnyRepository): Promise<number> {
  const { schedule } = object.spec;
  const defaults = spec.scheduleDefaults;
  const { cron, timezone = schedule.timezone ?? defaults?.timezone, jitter = defaults?.jitter ?? '0' } = schedule.full;
  const { nextSlot } = await calendar();
  const after = (time: number): number | undefined =>
    nextSlot({ cron, timezone, uid: object.metadata.uid }, time)?.match;
  let [longest, slot] = [0, after(round.now)];
  for (let count = 0; count < SLOTS_AHEAD; count += 1) {
    const next = slot && after(slot);
    if (!slot || !next) return Number.POSITIVE_INFINITY;
    [longest, slot] = [Math.max(longest, next - slot), next];
  }
  return longest / 1000 + (parseDuration(jitter) ?? 0);
}
