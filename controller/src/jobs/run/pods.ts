// What the pods of a Job show. Other webhooks add containers to them, and a dead node leaves their status as it was.

import { ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { containerState } from '../../kube/containers.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import type { Round } from '../../pass/round.ts';
import type { View } from '../../pass/view.ts';
import { hasEnded } from '../gate/workloads.ts';
import type { JobName } from './names.ts';

/** A kubelet reports a killed pod within seconds of the end of its grace period. */
const STRANDED_AFTER_MS = 60_000;

/** The Job's pods, newest first. */
export async function podsOf(view: View, { metadata: { namespace, uid } }: Job): Promise<Pod[]> {
  const pods = await view.list('Pod', { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` });
  return pods.toSorted((a, b) =>
    (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''),
  );
}

/** A pod that still works although its Job was deleted. */
export async function survivingPod(
  { view, now }: Round,
  { name, formerName }: JobName,
  namespace: string,
): Promise<Pod | undefined> {
  const lists = [name, ...(formerName ? [formerName] : [])].map((each) =>
    view.list('Pod', { namespace, labelSelector: `batch.kubernetes.io/job-name=${each}` }),
  );
  return (await Promise.all(lists)).flat().find((pod) => !hasStopped(pod) && !isStranded(pod, now));
}

/** For work that must never overlap. A node that is only cut off runs its pod until the pod's own deadline. */
export function mayStillRun(pod: Pod, now: number): boolean {
  if (hasStopped(pod)) return false;
  const lastStart = Date.parse(pod.metadata.deletionTimestamp ?? '');
  const latestEnd =
    (Date.parse(pod.status?.startTime ?? '') || lastStart) + (pod.spec?.activeDeadlineSeconds ?? Infinity) * 1000;
  return !isStranded(pod, now) || now < latestEnd + STRANDED_AFTER_MS;
}

/** It was deleted, and its node never confirmed that it stopped. Kubernetes then waits for as long as the Node exists. */
export function isStranded(pod: Pod, now: number): boolean {
  return !hasEnded(pod) && now > Date.parse(pod.metadata.deletionTimestamp ?? '') + STRANDED_AFTER_MS;
}

/** Since when its node has not reported. The node controller then turns `Ready` off, and leaves the rest as it was. */
export function silentSince({ spec, status }: Pod): string | undefined {
  const [ready, containers] = ['Ready', 'ContainersReady'].map((name) =>
    status?.conditions?.find(({ type }) => type === name),
  );
  const isSilent = ready?.status === 'False' && containers?.status === 'True' && !spec?.readinessGates?.length;
  return isSilent ? ready.lastTransitionTime : undefined;
}

/** The mover's container or, in a user's hook, all that its template has. */
export function ownContainers({ spec }: Job): string[] {
  const containers = spec?.template.spec?.containers ?? [];
  const movers = containers.filter(({ env }) => env?.some(({ name }) => name === ORDER_ENV));
  return (movers.length > 0 ? movers : containers).map(({ name }) => name);
}

/** The highest exit code of the Job's own containers, once all of them have ended. */
export function exitCodeOf(job: Job, pod: Pod): number | undefined {
  const codes = ownContainers(job).map((name) => containerState(pod, name)?.terminated?.exitCode);
  return codes.length > 0 && codes.every((code) => code !== undefined) ? Math.max(...codes) : undefined;
}

export function hasInjectedContainers(job: Job, { spec }: Pod): boolean {
  return (spec?.containers.length ?? 0) > ownContainers(job).length;
}

function hasStopped(pod: Pod): boolean {
  return hasEnded(pod) || containerState(pod)?.terminated !== undefined;
}
