// Words for what Kubernetes shows when a mover could not speak for itself.

import type { Failure } from '@kopiur/shared/api';
import { containerState } from '../../kube/containers.ts';
import { endOf } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import { ownContainers } from './pods.ts';

const KILLED_EXIT_CODE = 137;

export function startupObstacle(pod: Pod | undefined): string {
  if (!pod) return "no pod was created. The Job's Events name the quota or admission policy that refuses it.";
  const waiting = pod.status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  const obstacle =
    pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False') ?? waiting;
  if (obstacle?.message) return `${obstacle.reason}: ${obstacle.message}`;
  if (pod.spec?.nodeName && !pod.status?.startTime)
    return `node ${pod.spec.nodeName} has not taken it up. Check that the node is Ready.`;
  return `${obstacle?.reason ?? 'Pending'}. Most often a volume cannot be mounted; the pod's Events say which.`;
}

/** Why a Job counts as failed, when its mover left no result. */
export function explainEnd(job: Job, pod: Pod | undefined, stoppedBecause: string | undefined): Failure {
  const states = pod ? ownContainers(job).map((name) => containerState(pod, name)?.terminated) : [];
  const terminated = states.find((each) => each?.exitCode) ?? states[0];
  return {
    kopiaErrorClass: 'Unknown',
    message: endOf(job)?.type === 'Complete' ? resultLost(job) : (stoppedBecause ?? causeOf(job, pod, terminated)),
    retryRecommended: true,
    exitCode: terminated?.exitCode,
  };
}

function resultLost({ metadata }: Job): string {
  return `Job ${metadata.name} completed, but its pod vanished before the result was read. Keep whatever removes finished pods away from movers.`;
}

function causeOf(
  job: Job,
  pod: Pod | undefined,
  terminated: { reason?: string; exitCode: number } | undefined,
): string {
  if (pod?.status?.reason === 'DeadlineExceeded')
    return `The run passed its deadline of ${pod.spec?.activeDeadlineSeconds} seconds.`;
  if (terminated?.reason === 'OOMKilled')
    return 'The mover ran out of memory. Raise resources.limits.memory of the mover.';
  if (pod?.status?.reason) return `The pod was stopped (${pod.status.reason}): ${pod.status.message ?? ''}`;
  // A runtime does not always tell a kill for memory from another.
  if (terminated?.exitCode === KILLED_EXIT_CODE)
    return 'The mover was killed. If memory ran out, raise resources.limits.memory of the mover.';
  if (terminated)
    return `The pod exited with code ${terminated.exitCode}. See: kubectl -n ${job.metadata.namespace} logs job/${job.metadata.name}`;
  return `Job ${job.metadata.name} failed and its pod is gone: ${endOf(job)?.message ?? 'no reason was given'}.`;
}
