// A cache claim is marked before it is deleted. A Job that was planned with it just then would otherwise never start.
import { liesAhead } from '@kopiur/shared/future';
import { annotations } from '@kopiur/shared/names';
import { claimsOfJob, hasFinished } from '../../kube/jobs.ts';
import type { Job, PersistentVolumeClaim, SnapshotPolicy } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import { perRound, type Round, timestamp } from '../../pass/round.ts';

export const CACHE_PREFIX = 'kopiur-cache-';
const GRACE_MS = 60_000;

/** The policy's request for a reset, unless that has been carried out. */
export function pendingReset({ metadata, status }: SnapshotPolicy): string | undefined {
  const request = metadata.annotations?.[annotations.cacheResetRequestedAt];
  return request === status?.cache?.resetRequestHonored ? undefined : request;
}

export function isRetiredCache({ metadata }: PersistentVolumeClaim): boolean {
  return metadata.annotations?.[annotations.cacheRetiredAt] !== undefined;
}

export function retireCache(plan: Plan, claim: PersistentVolumeClaim): void {
  if (!isRetiredCache(claim)) plan.annotate(claim, annotations.cacheRetiredAt, timestamp(plan.round.now));
}

/** A mark that cannot be read, or that a wrong clock put into the future, is not waited for. */
export function mayGo(round: Round, { metadata }: PersistentVolumeClaim): boolean {
  const since = metadata.annotations?.[annotations.cacheRetiredAt];
  if (since === undefined || jobMounting(round, metadata.name, metadata.namespace)) return false;
  return liesAhead(since, round.now) || !(round.now < Date.parse(since) + GRACE_MS);
}

/** The unfinished Job that mounts a claim. */
export function jobMounting(round: Round, claim: string, namespace: string): Job | undefined {
  return jobsByClaim(round).get(`${namespace}/${claim}`);
}

const jobsByClaim = perRound(
  ({ view }): Map<string, Job> =>
    new Map(
      view
        .jobs()
        .filter((job) => !hasFinished(job))
        .flatMap((job) => claimsOfJob(job).map((name) => [`${job.metadata.namespace}/${name}`, job] as const)),
    ),
);
