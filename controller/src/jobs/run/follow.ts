// The second half of the Job driver: see where a Job stands, read its result, and let it go once that is recorded.
// It passes no gate, so a Job that has started is followed whatever happens to its object or repository.

import type { Failure } from '@kopiur/shared/api';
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
import * as v from 'valibot';
import { containerState } from '../../kube/containers.ts';
import { ENDED_AS, endOf, hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import { Draft, note } from '../../pass/draft.ts';
import { isOwnedBy, type Plan } from '../../pass/plan.ts';
import type { View } from '../../pass/view.ts';
import { lackedCache } from '../gate/cacheless.ts';
import type { Site } from '../gate/clear.ts';
import { countJob } from './count.ts';
import { explainEnd } from './diagnose.ts';
import { enforceLimits, type Limit, limitOf, STOPPED_BECAUSE, STOPPED_BY } from './limits.ts';
import type { JobName } from './names.ts';
import { exitCodeOf, podsOf, survivingPod } from './pods.ts';

export type JobStage<Op extends Operation> =
  /** Nothing of this name is left, so the Job may be launched. */
  | { stage: 'absent' }
  /** The name is still held by an old Job, its pod, or another object's Job. `repeating`: by one that is to be launched again. */
  | { stage: 'busy'; why: string; repeating?: true }
  | { stage: 'running'; job: Job; order: OrderOf<Op> | undefined }
  | EndedJob<Op>;

/** No pod of the Job works any more, as far as anyone can tell. */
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

/** The mover said why it failed, it died without a word, it completed unread, or a time limit ended it. */
type Cause = 'Reported' | 'MoverJobFailed' | 'MoverResultLost' | Limit;

/** A Job of this name with another owner is not the one. */
export interface JobRef<Op extends Operation> extends Site, JobName {
  op: Op;
  /**
   * What a Job that completed means if its pod vanished before the result was read: a failure (the default), a
   * success where no result is needed, or that many repeats before it is a failure.
   */
  ifLost?: 'fail' | 'trust' | { again: number };
  /** How often it is launched again if its pod never started, or its node was lost. */
  ifUnheard?: { again: number } | undefined;
  /** While a claim that it mounts is still binding, a pod that cannot start is not wedged. */
  awaitingVolume?: boolean | undefined;
  /** Leaves the object's conditions and notes alone. */
  quiet?: boolean;
}

/** A Job of the object, in its namespace. */
export function ownJob<Op extends Operation>({ namespace, object }: Draft, op: Op, name: JobName): JobRef<Op> {
  return { op, ...name, namespace, owner: object };
}

/** How often the object's Job was repeated. */
export const repeatsNote = note('repeats', v.number());

/** `False` while the pod of one of the object's Jobs cannot start, or its node is silent. */
const MOVER_RUNNING = 'MoverRunning';

/** It lingers for a Job in flight, and stops one that has passed a time limit. */
export async function follow<Op extends Operation>(plan: Plan, ref: JobRef<Op>): Promise<JobStage<Op>> {
  const seen = await look(plan, ref);
  const trouble = seen.stage === 'running' && (await enforceLimits(plan, seen.job, ref.awaitingVolume ?? false));
  if (!(plan instanceof Draft) || ref.quiet) return seen;
  const about = `Job ${ref.name}: `;
  if (trouble) plan.setCondition(MOVER_RUNNING, false, 'MoverPodWaiting', about + trouble);
  else if (plan.condition(MOVER_RUNNING)?.message.startsWith(about)) plan.removeCondition(MOVER_RUNNING);
  return seen.stage === 'ended' ? repeatIfAsked(plan, ref, seen) : seen;
}

async function look<Op extends Operation>(plan: Plan, ref: JobRef<Op>): Promise<JobStage<Op>> {
  const { op, name, namespace, owner } = ref;
  const { view } = plan.round;
  const job = view.job(name, namespace);
  if (!job) {
    const pod = await survivingPod(plan.round, ref, namespace);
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
  if (!hasFinished(job)) {
    plan.lingerFor(job.metadata.creationTimestamp);
    // Restores wait for its answers.
    if (order && 'questions' in order) plan.attend(1000);
    return { stage: 'running', job, order };
  }
  const ended = await readEnd(view, job, op, order);
  const isTrusted = ended.cause === 'MoverResultLost' && ref.ifLost === 'trust';
  return isTrusted ? { ...ended, failure: undefined, cause: undefined } : ended;
}

function repeatIfAsked<Op extends Operation>(draft: Draft, ref: JobRef<Op>, ended: EndedJob<Op>): JobStage<Op> {
  const { job, cause, failure } = ended;
  const ifLost = typeof ref.ifLost === 'object' ? ref.ifLost : undefined;
  if (!ifLost && !ref.ifUnheard) return ended;
  const isUnheard = cause === 'MoverPodWedged' || cause === 'MoverNodeLost';
  // Work that is safe to repeat for a lost result is so without its cache.
  const isRepeatable = cause === 'MoverResultLost' || (cause === 'MoverPodWedged' && lackedCache(draft, job));
  const rule = isRepeatable ? ifLost : isUnheard && ref.ifUnheard;
  const repeats = draft.recall(repeatsNote) ?? 0;
  const isGoing = job.metadata.deletionTimestamp !== undefined;
  if (!rule || (repeats >= rule.again && !isGoing)) {
    draft.remember(repeatsNote, undefined);
    return ended;
  }
  draft.lingerFor(job.metadata.creationTimestamp);
  draft.delete(job);
  countJob(draft, job);
  if (!isGoing) draft.remember(repeatsNote, repeats + 1);
  return { stage: 'busy', why: `Job ${ref.name} runs again. ${failure?.message}`, repeating: true };
}

/**
 * Call it after the result is in status. A finished Job gets its TTL, and one that was wedged or is still running
 * is deleted. It does nothing the second time, so call it whenever a finished run is seen with its Job.
 */
export function retireJob(plan: Plan, job: Job): void {
  if (isRetired(job) || job.metadata.deletionTimestamp) return;
  const noted = job.metadata.annotations ?? {};
  // An injected container runs until its Job is deleted or stopped, and Kubernetes calls a stopped Job failed.
  if (!hasFinished(job) || noted[STOPPED_BY] === 'MoverPodWedged' || noted[ENDED_AS] === 'Complete') plan.delete(job);
  else {
    const ttlSecondsAfterFinished = Number(noted[annotations.ttlSeconds] ?? 3600);
    const spec = { ttlSecondsAfterFinished, ...(noted[ENDED_AS] && { activeDeadlineSeconds: 1 }) };
    plan.patch(job, { metadata: { labels: { [labels.retired]: 'true' } }, spec });
  }
  countJob(plan, job);
}

export function orderOf<Op extends Operation>(job: Job, op: Op): OrderOf<Op> | undefined {
  const env = job.spec?.template.spec?.containers.flatMap((container) => container.env ?? []);
  const encoded = env?.find(({ name }) => name === ORDER_ENV)?.value;
  if (encoded === undefined) return undefined;
  // It throws for an order of a newer release, which must not read as the Rust operator's Job.
  const order = decodeOrder(encoded);
  return order.op === op ? (order as OrderOf<Op>) : undefined;
}

async function readEnd<Op extends Operation>(
  view: View,
  job: Job,
  op: Op,
  order: OrderOf<Op> | undefined,
): Promise<EndedJob<Op>> {
  const end = endOf(job);
  const pods = await podsOf(view, job);
  // An injected container that fails takes the pod with it, although the work is done.
  const isDone = (pod: Pod): boolean => pod.status?.phase === 'Succeeded' || exitCodeOf(job, pod) === 0;
  const complete = end?.type === 'Complete' || (order !== undefined && pods.some(isDone));
  const witnesses = pods.filter((pod) => isDone(pod) === complete);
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

async function readResult<Op extends Operation>(
  view: View,
  op: Op,
  pods: readonly Pod[],
): Promise<ResultOf<Op> | undefined> {
  for (const pod of pods) {
    const { metadata } = pod;
    const message = containerState(pod)?.terminated?.message;
    const result = message && (await decodeResult(op, message, () => view.logs(metadata.namespace, metadata.name)));
    if (result) return result;
  }
  return undefined;
}
