// Kubernetes ends a Job only when all of its pods have ended. Where that never happens, the pass ends the Job itself.
import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { addressOf, describe } from '../../kube/api.ts';
import { ENDED_AS, ENDED_AT, hasFinished } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { timestamp } from '../../pass/round.ts';
import { hasEnded } from '../gate/workloads.ts';
import { STOPPED_BECAUSE, STOPPED_BY } from './limits.ts';
import { exitCodeOf, hasInjectedContainers, isStranded, podsOf } from './pods.ts';

/** Most Jobs are ready by then, or over, and cost no request. */
const LOOK_AFTER_MS = 5000;

/** A pod stops being ready when one of its containers ends, when its node falls silent, and when it is deleted. */
export const planStuckJobs: Planner = (round) =>
  round.view
    .jobs()
    .filter((job) => !hasFinished(job) && !job.status?.ready)
    .filter(({ status }) => round.now - Date.parse(status?.startTime ?? '') > LOOK_AFTER_MS)
    .map((job) => task(`pods of ${describe(addressOf(job))}`, round, (plan) => unstick(plan, job)));

async function unstick(plan: Plan, job: Job): Promise<void> {
  const pods = (await podsOf(plan.round.view, job)).filter((pod) => !hasEnded(pod));
  // A user's hook may run several pods, and only Kubernetes can say when enough of them have succeeded.
  const isSingle = (job.spec?.completions ?? 1) === 1 && (job.spec?.parallelism ?? 1) === 1;
  const outlived = pods.find(
    (pod) => isSingle && hasInjectedContainers(job, pod) && exitCodeOf(job, pod) !== undefined,
  );
  const stranded = pods.find((pod) => isStranded(pod, plan.round.now));
  if (outlived && exitCodeOf(job, outlived) === 0) endJob(plan, job, 'Complete');
  else if (stranded && pods.every((pod) => isStranded(pod, plan.round.now))) abandon(plan, job, stranded);
  else if (outlived && outlived.spec?.restartPolicy !== 'OnFailure') failPod(plan, job, outlived);
}

/** Deleting the pod makes Kubernetes count it and start the next. The last one stays, as it holds the result. */
function failPod(plan: Plan, job: Job, pod: Pod): void {
  if (pod.metadata.deletionTimestamp) return;
  const isLast = (job.status?.failed ?? 0) >= (job.spec?.backoffLimit ?? 0);
  if (isLast || exitCodeOf(job, pod) === PERMANENT_FAILURE_EXIT_CODE) endJob(plan, job, 'Failed');
  else plan.delete(pod);
}

function abandon(plan: Plan, job: Job, { metadata, spec }: Pod): void {
  const neverStarted = job.metadata.annotations?.[STOPPED_BY] === 'MoverPodWedged';
  const because = `Node ${spec?.nodeName} never confirmed that pod ${metadata.name} has stopped. The node is down, or a mount hangs there.`;
  const annotations = {
    ...ending(plan, 'Failed'),
    ...(!neverStarted && { [STOPPED_BY]: 'MoverNodeLost', [STOPPED_BECAUSE]: because }),
  };
  // The deadline keeps Kubernetes from starting another pod when the node is back.
  plan.patch(job, { metadata: { annotations }, spec: { activeDeadlineSeconds: 1 } });
}

function endJob(plan: Plan, job: Job, type: 'Complete' | 'Failed'): void {
  plan.patch(job, { metadata: { annotations: ending(plan, type) } });
}

function ending({ round }: Plan, type: 'Complete' | 'Failed'): Record<string, string> {
  return { [ENDED_AS]: type, [ENDED_AT]: timestamp(round.now) };
}
