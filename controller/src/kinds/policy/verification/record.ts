// Checking a run that kopia passed, and keeping the times of those that count.

import { evaluateCel } from '@kopiur/shared/cel';
import { successScope } from '@kopiur/shared/cel-scopes';
import { quote } from '@kopiur/shared/finding';
import { believable } from '@kopiur/shared/future';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { isMultiRepository } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { latest } from '../../../flows/recur/due.ts';
import { ledgerNote } from '../../../flows/recur/ledger.ts';
import type { EndedRun } from '../../../flows/recur/series.ts';
import type { SnapshotPolicy } from '../../../kube/objects.ts';
import { type Outcome, stalled } from '../../../pass/conditions.ts';
import { type Draft, note } from '../../../pass/draft.ts';
import { timestamp } from '../../../pass/round.ts';
import type { Tier } from './launch.ts';
import { countLost, type Store } from './stores.ts';

/** By repository key. Each tier has its own time, or a quick run would use up a deep slot that passes meanwhile. */
const Stamps = v.record(
  v.string(),
  v.object({
    quick: v.optional(v.string()),
    deep: v.optional(v.string()),
    /** The last deep run whose drill passed, and how long the restore of the last deep run took. */
    proven: v.optional(v.string()),
    restoreSeconds: v.optional(v.number()),
    /** How many Snapshots were lost at the last pass. Absent if none. */
    lost: v.optional(v.number()),
  }),
);
export type Stamps = v.InferOutput<typeof Stamps>;
export const STAMPS = note('verified', Stamps);

/** Why `successExpr` fails the run. It must hold for every source. */
export async function requireSuccessExpr(
  expression: string | undefined,
  tier: Tier,
  { verified }: SuccessOf<'verify'>,
): Promise<Outcome | undefined> {
  if (expression === undefined) return undefined;
  for (const { path, id, files, bytes } of verified) {
    const answer = await evaluateCel(expression, successScope(tier, { id, files, bytes }), 'bool');
    if ('value' in answer && answer.value) continue;
    const outcome = 'problem' in answer ? `cannot be evaluated (${answer.problem})` : 'is false';
    return stalled(
      'VerificationFailed',
      `verification.successExpr ${outcome} in a ${tier} run, for snapshot ${id} of ${quote(path)} with ${files} files.`,
    );
  }
  return undefined;
}

/**
 * A policy that the Rust operator verified starts from the one time that it kept for both tiers. A time is void if it
 * lies ahead, or if Snapshots were lost since, and its tier is then due at once.
 */
export function recallStamps(draft: Draft<SnapshotPolicy>, stores: readonly Store[]): Stamps {
  const { verificationStamps, lastVerified } = draft.status;
  const known = draft.recall(STAMPS);
  const entries = stores.map((store) => {
    const { key } = store;
    const time = isMultiRepository(draft.object) ? verificationStamps?.[key] : lastVerified;
    const earlier: Stamps[string] = known ? (known[key] ?? {}) : { quick: time, deep: time };
    const lost = countLost(draft, store, earlier.lost ?? 0);
    const { quick, deep, proven, restoreSeconds }: Stamps[string] = lost > (earlier.lost ?? 0) ? {} : earlier;
    const { now } = draft.round;
    const times = { quick: believable(quick, now), deep: believable(deep, now), proven: believable(proven, now) };
    return [key, { ...times, restoreSeconds, lost: lost || undefined }];
  });
  return Object.fromEntries(entries);
}

/** A deep run stands in for a quick one, unless that is failing: only it looks at the older snapshots. */
export function stamp(
  draft: Draft,
  stamps: Stamps,
  { key, series }: Store,
  { tier, endedAt }: EndedRun<Tier>,
  { restoreSeconds, isProven }: { restoreSeconds: number | undefined; isProven: boolean },
): void {
  const quickFails = draft.recall(ledgerNote(series))?.setbacks.quick !== undefined;
  const time = believable(endedAt, draft.round.now) ?? timestamp(draft.round.now);
  const deep = tier === 'deep' && { restoreSeconds, ...(isProven && { proven: time }) };
  stamps[key] = { ...stamps[key], ...(!quickFails && { quick: time }), [tier]: time, ...deep };
  draft.remember(STAMPS, structuredClone(stamps));
}

export function publishStamps(draft: Draft<SnapshotPolicy>, stores: readonly Store[], stamps: Stamps): void {
  const { status } = draft;
  const rows = stores.map(({ ref, key }) => ({ ref, key, time: latest(stamps[key]?.quick, stamps[key]?.deep) }));
  const verified = rows.flatMap(({ key, time }) => (time ? [[key, time] as const] : []));
  const [oldest] = verified.map(([, time]) => time).sort((a, b) => Date.parse(a) - Date.parse(b));
  const several = isMultiRepository(draft.object);
  draft.remember(STAMPS, stamps);
  status.lastVerified = verified.length === rows.length ? oldest : undefined;
  status.verificationStamps = several && oldest ? Object.fromEntries(verified) : undefined;
  status.verification = several ? rows.map(({ ref, time }) => ({ repository: ref, lastVerified: time })) : undefined;
  publishProof(
    draft,
    stores.map(({ key }) => stamps[key]),
  );
}

/** With several repositories, the worst counts. */
function publishProof({ status }: Draft<SnapshotPolicy>, all: readonly (Stamps[string] | undefined)[]): void {
  const proven = all.flatMap((each) => each?.proven ?? []).sort((a, b) => Date.parse(a) - Date.parse(b));
  const seconds = all.flatMap((each) => each?.restoreSeconds ?? []);
  status.lastProven = proven.length === all.length ? proven[0] : undefined;
  status.lastRestoreSeconds = seconds.length > 0 ? Math.max(...seconds) : undefined;
}
