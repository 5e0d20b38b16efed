import { claimsOfJob, isRetired } from '../../kube/jobs.ts';
import { once, type Planner } from '../../pass/planner.ts';
import { CACHE_PREFIX, retireCache } from '../gate/cache-retirement.ts';
import { limitOf } from './limits.ts';

/**
 * A cache whose pod never started, or lost its node, may lie on that node or be attached to it still. Every later run
 * would then fail on it too, so it is replaced. If it was not the cause, that costs one cold run.
 */
export const planSuspectCaches: Planner = once('caches of lost pods', async (plan) => {
  const { view } = plan.round;
  for (const job of view.jobs()) {
    const limit = limitOf(job, undefined);
    if (isRetired(job) || (limit !== 'MoverPodWedged' && limit !== 'MoverNodeLost')) continue;
    const name = claimsOfJob(job).find((each) => each.startsWith(CACHE_PREFIX));
    const claim = name && (await view.get('PersistentVolumeClaim', name, job.metadata.namespace));
    if (claim) retireCache(plan, claim);
  }
});
