// Removes the Jobs of earlier passes that Kubernetes would keep, and that would keep an alert firing.
import { containerState, containers } from '../../kube/containers.ts';
import { doomOf, endOf, PASS_SELECTOR } from '../../kube/jobs.ts';
import type { Job } from '../../kube/objects.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { once, type Planner } from '../../pass/planner.ts';
import type { Round } from '../../pass/round.ts';

/** Long enough for `kopiur reconcile --wait` to read the end. */
const KEEP_DONE_MS = 30_000;
/** Twice a pod's grace period. */
const KEEP_DOOMED_MS = 60_000;
/** The TTL that the chart gives a tick's Job. */
const KEEP_FAILED_MS = 600_000;

export const planEarlierPasses: Planner = once('earlier passes', async (plan) => {
  const { view, settings, isFirst } = plan.round;
  if (!isFirst) return;
  for (const job of await view.list('Job', { namespace: settings.namespace, labelSelector: PASS_SELECTOR })) {
    if (await isLeftOver(plan.round, job)) plan.delete(job);
  }
});

async function isLeftOver({ view, now }: Round, job: Job): Promise<boolean> {
  const isOlder = (time: string | undefined, ms: number): boolean => now - Date.parse(time ?? '') > ms;
  // The first pass has no TTL. It is part of the release: Helm may wait for it, and a GitOps tool would make it again.
  const hasTtl = job.spec?.ttlSecondsAfterFinished !== undefined;
  const [end, doom] = [endOf(job), doomOf(job)];
  if (end) return end.type === 'Failed' && !hasTtl && isOlder(end.lastTransitionTime, KEEP_FAILED_MS);
  if (doom) return isOlder(doom.lastTransitionTime, KEEP_DOOMED_MS);
  if (!hasTtl || !isOlder(job.metadata.creationTimestamp, KEEP_DONE_MS)) return false;
  // The pass has ended well, and an injected container runs on. At its deadline, the Job would count as failed.
  const pods = await view.list('Pod', { namespace: job.metadata.namespace, labelSelector: PASS_SELECTOR });
  return pods.some((pod) => {
    const exit = containerState(pod, containers.pass)?.terminated;
    return isOwnedBy(pod, job) && exit?.exitCode === 0 && isOlder(exit.finishedAt, KEEP_DONE_MS);
  });
}
