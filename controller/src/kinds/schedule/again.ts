// A scheduled backup that an outage failed is taken again once the repository is back, and not left to the next slot.
// It is a new Snapshot, so hooks and staging start afresh, and the failure stays on record.

import { nameStamp } from '@kopiur/shared/fan-out';
import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { failedAtConnect, needsPerson } from '@kopiur/shared/mover/failure';
import { isUnfinished } from '@kopiur/shared/phase';
import { repositoryKey } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { pausesAfter } from '../../jobs/run/retry.ts';
import type { Snapshot, SnapshotPolicy, SnapshotSchedule } from '../../kube/objects.ts';
import { snapshotsOf } from '../../model/history/policy.ts';
import { repositoryKeyOfSnapshot, repositoryOfSnapshot } from '../../model/references.ts';
import { type Draft, note } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';
import { childrenOf } from './children.ts';
import { createRuns, expand } from './fire.ts';
import type { Selection } from './selection.ts';

type ScheduleDraft = Draft<SnapshotSchedule>;

/** Storage may let a probe in and still fail each upload, and every try freezes the app. */
const MAX_RETRIES = 3;

/** How often each policy was taken again since that slot. */
const RETRIES = note('retries', v.object({ slot: v.string(), times: v.record(v.string(), v.number()) }));

const createdAt = ({ metadata }: Snapshot): number => Date.parse(metadata.creationTimestamp ?? '');
const endOf = ({ status }: Snapshot): string => status?.timing?.endTime ?? '';

export async function retryAfterOutage({
  draft,
  selection,
}: {
  draft: ScheduleDraft;
  selection: Selection;
}): Promise<undefined> {
  const { round, object, status } = draft;
  const slot = status.lastSchedule?.at;
  if (draft.recall(RETRIES) && draft.recall(RETRIES)?.slot !== slot) draft.remember(RETRIES, undefined);
  const deadline = object.spec.schedule.startingDeadlineSeconds ?? Infinity;
  if (!slot || round.now > Date.parse(slot) + deadline * 1000) return;
  if (!round.view.hasRead({ namespace: draft.namespace })) return;
  const children = childrenOf(round, object).filter((child) => createdAt(child) >= Date.parse(slot));
  const byPolicy = groupBy(children, ({ spec }) => spec.policyRef?.name);
  for (const policy of selection.policies) {
    const own = byPolicy.get(policy.metadata.name) ?? [];
    if (own.some(metOutage) && !own.some(isUnfinished)) await retry(draft, policy, own, slot);
  }
}

async function retry(draft: ScheduleDraft, policy: SnapshotPolicy, runs: Snapshot[], slot: string): Promise<void> {
  const { round } = draft;
  const { name } = policy.metadata;
  const all = draft.recall(RETRIES)?.times ?? {};
  const times = new Map(Object.entries(all)).get(name) ?? 0;
  const others = [...runs, ...snapshotsOf(round, policy)];
  if (times >= MAX_RETRIES || others.some(({ status }) => status?.phase === 'Running')) return;
  const open = runs.filter((run) => metOutage(run) && !others.some((other) => supersedes(other, run, round)));
  if (open.length > 0) draft.revisit();
  const due = open.filter((run) => !pausesAfter('backup', round.now, endOf(run), times + 1) && isBack(round, run));
  if (due.length === 0) return;
  const repositories = due.map(repositoryKeyOfSnapshot);
  // The name follows from the failure, so a pass that dies here makes no second retry.
  const { runs: fresh } = await expand(
    draft,
    { policies: [policy] },
    `${nameStamp(Math.max(...due.map(createdAt)))}-retry`,
  );
  const wanted = fresh.filter(
    ({ spec }) => !spec.repository || repositories.includes(repositoryKey(spec.repository, draft.namespace)),
  );
  if (wanted.length === 0) return;
  createRuns(draft, wanted);
  draft.remember(RETRIES, { slot, times: { ...all, [name]: times + 1 } });
  draft.event('Normal', 'BackupRetried', `The repository answers again, so policy ${name} is backed up once more.`);
}

function metOutage({ status }: Snapshot): boolean {
  const { phase, failure, snapshot } = status ?? {};
  if (phase !== 'Failed' || !failure || snapshot) return false;
  const { kopiaErrorClass } = failure;
  return kopiaErrorClass === 'RepositoryUnavailable' || (failedAtConnect(failure) && !needsPerson(kopiaErrorClass));
}

/** A connect has succeeded since. The failure itself asked for one. */
function isBack(round: Round, run: Snapshot): boolean {
  const { phase, health } = repositoryOfSnapshot(round, run)?.status ?? {};
  return phase === 'Ready' && Date.parse(health?.lastHealthyAt ?? '') > Date.parse(endOf(run));
}

function supersedes(other: Snapshot, run: Snapshot, { now }: Round): boolean {
  const key = repositoryKeyOfSnapshot(other);
  const isLater = (believable(createdAt(other), now) ?? 0) > Date.parse(endOf(run));
  return isLater && (key === undefined || key === repositoryKeyOfSnapshot(run));
}
