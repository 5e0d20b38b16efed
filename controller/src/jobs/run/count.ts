import { ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { endOf } from '../../kube/jobs.ts';
import type { Job } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';

/** Call it right after the write that lets go of the Job, so that it counts once. */
export function countJob(plan: Plan, job: Job): void {
  const end = endOf(job);
  const env = job.spec?.template.spec?.containers.flatMap((container) => container.env ?? []);
  // The order is not parsed: one of a newer release must not keep its Job from being let go.
  const operation = /"op":"(\w+)"/.exec(env?.find(({ name }) => name === ORDER_ENV)?.value ?? '')?.[1];
  if (!end || !operation || job.metadata.deletionTimestamp) return;
  const labels = { operation, result: end.type === 'Complete' ? 'succeeded' : 'failed' };
  plan.count('mover_operations_total', labels);
  const seconds = (Date.parse(end.lastTransitionTime ?? '') - Date.parse(job.metadata.creationTimestamp ?? '')) / 1000;
  if (seconds >= 0) plan.observeDuration(labels, seconds);
}
