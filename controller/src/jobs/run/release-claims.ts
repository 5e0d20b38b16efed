import { labels } from '@kopiur/shared/names';
import { claimsOfJob, isRetired } from '../../kube/jobs.ts';
import type { PersistentVolumeClaim } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import { once, type Planner } from '../../pass/planner.ts';
import { isStranded, podsOf } from './pods.ts';

/** Kubernetes keeps a deleted claim for as long as any pod names it, even a finished mover's that is kept for its log. */
export const planClaimRelease: Planner = once('claims held by finished Jobs', async (plan) => {
  const { view } = plan.round;
  const holders = view.jobs().filter((job) => isRetired(job) && claimsOfJob(job).length > 0);
  if (holders.length === 0) return;
  const claims = await view.list('PersistentVolumeClaim');
  const going = new Set(
    claims.flatMap(({ metadata }) => (metadata.deletionTimestamp ? `${metadata.namespace}/${metadata.name}` : [])),
  );
  for (const job of holders) {
    if (!claimsOfJob(job).some((name) => going.has(`${job.metadata.namespace}/${name}`))) continue;
    for (const pod of await podsOf(view, job)) plan.delete(pod);
  }
});

/**
 * A mover's pod on a dead node would keep a deleted claim until the node is back. Call it only for a claim of ours whose
 * data is given up: a node that is merely cut off may go on writing there.
 */
export async function freeFromLostPods(plan: Plan, { metadata }: PersistentVolumeClaim, op: string): Promise<void> {
  const { view, now } = plan.round;
  for (const pod of await view.list('Pod', { namespace: metadata.namespace, labelSelector: `${labels.op}=${op}` })) {
    const holdsIt = pod.spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === metadata.name);
    if (holdsIt && isStranded(pod, now)) plan.forceDelete(pod);
  }
}
