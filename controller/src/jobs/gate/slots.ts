// The concurrency caps. A run first writes that it wants a slot; the next round shares the free ones out, oldest first.

import { clip, h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import * as v from 'valibot';
import { addressOf, describe } from '../../kube/api.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { AnyRepository, KopiurObject } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';
import { perRound } from '../../pass/round.ts';

const Ticket = v.object({ pool: v.string(), held: v.boolean() });
const ticket = note('slot', Ticket);

export const SLOT_CONDITION = 'RepositorySlotAvailable';

/** Names a repository within a label value. */
export function poolOf(repository: AnyRepository): string {
  return `${clip(repository.metadata.name, 40)}-${h8(describe(addressOf(repository)))}`;
}

/** The label that makes a Job count against the caps: for backups, restores and replications. */
export function poolLabel(repository: AnyRepository): Record<string, string> {
  return { [labels.repoPool]: poolOf(repository) };
}

export interface Run {
  uid: string;
  pool: string;
}

/** The waiting runs that fit beside the active ones, taken in order. A cap of 0 is none. */
export function shareSlots(
  active: readonly Run[],
  queue: readonly Run[],
  caps: Map<string, number>,
  globalCap: number,
): Set<string> {
  const used = new Map<string, number>();
  const take = ({ pool }: Run): unknown => used.set(pool, (used.get(pool) ?? 0) + 1);
  active.forEach(take);
  const admitted = new Set<string>();
  for (const run of queue) {
    if (globalCap > 0 && active.length + admitted.size >= globalCap) break;
    const cap = caps.get(run.pool) ?? 0;
    if (cap > 0 && (used.get(run.pool) ?? 0) >= cap) continue;
    take(run);
    admitted.add(run.uid);
  }
  return admitted;
}

const admittedRuns = perRound(({ view, settings }): Set<string> => {
  const running = view.jobs().flatMap((job) => {
    const pool = job.metadata.labels?.[labels.repoPool];
    return pool && !hasFinished(job) && !job.spec?.suspend
      ? [{ pool, uid: job.metadata.ownerReferences?.[0]?.uid ?? '' }]
      : [];
  });
  const hasJob = new Set(running.map(({ uid }) => uid));
  const snapshots = view.live().filter(({ status }) => status?.phase === 'Pending' || status?.phase === 'Running');
  const tickets = [...snapshots, ...view.all('RepositoryReplication'), ...view.all('SnapshotReplication')]
    .flatMap((object) => {
      const stored = object.status?.pass?.[ticket.key];
      const uid = object.metadata.uid;
      return v.is(Ticket, stored) && !hasJob.has(uid) && !object.metadata.deletionTimestamp
        ? [{ ...stored, uid, object }]
        : [];
    })
    .sort((a, b) => age(a.object).localeCompare(age(b.object)));
  const caps = new Map(view.repositories().map((repository) => [poolOf(repository), capOf(repository)]));
  const [holding, queue] = [tickets.filter(({ held }) => held), tickets.filter(({ held }) => !held)];
  return shareSlots([...running, ...holding], queue, caps, settings.maxConcurrentJobs);
});

function age({ metadata }: KopiurObject): string {
  return `${metadata.creationTimestamp}/${metadata.namespace}/${metadata.name}`;
}

function capOf({ spec }: AnyRepository): number {
  return spec.concurrency?.maxConcurrentJobs ?? 0;
}

/** The last step of `clear`. Call `leaveQueue` when the run ends or is held, so that it keeps nobody else waiting. */
export function awaitSlot(draft: Draft, repository: AnyRepository): Outcome | undefined {
  const { round, object } = draft;
  const [pool, cap, globalCap] = [poolOf(repository), capOf(repository), round.settings.maxConcurrentJobs];
  const mine = draft.recall(ticket);
  if (cap > 0 || globalCap > 0) {
    if (mine?.pool !== pool) {
      draft.remember(ticket, { pool, held: false });
      return waiting('RequestingSlot', 'Asking for a slot among the runs of the repository.');
    }
    if (!mine.held && !admittedRuns(round).has(object.metadata.uid)) {
      const limits = [
        cap > 0 && `${cap} for ${describe(addressOf(repository))} (concurrency.maxConcurrentJobs)`,
        globalCap > 0 && `${globalCap} for the cluster (the chart's maxConcurrentJobs)`,
      ];
      const message = `Waiting for another run to end. The limit is ${limits.filter(Boolean).join(' and ')}.`;
      return waiting('WaitingForSlot', message, { blocks: SLOT_CONDITION, event: 'Normal' });
    }
    draft.remember(ticket, { pool, held: true });
  }
  draft.clear(SLOT_CONDITION, 'SlotAcquired', 'The run has its slot.');
  return undefined;
}

/** A run that is held only by the queue itself keeps its place. */
export function leaveQueue(draft: Draft, hold?: Outcome): void {
  const isQueued = hold?.reason === 'RequestingSlot' || hold?.reason === 'WaitingForSlot';
  if (!isQueued && draft.recall(ticket)) draft.remember(ticket, undefined);
}
