import type { Reason } from '@kopiur/shared/api/reason';
import { type Child, fanOut } from '@kopiur/shared/fan-out';
import { groupBy } from '@kopiur/shared/group';
import { cap } from '@kopiur/shared/hash';
import { finalizers, labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import * as v from 'valibot';
import { addressOf } from '../../kube/api.ts';
import type { SnapshotPolicy, SnapshotSchedule } from '../../kube/objects.ts';
import { claimsFor } from '../../model/destinations.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';
import { managedObject } from '../../pass/plan.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { onScheduleDelete } from './children.ts';
import { admitSlot } from './concurrency.ts';
import { slotName } from './rewind.ts';
import { awaitReadable, type Selection } from './selection.ts';

interface Refusal {
  reason: Reason;
  message: string;
}

interface Run extends Child {
  policy: SnapshotPolicy;
}

/** The last slot, and the policies that could not take it yet. */
const HELD = note('heldSlot', v.object({ slot: v.number(), policies: v.array(v.string()) }));

/**
 * Creates the slot's Snapshots, unless every policy has to wait. One that waits beside others is noted for `catchUp`.
 * The names follow from the slot, so it never fires twice.
 */
export async function fire(
  draft: Draft<SnapshotSchedule>,
  selection: Selection,
  slot: number,
): Promise<Outcome | undefined> {
  const { object: schedule } = draft;
  const { admitted, refusals, holds } = await admitEach(draft, selection, slot);
  const [hold] = holds.values();
  if (hold && admitted.length === 0) return hold;
  createRuns(draft, admitted);
  draft.remember(HELD, hold && { slot, policies: [...holds.keys()] });

  const [refusal] = refusals;
  if (refusal) {
    draft.setCondition('FanoutCapped', true, refusal.reason, refusal.message);
    draft.event('Warning', refusal.reason, refusal.message);
  } else if (draft.condition('FanoutCapped')) {
    draft.setCondition('FanoutCapped', false, 'FanoutWithinCap', 'The last slot made all of its Snapshots.');
  }
  const [first] = admitted;
  if (first) {
    const single = schedule.spec.policyRef && !first.spec.source && !first.spec.repository;
    draft.status.lastSchedule = { at: timestamp(slot), snapshotRef: single ? { name: first.name } : undefined };
  }
  return undefined;
}

/** Gives the last slot to each policy that was held and no longer is. Returns what the first of the others waits for. */
export async function catchUp(
  draft: Draft<SnapshotSchedule>,
  selection: Selection,
  isMissed: (slot: number) => boolean,
): Promise<Outcome | undefined> {
  const held = draft.recall(HELD);
  if (!held) return undefined;
  const { slot } = held;
  if (isMissed(slot)) {
    draft.remember(HELD, undefined);
    const message = `The slot of ${timestamp(slot)} is skipped for ${held.policies.join(', ')}: it is later than startingDeadlineSeconds allows.`;
    return void draft.event('Warning', 'MissedSchedule', message);
  }
  const policies = selection.policies.filter(({ metadata }) => held.policies.includes(metadata.name));
  const unreadable = selection.unreadable?.filter((name) => held.policies.includes(name));
  const { admitted, holds } = await admitEach(draft, { policies, unreadable }, slot);
  createRuns(draft, admitted);
  const [hold] = holds.values();
  draft.remember(HELD, hold && { slot, policies: [...holds.keys()] });
  return hold;
}

async function admitEach(
  draft: Draft<SnapshotSchedule>,
  { policies, unreadable = [] }: Selection,
  slot: number,
): Promise<{ admitted: Run[]; refusals: Refusal[]; holds: Map<string, Outcome> }> {
  const { runs, refusals } = await expand(draft, { policies }, slotName(draft, slot));
  const holds = new Map(unreadable.map((name) => [name, awaitReadable(name)]));
  const admitted: Run[] = [];
  for (const [name, own] of groupBy(runs, ({ policy }) => policy.metadata.name)) {
    const answer = own[0] ? admitSlot(draft, own[0].policy, own) : [];
    if (isOutcome(answer)) holds.set(name, answer);
    else admitted.push(...answer);
  }
  return { admitted, refusals, holds };
}

export function createRuns(draft: Draft<SnapshotSchedule>, runs: readonly Run[]): void {
  const { round, object: schedule, namespace } = draft;
  // A name that is taken unseen stops the plan, so older records do no harm.
  const records = round.view.records({ namespace });
  for (const run of runs.filter(({ name }) => !records.has({ name, namespace }))) {
    draft.create(buildChild(schedule, run));
    draft.count('schedule_snapshots_created_total', { namespace, name: schedule.metadata.name }, addressOf(schedule));
  }
}

export async function expand(
  draft: Draft<SnapshotSchedule>,
  { policies }: Pick<Selection, 'policies'>,
  stamp: string,
): Promise<{ runs: Run[]; refusals: Refusal[] }> {
  const { round, object: schedule } = draft;
  const runs: Run[] = [];
  const refusals: Refusal[] = [];
  if (policies.length === 0)
    refusals.push({
      reason: 'NoPolicyMatched',
      message: 'No policy matches spec.policySelector, so the slot backed up nothing.',
    });
  for (const policy of policies.filter(({ spec }) => !spec.suspend)) {
    const { name } = policy.metadata;
    const base = [schedule.metadata.name, ...(schedule.spec.policyRef ? [] : [name]), stamp].join('-');
    const expansion = fanOut(policy, await claimsFor(round, policy), base);
    if ('refused' in expansion) refusals.push({ reason: expansion.refused, message: expansion.message });
    else if (expansion.children.length > 0) runs.push(...expansion.children.map((child) => ({ ...child, policy })));
    else
      refusals.push({
        reason: 'NoClaimMatched',
        message: `No claim matches the selector of policy ${name}, so the slot backed up nothing for it.`,
      });
  }
  return { runs, refusals };
}

function buildChild(schedule: SnapshotSchedule, { name, labels: own, annotations, spec, policy }: Run): KubeObject {
  const metadata = {
    name,
    namespace: schedule.metadata.namespace,
    labels: { ...own, [labels.origin]: 'scheduled', [labels.schedule]: cap(schedule.metadata.name) },
    annotations,
    finalizers: [finalizers.snapshotCleanup],
  };
  return {
    ...managedObject('Snapshot', metadata, schedule),
    spec: { ...spec, deletionPolicy: policy.spec.defaultDeletionPolicy, onScheduleDelete: onScheduleDelete(schedule) },
  };
}
