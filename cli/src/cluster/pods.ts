// The pods that work for a Snapshot or a Restore.
import { isOwnedBy, listAll, type Pod } from '@kopiur/controller/kube';
import type { Restore, Snapshot } from '@kopiur/shared/api';
import { cap } from '@kopiur/shared/hash';
import type { KubeObject } from '@kopiur/shared/reader';
import type { Cluster } from './connect.ts';

/** Those whose container has started, and so has a log. Oldest first. */
export async function startedPods({ api }: Cluster, jobs: readonly KubeObject[]): Promise<Pod[]> {
  const lists = jobs.map(({ metadata: { namespace, uid } }) =>
    listAll(api, 'Pod', { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` }),
  );
  // The API server has validated them.
  return ((await Promise.all(lists)).flat() as Pod[])
    .filter(({ status }) => status?.containerStatuses?.some(({ state }) => state?.running ?? state?.terminated))
    .sort((a, b) => (a.metadata.creationTimestamp ?? '').localeCompare(b.metadata.creationTimestamp ?? ''));
}

export async function moverPods(cluster: Cluster, work: Snapshot | Restore): Promise<Pod[]> {
  const { name, namespace } = work.metadata;
  const recorded =
    work.kind === 'Snapshot'
      ? [work.status?.job?.name]
      : Object.values(work.status?.claims ?? {}).map(({ job }) => job);
  const names = new Set([cap(name), ...recorded.flatMap((job) => job ?? [])]);
  const jobs = await Promise.all([...names].map((job) => cluster.api.get({ kind: 'Job', name: job, namespace })));
  return startedPods(
    cluster,
    jobs.flatMap((job) => (job && isOwnedBy(job, work) ? [job] : [])),
  );
}
