// What Kubernetes shows of a pass that cannot speak for itself.

import { containerState, containers, type Pod } from '@kopiur/controller/kube';
import * as v from 'valibot';
import type { Cluster } from './connect.ts';

export interface Trouble {
  why: string;
  fix: string;
  /** The pod may still start, as when a node is being added. */
  mayPass?: boolean;
}

const KILLED_EXIT_CODE = 137;
/** How long after its grace period a live kubelet has surely removed a pod. */
const OVERDUE_MS = 60_000;
const NO_IMAGE = /^(ErrImage|ImagePullBackOff|InvalidImageName)/;
const NodeStatus = v.object({
  status: v.object({ conditions: v.array(v.object({ type: v.string(), status: v.string() })) }),
});

export async function troubleOfPass(cluster: Cluster, pod: Pod, now: number): Promise<Trouble | undefined> {
  const subject = `The pass in pod ${pod.metadata.namespace}/${pod.metadata.name}`;
  const { waiting, terminated } = containerState(pod, containers.pass) ?? {};
  const node = pod.spec?.nodeName;
  // A runtime does not always tell a kill for memory from another.
  if (terminated?.reason === 'OOMKilled' || (terminated?.exitCode === KILLED_EXIT_CODE && !wasStopped(pod))) {
    const limit = pod.spec?.containers.find(({ name }) => name === containers.pass)?.resources?.limits?.memory;
    const cause = terminated.reason === 'OOMKilled' ? 'was killed for memory' : 'was killed, most likely for memory';
    return {
      why: `${subject} ${cause}${limit ? `, at its limit of ${limit}` : ''}.`,
      fix: limit
        ? 'Raise or remove the chart value resources.limits.memory.'
        : 'Raise the chart value resources.requests.memory.',
    };
  }
  if (pod.status?.phase === 'Failed' && pod.status.reason) {
    const why = `${subject} was stopped (${pod.status.reason}): ${pod.status.message ?? 'no reason was given'}`;
    return { why, fix: `kubectl describe node ${node}` };
  }
  if (terminated) return undefined;
  if (node && (await isDead(cluster, node, pod, now))) {
    return {
      why: `${subject} sits on node ${node}, which is not ready.`,
      fix: 'Later passes do not wait for it. Its pod goes once the node is back, or is deleted.',
    };
  }
  if (NO_IMAGE.test(waiting?.reason ?? '')) {
    const image = pod.spec?.containers.find(({ name }) => name === containers.pass)?.image;
    return {
      why: `${subject} cannot get its image ${image} (${detail(waiting)}).`,
      fix: 'Correct the chart values image and imagePullSecrets, or push that image.',
      // The kubelet gives this reason after one pull that failed, and then tries again.
      mayPass: waiting?.reason === 'ErrImagePull',
    };
  }
  const unscheduled = pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const obstacle = unscheduled ?? (waiting?.message ? waiting : undefined);
  const fix = `kubectl -n ${pod.metadata.namespace} describe pod ${pod.metadata.name}`;
  return obstacle && { why: `${subject} cannot start (${detail(obstacle)}).`, fix, mayPass: true };
}

/** The pass has done its work, so this is no trouble for whoever waits for it. */
export function outlivedPass(pod: Pod): Trouble | undefined {
  const injected = pod.status?.containerStatuses?.find(({ state }) => state?.running);
  const ended = containerState(pod, containers.pass)?.terminated;
  // A native sidecar is listed among the init containers, and is stopped by the kubelet.
  if (!injected || !ended || pod.metadata.deletionTimestamp) return undefined;
  return {
    why: `The pass in pod ${pod.metadata.namespace}/${pod.metadata.name} has ended, but container ${injected.name} runs on.`,
    fix: 'A later pass removes it. Have the mesh inject native sidecars, or exempt passes with the chart values podLabels or podAnnotations.',
  };
}

function wasStopped({ metadata, status }: Pod): boolean {
  return Boolean(metadata.deletionTimestamp ?? status?.reason);
}

function detail({ reason, message }: { reason?: string; message?: string } = {}): string {
  return [reason, message].filter(Boolean).join(': ');
}

/** Few users may read Nodes. Without that, only a pod that outstays its deletion tells. */
async function isDead({ transport }: Cluster, name: string, { metadata }: Pod, now: number): Promise<boolean> {
  const node = await transport.json({ path: `/api/v1/nodes/${name}` }).catch(() => undefined);
  return v.is(NodeStatus, node)
    ? node.status.conditions.some(({ type, status }) => type === 'Ready' && status !== 'True')
    : now - Date.parse(metadata.deletionTimestamp ?? '') > OVERDUE_MS;
}
