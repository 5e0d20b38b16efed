// The second half of the Job driver: see where a Job stands, read its result, and let it go once that is recorded.
// It passes no gate, so a Job that has started is followed whatever happens to its object or repository.

import type { Failure } from '@kopiur/shared/api';
import { liesAhead } from '@kopiur/shared/future';
import {
  decodeOrder,
  decodeResult,
  type Operation,
  ORDER_ENV,
  type OrderOf,
  type ResultOf,
  type SuccessOf,
} from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { endOf, hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import { Draft, note } from '../../pass/draft.ts';
import { isOwnedBy, type Plan } from '../../pass/plan.ts';
import type { View } from '../../pass/view.ts';
import type { Site } from '../gate/clear.ts';
import { hasEnded } from '../gate/workloads.ts';
import { explainEnd, startupObstacle } from './diagnose.ts';

export type JobStage<Op extends Operation> =
  /** Nothing of this name is left, so the Job may be launched. */
  | { stage: 'absent' }
  /** The name is still held by an old Job, its pod, or another object's Job. `repeating`: by one whose result was lost. */
  | { stage: 'busy'; why: string; repeating?: true }
  | { stage: 'running'; job: Job; order: OrderOf<Op> | undefined }
  | EndedJob<Op>;

/** Every pod of the Job has stopped. */
export interface EndedJob<Op extends Operation> {
  stage: 'ended';
  job: Job;
  /** Absent on a Job that the Rust operator started, or a user's hook. */
  order: OrderOf<Op> | undefined;
  /** Absent if it failed, or if its result is lost and `ifLost` is `trust`. */
  result: SuccessOf<Op> | undefined;
  failure: Failure | undefined;
  /** Set with `failure`. */
  cause: Cause | undefined;
  attempts: number;
  /** RFC 3339. */
  endedAt: string;
}

type Limit = 'MoverPodWedged' | 'DeadlineExceeded';
/** The mover said why it failed, it died without a word, it completed unread, or a time limit ended it. */
type Cause = 'Reported' | 'MoverJobFailed' | 'MoverResultLost' | Limit;

/** A Job of this name with another owner is not the one. */
export interface JobRef<Op extends Operation> extends Site {
  op: Op;
  name: string;
  /**
   * What a Job that completed means if its pod vanished before the result was read: a failure (the default), a
   * success where no result is needed, or that many repeats before it is a failure.
   */
  ifLost?: 'fail' | 'trust' | { again: number };
  /** While a claim that it mounts is still binding, a pod that cannot start is not wedged. */
  awaitingVolume?: boolean | undefined;
}

/** A Job of the object, in its namespace. */
export function ownJob<Op extends Operation>({ namespace, object }: Draft, op: Op, name: string): JobRef<Op> {
  return { op, name, namespace, owner: object };
}

/** How often the object's Job was repeated for a lost result. */
export const repeatsNote = note('repeats', v.number());

const STOPPED_BY = `${GROUP}/stopped-by`;
const STOPPED_BECAUSE = `${GROUP}/stopped-because`;
/** `<failed pods>@<time>`: when the Job was first seen without a pod after that many failures. */
const PODLESS_SINCE = `${GROUP}/podless-since`;

/** It lingers for a Job in flight, and stops one that has passed a time limit. */
export async function follow<Op extends Operation>(plan: Plan, ref: JobRef<Op>): Promise<JobStage<Op>> {
  const { op, name, namespace, owner, ifLost = 'fail' } = ref;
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
  if (hasFinished(job)) {
    const ended = await readEnd(view, job, op, order);
    if (ended.cause === 'MoverResultLost' && ifLost === 'trust')
      return { ...ended, failure: undefined, cause: undefined };
    return typeof ifLost === 'object' && plan instanceof Draft ? repeatIfLost(plan, ended, ifLost.again) : ended;
  }
  await enforceLimits(plan, job, ref.awaitingVolume ?? false);
  plan.lingerFor(job.metadata.creationTimestamp);
  return { stage: 'running', job, order };
}

function repeatIfLost<Op extends Operation>(draft: Draft, ended: EndedJob<Op>, again: number): JobStage<Op> {
  const { job, cause } = ended;
  const repeats = draft.recall(repeatsNote) ?? 0;
  const isGoing = job.metadata.deletionTimestamp !== undefined;
  if (cause !== 'MoverResultLost' || (repeats >= again && !isGoing)) {
    draft.remember(repeatsNote, undefined);
    return ended;
  }
  draft.lingerFor(job.metadata.creationTimestamp);
  draft.delete(job);
  if (!isGoing) draft.remember(repeatsNote, repeats + 1);
  return { stage: 'busy', why: `The result of Job ${job.metadata.name} is gone, so it runs again.`, repeating: true };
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
  const witnesses = pods.filter((pod) => (pod.status?.phase === 'Succeeded') === complete);
  const said = order && (await readResult(view, op, witnesses));
  const result = complete && said?.ok ? said : undefined;
  const limit = complete ? undefined : limitOf(job, pods[0]);
  // A mover that said "done" and was then killed has not been seen to succeed.
  const reported = !complete && !limit && said && !said.ok ? said.failure : undefined;
  const unexplained = complete ? 'MoverResultLost' : (limit ?? 'MoverJobFailed');
  return {
    stage: 'ended',
    job,
    order,
    result,
    failure: result ? undefined : (reported ?? explainEnd(job, pods[0], job.metadata.annotations?.[STOPPED_BECAUSE])),
    cause: result ? undefined : reported ? 'Reported' : unexplained,
    attempts: Math.max(1, (job.status?.failed ?? 0) + (job.status?.succeeded ?? 0)),
    endedAt: end?.lastTransitionTime ?? job.metadata.creationTimestamp ?? '',
  };
}

function limitOf(job: Job, pod: Pod | undefined): Limit | undefined {
  const stoppedBy = job.metadata.annotations?.[STOPPED_BY];
  if (stoppedBy === 'MoverPodWedged') return stoppedBy;
  return [stoppedBy, pod?.status?.reason, endOf(job)?.reason].includes('DeadlineExceeded')
    ? 'DeadlineExceeded'
    : undefined;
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
