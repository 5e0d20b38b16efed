// The time limits of a Job that Kubernetes does not keep itself.

import { liesAhead } from '@kopiur/shared/future';
import { annotations } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { endOf } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import { cacheObstacle, giveUpCache } from '../gate/cacheless.ts';
import { startupObstacle } from './diagnose.ts';
import { podsOf, silentSince } from './pods.ts';

export type Limit = 'MoverPodWedged' | 'MoverNodeLost' | 'DeadlineExceeded';

export const STOPPED_BY = `${GROUP}/stopped-by`;

export const STOPPED_BECAUSE = `${GROUP}/stopped-because`;

/** `<failed pods>@<time>`: when the Job was first seen without a pod after that many failures. */
const PODLESS_SINCE = `${GROUP}/podless-since`;

const TELL_AFTER_SECONDS = 60;
const CACHE_WAIT_SECONDS = 120;

/** Makes Kubernetes end a running Job. It is `ended` once its pods have stopped. */
export function stopJob(plan: Plan, job: Job, limit: Limit, because: string): void {
  if (job.metadata.annotations?.[STOPPED_BY]) return;
  plan.patch(job, {
    metadata: { annotations: { [STOPPED_BY]: limit, [STOPPED_BECAUSE]: because } },
    spec: { activeDeadlineSeconds: 1 },
  });
}

/** Stops a Job that has passed a limit. Returns what its pod waits for, once that is worth telling. */
export async function enforceLimits(plan: Plan, job: Job, awaitingVolume: boolean): Promise<string | undefined> {
  const { view, now } = plan.round;
  const startup = Number(job.metadata.annotations?.[annotations.startupDeadlineSeconds]);
  if (Number.isNaN(startup) || job.spec?.suspend) return undefined;
  const secondsSince = (time: string | undefined): number => (now - Date.parse(time ?? '')) / 1000;
  const age = secondsSince(job.status?.startTime);
  const cacheless = await stopIfCacheless(plan, job, Math.min(startup, CACHE_WAIT_SECONDS));
  if (cacheless) return cacheless;
  // Each pod has the deadline too. Waiting for it to strike first keeps the pod, and what its mover had to say.
  const deadline = job.spec?.template.spec?.activeDeadlineSeconds ?? Number.POSITIVE_INFINITY;
  if (age > deadline + (job.status?.failed ? 0 : startup))
    stopJob(plan, job, 'DeadlineExceeded', `The run passed its deadline of ${deadline} seconds.`);
  else if (!awaitingVolume && !job.status?.ready && age > Math.min(startup, TELL_AFTER_SECONDS)) {
    const [pod] = await podsOf(view, job);
    const silence = pod && silentSince(pod);
    if (silence) {
      const trouble = `Node ${pod.spec?.nodeName} has stopped reporting on pod ${pod.metadata.name}.`;
      if (secondsSince(silence) > startup) stopJob(plan, job, 'MoverNodeLost', trouble);
      return trouble;
    }
    if (pod && pod.status?.phase !== 'Pending') return undefined;
    // An evicted pod is gone at once, and Kubernetes pauses before it makes the next.
    const since = pod?.metadata.creationTimestamp ?? (job.status?.failed ? podlessSince(plan, job) : undefined);
    const waited = since ? secondsSince(since) : age;
    if (age > startup && waited > startup) {
      const because = `The pod did not start within ${startup} seconds (failurePolicy.podStartupDeadlineSeconds): ${startupObstacle(pod)}`;
      stopJob(plan, job, 'MoverPodWedged', because);
    }
    if (waited > TELL_AFTER_SECONDS && (pod || !since)) return `Its pod has not started: ${startupObstacle(pod)}`;
  }
  return job.metadata.annotations?.[STOPPED_BECAUSE];
}

async function stopIfCacheless(plan: Plan, job: Job, limitSeconds: number): Promise<string | undefined> {
  const { round } = plan;
  const isLate = (since: string | undefined): boolean => round.now - Date.parse(since ?? '') > limitSeconds * 1000;
  if (job.status?.ready || !isLate(job.status?.startTime) || job.metadata.annotations?.[STOPPED_BY]) return undefined;
  const [pod] = await podsOf(round.view, job);
  const because =
    pod?.status?.phase === 'Pending' && isLate(pod.metadata.creationTimestamp) && (await cacheObstacle(round, pod));
  if (!because) return undefined;
  giveUpCache(plan, because);
  stopJob(plan, job, 'MoverPodWedged', because);
  return because;
}

function podlessSince(plan: Plan, job: Job): string {
  const failures = String(job.status?.failed);
  const [after, since] = job.metadata.annotations?.[PODLESS_SINCE]?.split('@') ?? [];
  if (since && after === failures && !liesAhead(since, plan.round.now)) return since;
  const now = new Date(plan.round.now).toISOString();
  plan.annotate(job, PODLESS_SINCE, `${failures}@${now}`);
  return now;
}

export function limitOf(job: Job, pod: Pod | undefined): Limit | undefined {
  const stoppedBy = job.metadata.annotations?.[STOPPED_BY];
  if (stoppedBy === 'MoverPodWedged' || stoppedBy === 'MoverNodeLost') return stoppedBy;
  return [stoppedBy, pod?.status?.reason, endOf(job)?.reason].includes('DeadlineExceeded')
    ? 'DeadlineExceeded'
    : undefined;
}
