// The only place that creates a mover Job, and `run`, which takes one from its gates to its recorded result.
import type { Operation } from '@kopiur/shared/mover/protocol';
import { isRetired } from '../../kube/jobs.ts';
import type { Outcome } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import { isOutcome } from '../../pass/steps.ts';
import { withFreshVolumes } from '../../volumes/ephemeral.ts';
import { type CacheOwner, hasOwnVolume, ownCache, persistentCache } from '../gate/cache.ts';
import type { Clearance } from '../gate/clear.ts';
import { project } from '../gate/projection.ts';
import { buildJob, type JobRequest } from '../pod/build.ts';
import { type EndedJob, follow, type JobRef, retireJob } from './follow.ts';

/** A Job but for its name. The clearance says where it runs, as whom, and with which credentials. */
export interface Launch extends Omit<JobRequest, 'name' | 'namespace' | 'owner' | 'mover' | 'access' | 'cacheClaim'> {
  clearance: Clearance;
  /** Whose persistent cache it uses, if not that of its owner. */
  cache?: CacheOwner | undefined;
  /** For a Job that is of little use once it is read. */
  maxTtlSeconds?: number;
}

/** Copies the Secrets that are projected, then creates the Job. Call it when `follow` says `absent`. */
export async function launch(plan: Plan, name: string, wanted: Launch): Promise<Pick<JobRequest, 'cacheClaim'>> {
  const { site, mover, access, labels } = wanted.clearance;
  const keeper = wanted.cache ?? ownCache(wanted.order.op, site);
  const cacheClaim = keeper && (await persistentCache(plan, keeper, mover.cache, wanted.placement));
  const isOwn = cacheClaim && (await hasOwnVolume(plan.round, cacheClaim, site.namespace));
  const job = buildJob(plan.round.settings, {
    ...wanted,
    ...site,
    order: isOwn ? withOwnCache(wanted.order) : wanted.order,
    name,
    access,
    cacheClaim,
    mover: { ...mover, ttlSeconds: Math.min(mover.ttlSeconds, wanted.maxTtlSeconds ?? Infinity) },
    labels: { ...wanted.labels, ...labels },
  });
  for (const copy of access.flatMap(({ copies }) => copies)) project(plan, copy);
  plan.create(await withFreshVolumes(plan.round, job));
  return { cacheClaim };
}

function withOwnCache(order: Launch['order']): Launch['order'] {
  if (!('repository' in order)) return order;
  const { repository } = order;
  return { ...order, repository: { ...repository, cache: { ...repository.cache, isOwn: true } } };
}

export type Progress =
  /** `clearing`: an earlier Job of the same work has to go first. */
  | { stage: 'idle' | 'clearing' | 'running' | 'ended' }
  | { stage: 'busy'; why: string }
  | { stage: 'held'; hold: Outcome };

/**
 * Launches under a name that an earlier Job, whose result is recorded, may still hold. `prepare` is called once the
 * name is free, so it is the place to take a turn and to store the intent.
 */
export async function start(
  plan: Plan,
  ref: JobRef<Operation>,
  prepare: () => Promise<Launch | Outcome | undefined> | Launch | Outcome | undefined,
): Promise<Progress> {
  const seen = await follow(plan, { ...ref, ifLost: 'trust' });
  if (seen.stage === 'busy') return seen;
  if (seen.stage !== 'absent') {
    if (seen.stage === 'ended' && isRetired(seen.job)) plan.delete(seen.job);
    else if (seen.stage === 'ended') retireJob(plan, seen.job);
    plan.lingerFor(seen.job.metadata.deletionTimestamp);
    return { stage: 'clearing' };
  }
  const wanted = await prepare();
  if (!wanted) return { stage: 'idle' };
  if (isOutcome(wanted)) return { stage: 'held', hold: wanted };
  await launch(plan, ref.name, wanted);
  return { stage: 'running' };
}

/** All that one kind of Job has to say about itself. */
export interface Work<Op extends Operation, Due> extends JobRef<Op> {
  /** What the next Job needs, its clearance above all, or what holds it. Nothing if none is due. */
  due(): Promise<Due | Outcome | undefined>;
  job(due: Due): Promise<Launch | Outcome> | Launch | Outcome;
  /** Puts the ending into status. A pass may die before the Job is retired, so it must be safe to repeat. */
  record(ended: EndedJob<Op>): void;
}

/** Follows the work's Job to its end, records and retires it, and starts the next when one is due. */
export async function run<Op extends Operation, Due extends object>(
  draft: Draft,
  work: Work<Op, Due>,
): Promise<Progress> {
  const job = draft.round.view.job(work.name, work.namespace);
  if (!job || isRetired(job)) {
    const due = await work.due();
    if (!due) return { stage: 'idle' };
    return isOutcome(due) ? { stage: 'held', hold: due } : start(draft, work, () => work.job(due));
  }
  const seen = await follow(draft, work);
  if (seen.stage === 'busy' && !seen.repeating) return seen;
  if (seen.stage !== 'ended') return { stage: seen.stage === 'running' ? 'running' : 'clearing' };
  work.record(seen);
  retireJob(draft, seen.job);
  return seen;
}
