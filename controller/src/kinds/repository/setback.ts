// Tells slow from down from vanished, and says what to do about each.

import type { Failure } from '@kopiur/shared/api';
import { readReason } from '@kopiur/shared/api/reason';
import { needsPerson } from '@kopiur/shared/mover/failure';
import { decodeResult } from '@kopiur/shared/mover/protocol';
import { passwordKey } from '../../jobs/gate/secrets.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import { podsOf } from '../../jobs/run/pods.ts';
import { containerState } from '../../kube/containers.ts';
import type { AnyRepository, Pod } from '../../kube/objects.ts';
import type { Attempt, Setback } from '../../model/connect.ts';
import type { View } from '../../pass/view.ts';
import { reinitializeAdvice } from './reinitialize.ts';

export interface FailedConnect {
  repository: AnyRepository;
  everReady: boolean;
  attempt: Attempt;
  ended: EndedJob<'bootstrap'>;
}

export async function explainSetback(view: View, failed: FailedConnect): Promise<Setback> {
  const { cause, failure, job } = failed.ended;
  if (failure && cause === 'Reported') return fromFailure(failed, failure);
  if (failure && cause !== 'DeadlineExceeded') return noResult(failure.message);
  // The deadline also strikes a Job whose pods fail one after the other, and a pod that cannot mount its volume.
  const pods = await podsOf(view, job);
  const reported = await reportedFailure(pods);
  if (reported) return fromFailure(failed, reported);
  if (pods.length > 0 && !pods.some(hasRun)) {
    return noResult(
      `The pod of Job ${job.metadata.name} never started. Most often its volume cannot be mounted; the pod's Events say why.`,
    );
  }
  return {
    cause: 'slow',
    reason: 'BootstrapDeadlineExceeded',
    message:
      `The repository did not open within the deadline of ${failed.attempt.deadlineSeconds} seconds. ` +
      'Raise spec.bootstrap.failurePolicy.activeDeadlineSeconds. Many index blobs make it slow, and maintenance cures that.',
  };
}

function noResult(message: string): Setback {
  return { cause: 'unreachable', reason: 'BootstrapJobFailed', message };
}

function hasRun(pod: Pod): boolean {
  const state = containerState(pod);
  return Boolean(state?.running ?? state?.terminated?.startedAt);
}

async function reportedFailure(pods: readonly Pod[]): Promise<Failure | undefined> {
  for (const pod of pods) {
    const message = containerState(pod)?.terminated?.message;
    const result = await decodeResult('bootstrap', message, async () => '');
    if (result && !result.ok && result.failure.kopiaErrorClass !== 'Interrupted') return result.failure;
  }
  return undefined;
}

function fromFailure({ repository, everReady }: FailedConnect, failure: Failure): Setback {
  const { message } = failure;
  const reason = readReason(failure.kopiaErrorClass);
  const isEmpty = reason === 'RepositoryNotInitialized';
  if (everReady && (isEmpty || reason === 'RepositoryMismatch')) {
    const found = isEmpty ? 'The storage answers, but the repository is gone from it.' : message;
    return {
      cause: 'absent',
      reason: 'RepositoryReinitializeBlocked',
      message: `${found} ${reinitializeAdvice(repository)}`,
    };
  }
  if (isEmpty)
    return { cause: 'absent', reason, message: `The storage holds no repository, ${whyNotCreated(repository)}` };
  if (reason === 'Interrupted') return noResult(message);
  if (reason === 'AuthFailure') {
    const { name } = repository.spec.encryption.passwordSecretRef;
    const advice = `Put the repository's password under ${passwordKey(repository)} in Secret ${name}.`;
    return { cause: 'refused', reason, message: `The password does not open the repository. ${advice}` };
  }
  return { cause: needsPerson(reason) ? 'refused' : 'unreachable', reason, message };
}

function whyNotCreated({ spec }: AnyRepository): string {
  if (spec.mode === 'ReadOnly') return 'and a ReadOnly object creates none. Correct spec.backend, or change spec.mode.';
  if (spec.seed) return 'and none is created while spec.seed is to fill it.';
  return 'and spec.create.enabled is false. Correct spec.backend, or set that field to true.';
}
