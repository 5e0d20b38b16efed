// The one way to follow a mover Job: see where it stands, read its result, and let it go once that is recorded.

import type { Failure } from '@kopiur/shared/api';
import { liesAhead } from '@kopiur/shared/future';
import {
  decodeOrder,
  decodeResult,
  type Operation,
  ORDER_ENV,
  type OrderOf,
  type ResultOf,
} from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { endOf, hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import { isOwnedBy, type Owner, Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import type { View } from '../../pass/view.ts';
import { hasEnded } from '../gate/workloads.ts';
import { explainEnd, startupObstacle } from './diagnose.ts';

export type JobStage<Op extends Operation> =
  /** Nothing of this name is left, so the Job may be launched. */
  | { stage: 'absent' }
  /** The name is still held by an old Job, its pod, or another object's Job. */
  | { stage: 'busy'; why: string }
  | { stage: 'running'; job: Job; order: OrderOf<Op> | undefined }
  | EndedJob<Op>;

/** Every pod of the Job has stopped. */
export interface EndedJob<Op extends Operation> {
  stage: 'ended';
  job: Job;
  /** Absent on a Job that the Rust operator started, or a user's hook. */
  order: OrderOf<Op> | undefined;
  /** Absent if the mover left none, or its pod or log has vanished. */
  result: ResultOf<Op> | undefined;
  /** Absent if the Job is `Complete`. If `result` is absent too, the success was not observed: repeat the work. */
  failure: Failure | undefined;
  /** Set if a time limit ended the run, and not the mover itself. */
  limit: Limit | undefined;
  attempts: number;
  /** RFC 3339. */
  endedAt: string;
}

export type Limit = 'MoverPodWedged' | 'DeadlineExceeded';

export interface JobQuery<Op extends Operation> {
  op: Op;
  name: string;
  namespace: string;
  /** A Job of this name with another owner is not the one. */
  owner?: Owner | undefined;
  /** While a claim that it mounts is still binding, a pod that cannot start is not wedged. */
  awaitingVolume?: boolean | undefined;
}

const STOPPED_BY = `${GROUP}/stopped-by`;
const STOPPED_BECAUSE = `${GROUP}/stopped-because`;
/** `<failed pods>@<time>`: when the Job was first seen without a pod after that many failures. */
const PODLESS_SINCE = `${GROUP}/podless-since`;

/** It lingers for a Job in flight, and stops one that has passed a time limit. */
export async function observeJob<Op extends Operation>(plan: Plan, query: JobQuery<Op>): Promise<JobStage<Op>> {
  const { op, name, namespace, owner } = query;
  const { view } = plan.round;
  const job = view.job(name, namespace);
  if (!job) {
    const pod = await survivingPod(view, name, namespace);
    if (!pod) return { stage: 'absent' };
    plan.lingerFor(pod.metadata.creationTimestamp);
    return { stage: 'busy', why: `Pod ${pod.metadata.name} of an earlier Job has not stopped yet.` };
  }
  const foreign = owner !== undefined && !isOwnedBy(job, owner);
  if (foreign || (job.metadata.deletionTimestamp && !hasFinished(job))) {
    if (isRetired(job)) plan.delete(job);
    plan.lingerFor(job.metadata.deletionTimestamp ?? job.metadata.creationTimestamp);
    return { stage: 'busy', why: `The name ${name} is still held by another Job.` };
  }
  const order = orderOf(job, op);
  if (hasFinished(job)) return readEnd(view, job, op, order);
  await enforceLimits(plan, job, query.awaitingVolume ?? false);
  plan.lingerFor(job.metadata.creationTimestamp);
  return { stage: 'running', job, order };
}

const peeked = new WeakMap<Job, Promise<JobStage<Operation>>>();

/** Where a batch's Job stands, read once for all of its members. The batch's own planner acts on the Job. */
export function peekAtJob<Op extends Operation>(round: Round, job: Job, op: Op): Promise<JobStage<Op>> {
  const { name, namespace } = job.metadata;
  const stage = peeked.get(job) ?? observeJob<Operation>(new Plan(round), { op, name, namespace });
  peeked.set(job, stage);
  // A Job has one operation, so whoever asks names the same.
  return stage as Promise<JobStage<Op>>;
}

/**
 * Call it after the result is in status. A finished Job gets its TTL, and one that was wedged or is still running
 * is deleted. It does nothing the second time, so call it whenever a finished run is seen with its Job.
 */
export function retireJob(plan: Plan, job: Job): void {
  if (isRetired(job) || job.metadata.deletionTimestamp) return;
  const noted = job.metadata.annotations ?? {};
  if (!hasFinished(job) || noted[STOPPED_BY] === 'MoverPodWedged') plan.delete(job);
  else {
    const spec = { ttlSecondsAfterFinished: Number(noted[annotations.ttlSeconds] ?? 3600) };
    plan.patch(job, { metadata: { labels: { [labels.retired]: 'true' } }, spec });
  }
}

/** Makes Kubernetes end a running Job. It is `ended` once its pods have stopped. */
export function stopJob(plan: Plan, job: Job, limit: Limit, because: string): void {
  if (job.metadata.annotations?.[STOPPED_BY]) return;
  plan.patch(job, {
    metadata: { annotations: { [STOPPED_BY]: limit, [STOPPED_BECAUSE]: because } },
    spec: { activeDeadlineSeconds: 1 },
  });
}

export function orderOf<Op extends Operation>(job: Job, op: Op): OrderOf<Op> | undefined {
  const encoded = job.spec?.template.spec?.containers[0]?.env?.find(({ name }) => name === ORDER_ENV)?.value;
  if (encoded === undefined) return undefined;
  // It throws for an order of a newer release, which must not read as the Rust operator's Job.
  const order = decodeOrder(encoded);
  return order.op === op ? (order as OrderOf<Op>) : undefined;
}

/** The Job's pods, newest first. */
export async function podsOf(view: View, { metadata: { namespace, uid } }: Job): Promise<Pod[]> {
  const pods = await view.list('Pod', { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` });
  return pods.toSorted((a, b) =>
    (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''),
  );
}

/** A pod that still runs although its Job was deleted. */
export async function survivingPod(view: View, jobName: string, namespace: string): Promise<Pod | undefined> {
  const pods = await view.list('Pod', { namespace, labelSelector: `batch.kubernetes.io/job-name=${jobName}` });
  return pods.find((pod) => !hasEnded(pod));
}

async function enforceLimits(plan: Plan, job: Job, awaitingVolume: boolean): Promise<void> {
  const { view, now } = plan.round;
  const startup = Number(job.metadata.annotations?.[annotations.startupDeadlineSeconds]);
  if (Number.isNaN(startup) || job.spec?.suspend) return;
  const secondsSince = (time: string | undefined): number => (now - Date.parse(time ?? '')) / 1000;
  const age = secondsSince(job.status?.startTime);
  // Each pod has the deadline too. Waiting for it to strike first keeps the pod, and what its mover had to say.
  const deadline = job.spec?.template.spec?.activeDeadlineSeconds ?? Number.POSITIVE_INFINITY;
  if (age > deadline + (job.status?.failed ? 0 : startup)) {
    stopJob(plan, job, 'DeadlineExceeded', `The run passed its deadline of ${deadline} seconds.`);
    return;
  }
  if (awaitingVolume || job.status?.ready || !(age > startup)) return;
  const [pod] = await podsOf(view, job);
  if (pod && (pod.status?.phase !== 'Pending' || secondsSince(pod.metadata.creationTimestamp) <= startup)) return;
  // An evicted pod is gone at once, and Kubernetes pauses before it makes the next.
  if (!pod && job.status?.failed && secondsSince(podlessSince(plan, job)) <= startup) return;
  const because = `The pod did not start within ${startup} seconds (failurePolicy.podStartupDeadlineSeconds): ${startupObstacle(pod)}`;
  stopJob(plan, job, 'MoverPodWedged', because);
}

function podlessSince(plan: Plan, job: Job): string {
  const failures = String(job.status?.failed);
  const [after, since] = job.metadata.annotations?.[PODLESS_SINCE]?.split('@') ?? [];
  if (since && after === failures && !liesAhead(since, plan.round.now)) return since;
  const now = new Date(plan.round.now).toISOString();
  plan.annotate(job, PODLESS_SINCE, `${failures}@${now}`);
  return now;
}

async function readEnd<Op extends Operation>(
  view: View,
  job: Job,
  op: Op,
  order: OrderOf<Op> | undefined,
): Promise<EndedJob<Op>> {
  const end = endOf(job);
  const pods = await podsOf(view, job);
  const complete = end?.type === 'Complete';
  const result =
    order &&
    (await readResult(
      view,
      op,
      pods.filter((pod) => (pod.status?.phase === 'Succeeded') === complete),
    ));
  const noted = job.metadata.annotations ?? {};
  const timedOut =
    noted[STOPPED_BY] === 'DeadlineExceeded' ||
    pods[0]?.status?.reason === 'DeadlineExceeded' ||
    end?.reason === 'DeadlineExceeded';
  const limit = complete
    ? undefined
    : noted[STOPPED_BY] === 'MoverPodWedged'
      ? 'MoverPodWedged'
      : timedOut
        ? 'DeadlineExceeded'
        : undefined;
  // A mover that said "done" and was then killed has not been seen to succeed.
  const consistent = result?.ok === complete ? result : undefined;
  const reported = consistent && !consistent.ok && !limit ? consistent.failure : undefined;
  return {
    stage: 'ended',
    job,
    order,
    result: limit ? undefined : consistent,
    failure: complete ? undefined : (reported ?? explainEnd(job, pods[0], noted[STOPPED_BECAUSE])),
    limit,
    attempts: Math.max(1, (job.status?.failed ?? 0) + (job.status?.succeeded ?? 0)),
    endedAt: end?.lastTransitionTime ?? job.metadata.creationTimestamp ?? '',
  };
}

async function readResult<Op extends Operation>(
  view: View,
  op: Op,
  pods: readonly Pod[],
): Promise<ResultOf<Op> | undefined> {
  for (const { metadata, status } of pods) {
    const message = status?.containerStatuses?.find(({ name }) => name === 'mover')?.state?.terminated?.message;
    const result = message && (await decodeResult(op, message, () => view.logs(metadata.namespace, metadata.name)));
    if (result) return result;
  }
  return undefined;
}
