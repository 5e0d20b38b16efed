import { GROUP } from '@kopiur/shared/resources';
import type { Job } from './objects.ts';

/** On a Job that the pass has ended itself, since one of its pods never would. */
export const ENDED_AS = `${GROUP}/ended-as`;
export const ENDED_AT = `${GROUP}/ended-at`;
/** The labels that the chart gives the CronJob, and the Job and the pod of each pass. */
export const PASS_SELECTOR = 'app.kubernetes.io/name=kopiur,app.kubernetes.io/component=controller';

type JobCondition = NonNullable<NonNullable<Job['status']>['conditions']>[number];

/** `Complete` or `Failed`. Kubernetes sets either only once every pod of the Job has stopped. */
export function endOf({ metadata: { annotations }, status: seen }: Job): JobCondition | undefined {
  const own = annotations?.[ENDED_AS];
  if (own) return { type: own, status: 'True', lastTransitionTime: annotations[ENDED_AT] };
  return seen?.conditions?.find(({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'));
}

/** Kubernetes has given the Job up and deleted its pods. `Failed` follows once they are gone: on a dead node, never. */
export function doomOf(job: Job): JobCondition | undefined {
  return job.status?.conditions?.find(({ type, status }) => status === 'True' && type === 'FailureTarget');
}

export function hasFinished(job: Job): boolean {
  return endOf(job) !== undefined;
}

/** A Job gets its TTL only once its result is recorded, so one that has it needs no more attention. */
export function isRetired(job: Job): boolean {
  return hasFinished(job) && job.spec?.ttlSecondsAfterFinished !== undefined;
}

export function claimsOfJob(job: Job): string[] {
  return (job.spec?.template.spec?.volumes ?? []).flatMap(
    ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [],
  );
}
