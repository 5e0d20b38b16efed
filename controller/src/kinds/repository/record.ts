// Puts the end of a connect into status.

import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { addressOf } from '../../kube/api.ts';
import {
  type Attempt,
  failureLabel,
  LAST_CONNECT,
  type LastConnect,
  lastConnect,
  lists,
  type RepositoryDraft,
  type Setback,
} from '../../model/connect.ts';
import { timestamp } from '../../pass/round.ts';
import { consequenceOf, unreachableReason } from './breaker.ts';
import { recordPassword } from './password.ts';

const DEFAULT_INDEX_BLOB_THRESHOLD = 1000;
const WARNING_CONDITIONS = [
  { type: 'ParametersApplied', reason: 'ParametersNotApplied', healthy: "kopia's parameters are as the spec says." },
  { type: 'MaintenanceOwnerSet', reason: 'MaintenanceOwnerNotSet', healthy: "kopia's maintenance owner is in order." },
] as const;

export function recordSuccess(
  draft: RepositoryDraft,
  attempt: Attempt,
  job: string | undefined,
  result: SuccessOf<'bootstrap'>,
): void {
  const { status } = draft;
  const now = timestamp(draft.round.now);
  const last = lastConnect(draft);
  const replaced = status.uniqueId !== undefined && status.uniqueId !== result.uniqueId;
  if (replaced) {
    const message = `Repository ${status.uniqueId} was given up for ${result.uniqueId}. Its snapshots cannot be restored from here.`;
    draft.event('Warning', 'RepositoryReinitialized', message);
  } else if (result.created) {
    draft.event('Normal', 'RepositoryCreated', 'A new kopia repository was created. Keep a copy of its password.');
  }
  const scanFailed = lists(attempt) && !result.catalog;
  draft.remember(LAST_CONNECT, {
    ...answered(draft, attempt, job),
    givenUp: replaced ? status.uniqueId : last.givenUp,
    everReady: true,
    setback: undefined,
    retries: 0,
    scannedGeneration: replaced ? undefined : last.scannedGeneration,
    failedScans: scanFailed ? (last.setback ? 0 : last.failedScans) + 1 : 0,
  });
  status.phase = 'Ready';
  status.uniqueId = result.uniqueId;
  status.parameters = result.parameters;
  status.health = { lastProbeAt: now, lastHealthyAt: now, consecutiveProbeFailures: 0 };
  draft.setCondition('Bootstrapped', true, 'Bootstrapped', 'The repository exists, and the password opens it.');
  draft.setCondition('BackendReachable', true, 'Reachable', 'The last connect succeeded.');
  recordPassword(draft, result.password);
  recordIndexBlobs(draft, result);
  for (const { type, reason, healthy } of WARNING_CONDITIONS) {
    const warning = result.warnings.find((each) => each.reason === reason);
    if (warning) draft.setCondition(type, false, reason, warning.message, 'Warning');
    else draft.clear(type, type, healthy);
  }
}

function recordIndexBlobs(draft: RepositoryDraft, { indexBlobCount: count, warnings }: SuccessOf<'bootstrap'>): void {
  const uncounted = warnings.find(({ reason }) => reason === 'IndexBlobsNotCounted');
  if (uncounted) draft.setCondition('IndexBlobHealth', 'Unknown', uncounted.reason, uncounted.message);
  if (count === undefined) return;
  const { status, object, round } = draft;
  status.storageStats = { ...status.storageStats, indexBlobCount: count, indexBlobCountAt: timestamp(round.now) };
  const limit = object.spec.health?.indexBlobWarnThreshold ?? DEFAULT_INDEX_BLOB_THRESHOLD;
  if (limit > 0 && count > limit) {
    const message = `The repository has ${count} index blobs, more than spec.health.indexBlobWarnThreshold (${limit}). They slow every connect. Check that its Maintenance runs.`;
    draft.setCondition('IndexBlobHealth', false, 'TooManyIndexBlobs', message, 'Warning');
  } else {
    draft.clear('IndexBlobHealth', 'IndexBlobsHealthy', 'The number of index blobs is within the limit.');
  }
}

export function recordSetback(
  draft: RepositoryDraft,
  attempt: Attempt,
  job: string | undefined,
  setback: Setback,
): void {
  const { status, object: repository } = draft;
  const now = timestamp(draft.round.now);
  const last = answered(draft, attempt, job);
  const { everReady } = last;
  const failures = (status.health?.consecutiveProbeFailures ?? 0) + 1;
  const { phase, reported } = consequenceOf({ repository, purpose: attempt.purpose, setback, everReady, failures });
  draft.remember(LAST_CONNECT, {
    ...last,
    setback,
    retries: phase === 'Ready' ? 0 : (attempt.purpose === 'retry' ? last.retries : 0) + 1,
    // Below the threshold the deadline stays, so that a repository that is slow is seen to be.
    doublings: last.doublings + (setback.cause === 'slow' && reported ? 1 : 0),
    failedScans: last.failedScans + (lists(attempt) ? 1 : 0),
  });
  status.phase = phase;
  status.health = {
    lastProbeAt: now,
    lastHealthyAt: status.health?.lastHealthyAt,
    firstFailureAt: status.health?.firstFailureAt ?? now,
    consecutiveProbeFailures: failures,
  };
  const [address, why] = [addressOf(repository), failureLabel(setback)];
  draft.count('repository_health_probe_failures_total', { ...address, outcome: why }, address);
  if (phase === 'Degraded' && repository.status?.phase === 'Ready')
    draft.count('repository_breaker_trips_total', { ...address, probe_kind: why }, address);
  if (phase === 'Failed') draft.setCondition('Bootstrapped', false, setback.reason, setback.message);
  if (everReady && reported) {
    // A Failed repository warns through its Ready condition.
    const event = phase === 'Failed' ? undefined : 'Warning';
    draft.setCondition('BackendReachable', false, unreachableReason(setback), setback.message, event);
  }
}

/** What every ending has in common. */
function answered(draft: RepositoryDraft, attempt: Attempt, job: string | undefined): LastConnect {
  const last = lastConnect(draft);
  const { generation, credentials, reinitialize, reverifyRequest } = attempt;
  if (reverifyRequest) draft.status.lastReverifyAt = reverifyRequest;
  const doublings = last.generation === generation ? last.doublings : 0;
  return { ...last, job, generation, credentials, reinitialize, doublings, at: timestamp(draft.round.now) };
}
