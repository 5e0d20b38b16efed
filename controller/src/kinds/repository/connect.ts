// One Job serves bootstrap, probe and scan. This starts it when it is due, and follows it to its end.

import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { expectsQuestions, hasNeverConnected } from '../../flows/requests/questions.ts';
import { type EndedJob, follow, retireJob } from '../../jobs/run/follow.ts';
import { start } from '../../jobs/run/launch.ts';
import { stopJob } from '../../jobs/run/limits.ts';
import { hasFinished, isRetired } from '../../kube/jobs.ts';
import { type Attempt, attemptOf, lastConnect, lists, type RepositoryDraft } from '../../model/connect.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { perRound } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { unreachableReason } from './breaker.ts';
import { dueAttempt } from './due.ts';
import { BOOTSTRAP_OP, beginDiscovery, clearDiscovery, credentialsVersion, discoveryJob } from './launch.ts';
import { recordSetback, recordSuccess } from './record.ts';
import { applyScan, forgetScan, recordListing } from './scan/scan.ts';
import { explainSetback } from './setback.ts';

const jobsByRepository = perRound(({ view }) =>
  groupBy(view.jobs(), ({ metadata }) =>
    metadata.labels?.[labels.op] === BOOTSTRAP_OP ? metadata.labels[labels.repositoryUid] : undefined,
  ),
);

/** A result from an older spec says nothing about this one. */
export function discardSuperseded(draft: RepositoryDraft): undefined {
  const { uid, generation } = draft.object.metadata;
  for (const job of jobsByRepository(draft.round).get(uid) ?? []) {
    if (attemptOf(job)?.generation === generation) continue;
    // Stopped and not deleted: the Job keeps its turn to create until its pod has ended.
    if (hasFinished(job)) retireJob(draft, job);
    else if (!job.metadata.deletionTimestamp) stopJob(draft, job, 'DeadlineExceeded', 'The spec has changed.');
  }
  return undefined;
}

export async function followConnect(draft: RepositoryDraft): Promise<Outcome | undefined> {
  const query = discoveryJob(draft);
  const job = draft.round.view.job(query.name, query.namespace);
  if (!job || isRetired(job) || !isOwnedBy(job, draft.object)) return undefined;
  const attempt = attemptOf(job);
  if (attempt && attempt.generation !== draft.object.metadata.generation) return undefined;
  const seen = await follow(draft, query);
  // The Rust operator's Job is awaited, and its ending is not read.
  if (!attempt) {
    if (seen.stage === 'ended') retireJob(draft, job);
    return undefined;
  }
  if (seen.stage === 'ended') await takeResult(draft, attempt, seen);
  return standing(draft);
}

async function takeResult(draft: RepositoryDraft, attempt: Attempt, ended: EndedJob<'bootstrap'>): Promise<void> {
  const { job, result } = ended;
  const last = lastConnect(draft);
  if (last.job !== job.metadata.uid) {
    if (result) {
      recordSuccess(draft, attempt, job.metadata.uid, result);
      if (lists(attempt) || (attempt.scan && result.catalog)) recordListing(draft, result);
    } else {
      const failed = { repository: draft.object, everReady: last.everReady, attempt, ended };
      recordSetback(draft, attempt, job.metadata.uid, await explainSetback(draft.round.view, failed));
    }
    // Readiness is stored on its own. The rows begin in the next round.
    return;
  }
  // The Job holds the listing, so it stays until the last row is written.
  if (result?.catalog && !(await applyScan(draft, attempt, result.catalog, job))) return;
  forgetScan(draft);
  retireJob(draft, job);
}

export async function connectWhenDue(draft: RepositoryDraft): Promise<Outcome | undefined> {
  const { object: repository, round, status } = draft;
  // Secrets are read only on demand, so a Ready repository with nothing due costs no request.
  const early = status.phase === 'Ready' ? undefined : await clearDiscovery(draft);
  if (isOutcome(early)) return hold(draft, early);
  const attempt = dueAttempt({
    repository,
    last: lastConnect(draft),
    now: round.now,
    credentials: early && credentialsVersion(early),
  });
  if (!attempt) return undefined;
  const clearance = early ?? (await clearDiscovery(draft));
  if (isOutcome(clearance)) {
    if (attempt.purpose === 'bootstrap') return hold(draft, clearance);
    // A probe that cannot start has failed. The breaker decides whether that stops the backups.
    recordSetback(draft, attempt, undefined, {
      cause: 'unreachable',
      reason: clearance.reason,
      message: clearance.message,
    });
    return undefined;
  }
  if (attempt.purpose === 'bootstrap' && status.phase !== 'Degraded') status.phase = 'Initializing';
  // That write brings the next round at once, and by then the Restores have left their questions.
  const isEntering = status.phase === 'Initializing' && repository.status?.phase !== 'Initializing';
  if (isEntering && hasNeverConnected(repository) && expectsQuestions(round)) return undefined;
  const progress = await start(draft, discoveryJob(draft), () => beginDiscovery(draft, attempt, clearance));
  // A probe that waits for its turn says nothing against the failure.
  if (progress.stage === 'held') return status.phase === 'Failed' ? undefined : progress.hold;
  return progress.stage === 'busy' && status.phase === 'Initializing'
    ? waiting('Initializing', progress.why)
    : undefined;
}

function hold(draft: RepositoryDraft, outcome: Outcome): Outcome {
  if (draft.status.phase !== 'Degraded' && draft.status.phase !== 'Failed') draft.status.phase = 'Pending';
  return outcome;
}

/** Where the repository stands, by its phase and its last connect. */
export function standing(draft: RepositoryDraft): Outcome {
  const { phase } = draft.status;
  const { setback } = lastConnect(draft);
  if (phase === 'Ready') return ready('Bootstrapped', 'The repository is connected.');
  if (phase === 'Failed' && setback) return stalled(setback.reason, setback.message);
  if (phase === 'Degraded' && setback) return waiting(unreachableReason(setback), setback.message);
  return waiting('Initializing', `Job ${discoveryJob(draft).name} connects to the storage.`);
}
