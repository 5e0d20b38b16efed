// The pods that work for a Snapshot or a Restore.

import { containerState, containers, isOwnedBy, type Pod } from '@kopiur/controller/kube';
import type { Restore, Snapshot } from '@kopiur/shared/api';
import { cap, capJob } from '@kopiur/shared/hash';
import type { KubeObject } from '@kopiur/shared/reader';
import type { Cluster } from './connect.ts';
import { listBuiltIn } from './read.ts';

/** Oldest first. */
export async function podsOf(cluster: Cluster, ...jobs: KubeObject[]): Promise<Pod[]> {
  const lists = jobs.map(({ metadata: { namespace, uid } }) =>
    listBuiltIn(cluster, 'Pod', { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` }),
  );
  const createdAt = ({ metadata }: Pod): string => metadata.creationTimestamp ?? '';
  return (await Promise.all(lists)).flat().sort((a, b) => createdAt(a).localeCompare(createdAt(b)));
}

/** Only such a container has a log. */
export function hasStarted(pod: Pod, container: string): boolean {
  const state = containerState(pod, container);
  return Boolean(state?.running ?? state?.terminated);
}

export async function moverPods(cluster: Cluster, work: Snapshot | Restore): Promise<Pod[]> {
  const { name, namespace } = work.metadata;
  const recorded =
    work.kind === 'Snapshot'
      ? [work.status?.job?.name]
      : Object.values(work.status?.claims ?? {}).map(({ job }) => job);
  const names = new Set([capJob(name), cap(name), ...recorded.flatMap((job) => job ?? [])]);
  const jobs = await Promise.all([...names].map((job) => cluster.api.get({ kind: 'Job', name: job, namespace })));
  const owned = jobs.flatMap((job) => (job && isOwnedBy(job, work) ? [job] : []));
  return (await podsOf(cluster, ...owned)).filter((pod) => hasStarted(pod, containers.mover));
}
