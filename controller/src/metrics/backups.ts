// The gauges of policies and their Snapshots.

import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { hasFinalPhase, hasSucceeded, isLost } from '@kopiur/shared/phase';
import { isMultiRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { SLOT_CONDITION } from '../jobs/gate/slots.ts';
import type { Snapshot, SnapshotPolicy } from '../kube/objects.ts';
import { countedRuns, currentVolumes, neverRan, type Run } from '../model/history/freshness.ts';
import { namedHistory, snapshotsOf } from '../model/history/policy.ts';
import { holdsBackup, newestFirst, successTimeOf } from '../model/history/records.ts';
import { expectedRepository, repositoryKeyOfSnapshot } from '../model/references.ts';
import { conditionOf } from '../pass/conditions.ts';
import type { Round } from '../pass/round.ts';
import { epochSeconds, gauges, type Sample } from './families.ts';

/** How many Snapshots of one policy get series of their own, so that history of any length fits. */
const SHOWN = { unfinished: 20, failed: 3, succeeded: 1 };

const hasFailed = (snapshot: Snapshot): boolean => snapshot.status?.phase === 'Failed' && !neverRan(snapshot);

export function policyGauges(round: Round, policy: SnapshotPolicy): Sample[] {
  const { namespace, name } = policy.metadata;
  const history = snapshotsOf(round, policy);
  const lastVerified = believable(policy.status?.lastVerified, round.now);
  const verified = { snapshot_verified_timestamp_seconds: epochSeconds(lastVerified) };
  const proven = {
    policy_last_proven_timestamp_seconds: epochSeconds(believable(policy.status?.lastProven, round.now)),
    policy_last_restore_duration_seconds: policy.status?.lastRestoreSeconds,
  };
  const streams = isMultiRepository(policy)
    ? policyRepositories(policy)
        .map((ref) => repositoryKey(ref))
        .flatMap((key) =>
          streamGauges(
            round,
            policy,
            key,
            history.filter((snapshot) => repositoryKeyOfSnapshot(snapshot) === key),
          ),
        )
    : streamGauges(round, policy, undefined, history);
  return [...gauges({ namespace, name }, verified), ...gauges({ namespace, policy: name }, proven), ...streams];
}

/** A policy's runs into one repository. */
function streamGauges(
  { now }: Round,
  policy: SnapshotPolicy,
  repository: string | undefined,
  history: readonly Snapshot[],
): Sample[] {
  const { namespace, name, creationTimestamp } = policy.metadata;
  const runs = countedRuns(history, now);
  const volumes = groupBy(runs, ({ snapshot }) =>
    snapshot.metadata.deletionTimestamp ? undefined : namedHistory(snapshot),
  );
  const streaks = currentVolumes([...volumes.values()]).map(failureStreak);
  const success = runs.find(({ snapshot }) => hasSucceeded(snapshot));
  const backup = runs.find(({ snapshot }) => holdsBackup(snapshot))?.snapshot.status;
  // The policy remembers its last success even if that Snapshot has been deleted, but not for each repository.
  const remembered =
    repository || history.some(isLost) ? undefined : believable(policy.status?.lastSuccessfulSnapshot, now);
  return [
    ...gauges(
      { namespace, policy: name, repository },
      {
        policy_created_timestamp_seconds: epochSeconds(creationTimestamp),
        policy_last_backup_success_timestamp_seconds: success ? success.time / 1000 : epochSeconds(remembered),
        snapshotpolicy_last_backup_success: streaks.length > 0 ? Number(!streaks.some(Boolean)) : undefined,
        policy_last_backup_duration_seconds: backup?.timing?.durationSeconds,
        policy_last_backup_size_bytes: backup?.stats?.sizeBytes,
        policy_last_backup_files: backup?.stats?.filesNew,
      },
    ),
    ...gauges(
      { namespace, name, repository },
      { snapshot_consecutive_failures: Math.max(0, ...streaks), snapshots_live: history.filter(holdsBackup).length },
    ),
  ];
}

function failureStreak(runs: readonly Run[]): number {
  const success = runs.findIndex(({ snapshot }) => hasSucceeded(snapshot));
  return success === -1 ? runs.length : success;
}

export function snapshotGauges(round: Round): Sample[] {
  const byPolicy = groupBy(round.view.lastSeen('Snapshot'), ({ metadata, spec, status }) =>
    status?.phase === 'Discovered' ? undefined : `${metadata.namespace}/${spec.policyRef?.name ?? ''}`,
  );
  return [...byPolicy.values()].flatMap((snapshots) => {
    const ordered = newestFirst(snapshots);
    // The oldest unfinished ones are those that an alert is waiting on.
    const unfinished = ordered.filter((snapshot) => !hasFinalPhase(snapshot)).reverse();
    const shown = [
      ...unfinished.slice(0, SHOWN.unfinished),
      ...ordered.filter(hasFailed).slice(0, SHOWN.failed),
      ...ordered.filter((each) => hasSucceeded(each) && successTimeOf(each, round.now)).slice(0, SHOWN.succeeded),
    ];
    return [...gatedGauge(unfinished), ...shown.flatMap((snapshot) => ownGauges(round, snapshot))];
  });
}

function gatedGauge(unfinished: readonly Snapshot[]): Sample[] {
  const gated = unfinished.filter(
    (snapshot) =>
      snapshot.status?.phase === 'Pending' && conditionOf(snapshot, 'Ready')?.reason === 'RepositoryNotReady',
  );
  const [first] = gated;
  if (!first) return [];
  const labels = { namespace: first.metadata.namespace, policy: first.spec.policyRef?.name };
  return gauges(labels, { snapshot_gated: gated.length });
}

function ownGauges(round: Round, snapshot: Snapshot): Sample[] {
  const { metadata, spec, status } = snapshot;
  const { namespace, name } = metadata;
  const labels = { namespace, name, policy: spec.policyRef?.name };
  const phase = gauges({ kind: 'Snapshot', ...labels, phase: status?.phase ?? 'Pending' }, { resource_phase: 1 });
  if (hasSucceeded(snapshot)) {
    const figures = gauges(labels, {
      snapshot_last_success_timestamp_seconds: status?.timing?.endTime
        ? Number(successTimeOf(snapshot, round.now)) / 1000
        : undefined,
      snapshot_size_bytes: status?.stats?.sizeBytes,
      snapshot_files: status?.stats?.filesNew,
      snapshot_duration_seconds: status?.timing?.durationSeconds,
    });
    return [...phase, ...figures];
  }
  if (status?.phase !== 'Pending' || conditionOf(snapshot, SLOT_CONDITION)?.status !== 'False') return phase;
  const ref = expectedRepository(round, snapshot);
  const queued = { repository_kind: ref?.kind, repository: ref?.name, namespace, name };
  return [...phase, ...gauges(queued, { snapshot_waiting_for_slot: 1 })];
}
