import { claimsOfJob, isRetired } from '../../kube/jobs.ts';
import { once, type Planner } from '../../pass/planner.ts';
import { podsOf } from './pods.ts';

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
