// What becomes of a Restore whose Job failed. In a rebuild nobody is there to create it again, so until a user's claim
// has been written to, a failure is final only if it is known to be.

import type { Failure } from '@kopiur/shared/api';
import { failedAtConnect, needsPerson } from '@kopiur/shared/mover/failure';
import { decodeResult } from '@kopiur/shared/mover/protocol';
import { failedBeforeWriting, NOT_WRITING_YET } from '@kopiur/shared/mover/restore';
import { requestReverify } from '../../flows/requests/reverify.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import { podsOf } from '../../jobs/run/pods.ts';
import { pausesUntil, retryTime } from '../../jobs/run/retry.ts';
import type { AnyRepository, Pod } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { View } from '../../pass/view.ts';
import { type Fill, type Memo, memoOf, setMemo, withdrawJob } from './fill.ts';

type Setback = NonNullable<Memo['outage']>;

/** The same order would fail in the same way, whatever becomes of the storage, the Secrets and the nodes. */
export function isKnownFinal(failure: Failure): boolean {
  if (failedAtConnect(failure)) return false;
  const { kopiaErrorClass, exitCode } = failure;
  // From kopia, "not found" may be a proxy's. The mover says it only of a listing that it has read whole.
  if (kopiaErrorClass === 'NotFound') return exitCode === undefined;
  return ['InvalidSpec', 'PermissionDenied', 'TargetFull'].includes(kopiaErrorClass);
}

export interface Traces {
  /** The Job's last pod is known to have written nothing. */
  lastWroteNothing: boolean;
  /** So is each of them. */
  noneWrote: boolean;
}

export async function tracesOf(view: View, { job, failure, cause, attempts }: EndedJob<'restore'>): Promise<Traces> {
  const clean = await Promise.all((await podsOf(view, job)).map((pod) => wroteNothing(view, pod)));
  // A pod that is gone may have done anything.
  const areAllThere = clean.length >= attempts;
  // The failure is that of the last pod that left one, and a later pod may have been killed as it wrote.
  const saidSo = failure !== undefined && failedBeforeWriting(failure);
  return {
    lastWroteNothing: cause === 'MoverPodWedged' || (clean[0] === true && (saidSo || areAllThere)),
    noneWrote: areAllThere && clean.every(Boolean),
  };
}

async function wroteNothing(view: View, { metadata, status }: Pod): Promise<boolean> {
  const mover = status?.containerStatuses?.find(({ name }) => name === 'mover');
  // The kubelet turned the pod away, as it does when the node has no room for it after all.
  if (!mover) return status?.phase === 'Failed' && status.reason !== undefined;
  const { message, reason } = mover.state?.terminated ?? {};
  if (message === NOT_WRITING_YET || reason === 'StartError') return true;
  const readLog = (): Promise<string> => view.logs(metadata.namespace, metadata.name).catch(() => '');
  const result = await decodeResult('restore', message, readLog);
  return result?.ok === false && failedBeforeWriting(result.failure);
}

/** Holds the Restore for a pause that grows. The Job goes, so that the same choice can be launched again. */
export function tryAgain(fill: Fill, { job, cause }: EndedJob<'restore'>, failure: Failure): Outcome {
  const { draft } = fill;
  const earlier = memoOf(fill)?.outage;
  const isCounted = earlier?.job === job.metadata.uid;
  const failures = (earlier?.failures ?? 0) + 1;
  const blamesRepository = failedAtConnect(failure) || failure.kopiaErrorClass === 'RepositoryUnavailable';
  const setback: Setback = {
    job: job.metadata.uid,
    failures,
    retryAt: retryTime('restore', draft.round.now, failures),
    reason: blamesRepository ? 'RepositoryNotReady' : cause === 'MoverPodWedged' ? cause : 'RestoreRetrying',
    message: failure.message,
    needsPerson: needsPerson(failure.kopiaErrorClass) || undefined,
  };
  if (!isCounted) setMemo(fill, { ...memoOf(fill), outage: setback });
  return withdrawJob(draft, job, holdFor(setback));
}

/** The hold, for as long as the pause after a failure lasts. */
export function pauseAfterFailure(fill: Fill, repository: AnyRepository): Outcome | undefined {
  const setback = memoOf(fill)?.outage;
  if (!setback || !pausesUntil('restore', fill.draft.round.now, setback.retryAt)) return undefined;
  const hold = holdFor(setback);
  if (hold.reason === 'RepositoryNotReady') requestReverify(fill.draft, repository);
  return hold;
}

function holdFor({ reason = 'RepositoryNotReady', message, needsPerson }: Setback): Outcome {
  const what = reason === 'RepositoryNotReady' ? 'The mover could not read the repository' : 'The last Job failed';
  const text = `${what}, and the Restore tries again: ${message}`;
  return needsPerson ? stalled(reason, text) : waiting(reason, text, { event: 'Warning' });
}
