import type { Job, Unsaved } from '@kopiur/controller/kube';
import { labels } from '@kopiur/shared/names';

/**
 * A mover's Job that the CLI runs by itself. It loses the label by which a pass finds the operator's Jobs, so it needs
 * limits that Kubernetes enforces.
 */
export function asOwnJob(
  job: Unsaved<Job>,
  limits: { ttlSecondsAfterFinished: number; activeDeadlineSeconds: number },
): Unsaved<Job> {
  const { [labels.managedBy]: _, ...others } = job.metadata.labels ?? {};
  return { ...job, metadata: { ...job.metadata, labels: others }, spec: job.spec && { ...job.spec, ...limits } };
}
