import { labels } from '@kopiur/shared/names';
import { claimsOfJob, isRetired } from '../../kube/jobs.ts';
import type { Job, PersistentVolumeClaim, Volume } from '../../kube/objects.ts';
import { isOwnedBy, type Plan } from '../../pass/plan.ts';
import { once, type Planner } from '../../pass/planner.ts';
import { bindingOf, reclaim } from '../../volumes/binding.ts';
import { ownTemplate } from '../../volumes/ephemeral.ts';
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

/** A cache or scratch claim goes with its pod. A Retain class would keep its volume, and a verification's files on it. */
export const planThrowawayVolumes: Planner = once('retained cache and scratch volumes', async (plan) => {
  const { round } = plan;
  const { view, settings } = round;
  const volumesOf = ({ spec }: Job): Volume[] => spec?.template.spec?.volumes?.filter(ownTemplate) ?? [];
  const jobs = view.jobs().filter((job) => !isRetired(job) && volumesOf(job).length > 0);
  if (settings.scope === 'namespaced' || jobs.length === 0) return;
  if (!(await view.list('StorageClass')).some(({ reclaimPolicy }) => reclaimPolicy === 'Retain')) return;
  for (const job of jobs) {
    for (const pod of await podsOf(view, job)) {
      for (const { name } of volumesOf(job)) {
        const claim = await view.get('PersistentVolumeClaim', `${pod.metadata.name}-${name}`, job.metadata.namespace);
        const binding = claim && isOwnedBy(claim, pod) ? await bindingOf(round, claim) : undefined;
        if (binding?.state === 'own') reclaim(plan, binding.volume);
      }
    }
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
