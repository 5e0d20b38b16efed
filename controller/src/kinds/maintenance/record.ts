// What a finished run does to a Maintenance's status, and what the object then says of the lease.

import type { Reason } from '@kopiur/shared/api/reason';
import { quote } from '@kopiur/shared/finding';
import { believable } from '@kopiur/shared/future';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import * as v from 'valibot';
import { latest } from '../../flows/recur/due.ts';
import type { EndedRun, Standing } from '../../flows/recur/series.ts';
import type { Maintenance } from '../../kube/objects.ts';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';

/** Full comes first: it wins when both are due, and does the work of both. */
export const MODES = ['full', 'quick'] as const;
export type Mode = (typeof MODES)[number];

const LEASE = 'LeaseOwned';
const YIELD_REASONS: (Reason | undefined)[] = ['LeaseHeldByOther', 'LeaseTakeoverPrompt'];

/** Present while the last run yielded. */
const YIELDED = note('yielded', v.object({ generation: v.optional(v.number()) }));

/** A yield uses up its slot, until the spec is edited: a new takeoverPolicy or alias is tried at once. */
export function anchorOf(draft: Draft<Maintenance>, mode: Mode): string | undefined {
  const { lastRunAt, lastHandledAt } = draft.status[mode] ?? {};
  const yielded = draft.recall(YIELDED);
  const edited = yielded && yielded.generation !== draft.object.metadata.generation;
  if (edited) return mode === 'full' ? lastRunAt : undefined;
  return latest(...[lastRunAt, lastHandledAt].map((time) => believable(time, draft.round.now)));
}

export function recordRun(draft: Draft<Maintenance>, result: SuccessOf<'maintain'>, run: EndedRun<Mode>): undefined {
  const { status, object } = draft;
  const { yieldedTo, reclaimedBytes, indexBlobCount } = result;
  const { tier, endedAt } = run;
  for (const mode of MODES.slice(MODES.indexOf(tier))) {
    status[mode] = { ...status[mode], lastHandledAt: endedAt, ...(yieldedTo === undefined && { lastRunAt: endedAt }) };
  }
  if (yieldedTo !== undefined) {
    status.ownership = { owner: yieldedTo };
    draft.remember(YIELDED, { generation: run.generation });
    return;
  }
  status[tier] = { ...status[tier], lastContentReclaimedBytes: reclaimedBytes };
  status.ownership = { owner: object.spec.ownership.owner, claimedAt: endedAt };
  if (indexBlobCount !== undefined) status.observedIndexBlobs = { count: indexBlobCount, observedAt: endedAt };
  draft.remember(YIELDED, undefined);
  draft.setCondition(LEASE, true, 'LeaseClaimed', OURS);
}

const OURS = 'This object holds the maintenance lease.';

/** Keeps `LeaseOwned`, and returns the outcome of an object that yields. */
export function reportLease(draft: Draft<Maintenance>, { outcome, failure }: Standing): Outcome | undefined {
  const { object, status } = draft;
  const shown = draft.condition(LEASE)?.reason;
  // The Rust operator shows a yield only in the condition.
  if (YIELD_REASONS.includes(shown) && !draft.recall(YIELDED)) {
    draft.remember(YIELDED, { generation: object.metadata.generation });
  }
  const yielding = draft.recall(YIELDED) && yieldOf(draft);
  const obstacle = (outcome?.reason === 'WaitingForRepository' ? outcome : undefined) ?? failure ?? yielding;
  if (obstacle) draft.setCondition(LEASE, false, obstacle.reason, obstacle.message);
  else if (status.ownership?.claimedAt) draft.setCondition(LEASE, true, 'LeaseClaimed', OURS);
  else draft.removeCondition(LEASE);
  return yielding && stalled('MaintenanceYielding', yielding.message);
}

function yieldOf({ object, status }: Draft<Maintenance>): Pick<Outcome, 'reason' | 'message'> {
  const held = `${quote(status.ownership?.owner ?? 'another')} holds the maintenance lease, so this object does not run.`;
  const fix = "set takeoverPolicy to Force, in the repository's spec.maintenance or in a Maintenance of your own";
  return object.spec.ownership.takeoverPolicy === 'PromptCondition'
    ? { reason: 'LeaseTakeoverPrompt', message: `${held} Should it take over? Then ${fix}.` }
    : { reason: 'LeaseHeldByOther', message: `${held} If that holder is gone for good, ${fix}.` };
}
