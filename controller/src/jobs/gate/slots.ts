// The concurrency caps. A run first writes that it wants a slot; the next round shares the free ones out.

import { clip, h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import * as v from 'valibot';
import { addressOf, describe } from '../../kube/api.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { AnyRepository, Job, KopiurObject } from '../../kube/objects.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';
import { FAULT } from '../../pass/planner.ts';
import { perRound } from '../../pass/round.ts';

const Ticket = v.object({ pool: v.string(), held: v.boolean(), first: v.optional(v.boolean()) });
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
  /** Its namespace. */
  tenant: string;
  /** Its last plan was refused, say by a quota. */
  refused?: boolean;
  /** An app stays frozen until it has run. */
  first?: boolean | undefined;
}

export interface Caps {
  /** By pool. 0 is no cap, here and below. */
  pools: Map<string, number>;
  cluster: number;
  tenant: number;
}

/**
 * The waiting runs that fit beside the active ones. Tenants take turns: first the one with the fewest runs, then the one
 * whose last start lies furthest back. Each tenant's runs go in the order given, and refused ones after all others.
 */
export function shareSlots(
  active: readonly Run[],
  queue: readonly Run[],
  caps: Caps,
  lastStarts: ReadonlyMap<string, string> = new Map(),
): Set<string> {
  const used = { pool: new Map<string, number>(), tenant: new Map<string, number>() };
  const count = (key: keyof typeof used, value: string): number => used[key].get(value) ?? 0;
  const take = (run: Run): void => {
    for (const key of ['pool', 'tenant'] as const) used[key].set(run[key], count(key, run[key]) + 1);
  };
  active.forEach(take);
  const isFull = (used: number, cap = 0): boolean => cap > 0 && used >= cap;
  const fits = ({ pool, tenant }: Run): boolean =>
    !isFull(count('pool', pool), caps.pools.get(pool)) && !isFull(count('tenant', tenant), caps.tenant);
  const order = (a: Run, b: Run): number =>
    Number(a.refused ?? false) - Number(b.refused ?? false) ||
    Number(b.first ?? false) - Number(a.first ?? false) ||
    count('tenant', a.tenant) - count('tenant', b.tenant) ||
    (lastStarts.get(a.tenant) ?? '').localeCompare(lastStarts.get(b.tenant) ?? '');
  const admitted = new Set<string>();
  for (let left = queue.filter(fits); left.length > 0 && !isFull(active.length + admitted.size, caps.cluster); ) {
    const next = left.reduce((best, run) => (order(run, best) < 0 ? run : best));
    take(next);
    admitted.add(next.uid);
    left = left.filter((run) => run !== next && fits(run));
  }
  return admitted;
}

/** A Job that has been refused its pod for this long, as by a quota, keeps nobody waiting. */
const PODLESS_MS = 30_000;

function isAtWork(job: Job, now: number): boolean {
  const { active, ready, failed, terminating, startTime = '' } = job.status ?? {};
  const isPodless = !(active || ready || failed || terminating) && now - Date.parse(startTime) > PODLESS_MS;
  return !hasFinished(job) && !job.spec?.suspend && !isPodless;
}

const admittedRuns = perRound(({ view, settings, now }): Set<string> => {
  const jobs = view.jobs().flatMap((job) => {
    const { labels: own, namespace: tenant, ownerReferences, creationTimestamp: at = '' } = job.metadata;
    const pool = own?.[labels.repoPool];
    return pool ? [{ job, pool, tenant, at, uid: ownerReferences?.[0]?.uid ?? '' }] : [];
  });
  const hasJob = new Set(jobs.filter(({ job }) => !hasFinished(job)).map(({ uid }) => uid));
  const snapshots = view.live().filter(({ status }) => status?.phase === 'Pending' || status?.phase === 'Running');
  const tickets = [...snapshots, ...view.all('RepositoryReplication'), ...view.all('SnapshotReplication')]
    .flatMap((object) => {
      const stored = object.status?.pass?.[ticket.key];
      const { uid, namespace: tenant, deletionTimestamp } = object.metadata;
      if (!v.is(Ticket, stored) || hasJob.has(uid) || deletionTimestamp) return [];
      const refused = isRefused(object);
      return [{ uid, tenant, object, refused, pool: stored.pool, first: stored.first, held: stored.held && !refused }];
    })
    .sort((a, b) => age(a.object).localeCompare(age(b.object)));
  const pools = new Map(view.repositories().map((repository) => [poolOf(repository), capOf(repository)]));
  const admitted = shareSlots(
    [...jobs.filter(({ job }) => isAtWork(job, now)), ...tickets.filter(({ held }) => held)],
    tickets.filter(({ held }) => !held),
    { pools, cluster: settings.maxConcurrentJobs, tenant: settings.maxJobsPerNamespace },
    new Map(jobs.toSorted((a, b) => a.at.localeCompare(b.at)).map(({ tenant, at }) => [tenant, at])),
  );
  // Other work may fill a limit for hours. While an app is frozen, one run of its policy goes on all the same.
  const holders = new Set([...hasJob, ...admitted, ...tickets.flatMap(({ uid, held }) => (held ? uid : []))]);
  const served = new Set(snapshots.filter(({ metadata }) => holders.has(metadata.uid)).map(policyOf));
  for (const { uid, object } of tickets.filter(({ first, refused }) => first && !refused)) {
    if (!served.has(policyOf(object))) admitted.add(uid);
    served.add(policyOf(object));
  }
  return admitted;
});

function policyOf(object: KopiurObject): string | undefined {
  return object.kind === 'Snapshot' ? `${object.metadata.namespace}/${object.spec.policyRef?.name}` : undefined;
}

function isRefused(object: KopiurObject): boolean {
  return conditionOf(object, FAULT) !== undefined;
}

function age({ metadata }: KopiurObject): string {
  return `${metadata.creationTimestamp}/${metadata.namespace}/${metadata.name}`;
}

function capOf({ spec }: AnyRepository): number {
  return spec.concurrency?.maxConcurrentJobs ?? 0;
}

/** The last step of `clear`. Call `leaveQueue` when the run ends or is held, so that it keeps nobody else waiting. */
export function awaitSlot(draft: Draft, repository: AnyRepository, goesFirst = false): Outcome | undefined {
  const { round, object } = draft;
  const first = goesFirst || undefined;
  const [pool, cap, globalCap] = [poolOf(repository), capOf(repository), round.settings.maxConcurrentJobs];
  const { maxJobsPerNamespace } = round.settings;
  const mine = draft.recall(ticket);
  if (cap > 0 || globalCap > 0 || maxJobsPerNamespace > 0) {
    if (mine?.pool !== pool) {
      draft.remember(ticket, { pool, held: false, first });
      return waiting('RequestingSlot', 'Asking for a slot among the runs of the repository.');
    }
    if ((!mine.held || isRefused(object)) && !admittedRuns(round).has(object.metadata.uid)) {
      draft.remember(ticket, { pool, held: false, first });
      const limits = [
        cap > 0 && `${cap} for ${describe(addressOf(repository))} (concurrency.maxConcurrentJobs)`,
        globalCap > 0 && `${globalCap} for the cluster (the chart's maxConcurrentJobs)`,
        maxJobsPerNamespace > 0 && `${maxJobsPerNamespace} for one namespace`,
      ];
      const message = `Waiting for another run to end. The limit is ${limits.filter(Boolean).join(' and ')}.`;
      return waiting('WaitingForSlot', message, { blocks: SLOT_CONDITION, event: 'Normal' });
    }
    draft.remember(ticket, { pool, held: true });
  }
  draft.clear(SLOT_CONDITION, 'SlotAcquired', 'The run has its slot.');
  return undefined;
}

export function isQueued(hold: Pick<Outcome, 'reason'> | undefined): boolean {
  return hold?.reason === 'RequestingSlot' || hold?.reason === 'WaitingForSlot';
}

/** A run that is held only by the queue itself keeps its place. */
export function leaveQueue(draft: Draft, hold?: Outcome): void {
  if (!isQueued(hold) && draft.recall(ticket)) draft.remember(ticket, undefined);
}
