// Gauges come from the objects as they are now, so they survive any restart, and go when their object does.

import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import * as v from 'valibot';
import { breakerOf } from '../flows/erase/breaker.ts';
import { projectedCopies } from '../jobs/gate/projection.ts';
import type { AnyRepository } from '../kube/objects.ts';
import { failureLabel, LAST_CONNECT } from '../model/connect.ts';
import { conditionOf } from '../pass/conditions.ts';
import type { Round } from '../pass/round.ts';
import { policyGauges, snapshotGauges } from './backups.ts';
import { epochSeconds, gauges, type Sample } from './families.ts';
import { holdGauges } from './holds.ts';

const PHASED = ['Repository', 'ClusterRepository', 'Restore', 'RepositoryReplication', 'SnapshotReplication'] as const;

/** Those of a settled namespace are not complete. */
export async function currentGauges(round: Round): Promise<Sample[]> {
  const { view } = round;
  return [
    ...PHASED.flatMap((kind) =>
      view
        .all(kind)
        .flatMap(({ metadata: { namespace, name }, status }) =>
          gauges({ kind, namespace, name, phase: status?.phase ?? 'Pending' }, { resource_phase: 1 }),
        ),
    ),
    ...KOPIUR_KINDS.flatMap((kind) =>
      gauges({ kind }, { unreadable_objects: view.unreadable(kind).length || undefined }),
    ),
    ...view.repositories().flatMap(repositoryGauges),
    ...(await deletionGauges(round)),
    ...view
      .all('SnapshotPolicy')
      .flatMap((policy) => (view.hasRead({ namespace: policy.metadata.namespace }) ? policyGauges(round, policy) : [])),
    ...holdGauges(round),
    ...upkeepGauges(round),
    ...snapshotGauges(round),
    ...view.all('Restore').flatMap(({ metadata: { namespace, name }, status }) => {
      const seconds = epochSeconds(status?.timing?.endTime) - epochSeconds(status?.timing?.startTime);
      return gauges({ namespace, name }, { restore_duration_seconds: seconds });
    }),
    ...view
      .all('Maintenance')
      .flatMap(({ metadata: { namespace, name }, status }) =>
        gauges({ namespace, name }, { maintenance_last_reclaimed_bytes: status?.full?.lastContentReclaimedBytes }),
      ),
    ...gauges({}, { projected_secrets_live: (await projectedCopies(round)).length }),
  ];
}

function upkeepGauges({ view }: Round): Sample[] {
  const failing = [
    ...view.all('SnapshotPolicy').filter((policy) => conditionOf(policy, 'Verified')?.status === 'False'),
    ...[...view.all('Maintenance'), ...view.all('RepositoryReplication'), ...view.all('SnapshotReplication')].filter(
      // Where clusters share a bucket, all but one yield.
      (object) => {
        const stalled = conditionOf(object, 'Stalled');
        return stalled?.status === 'True' && stalled.reason !== 'MaintenanceYielding';
      },
    ),
  ];
  return failing.flatMap(({ kind, metadata: { namespace, name } }) =>
    gauges({ kind, namespace, name }, { upkeep_failing: 1 }),
  );
}

function repositoryGauges(repository: AnyRepository): Sample[] {
  const { kind, metadata, status } = repository;
  const { namespace, name } = metadata;
  const maintained = conditionOf(repository, 'MaintenanceConfigured');
  const state = status?.catalog?.coverage?.toLowerCase();
  const isOpen = status?.phase === 'Degraded';
  const openSince = epochSeconds(conditionOf(repository, 'Ready')?.lastTransitionTime);
  return [
    ...gauges(
      { namespace, name },
      {
        repo_size_bytes: status?.storageStats?.totalSizeBytes,
        repo_snapshot_count: status?.storageStats?.snapshotCount,
        repo_discovered_snapshots: status?.catalog?.discoveredBackupCount,
        repo_foreign_snapshots: status?.catalog?.foreignSnapshotCount,
      },
    ),
    ...gauges(
      { kind, namespace, name },
      {
        repository_maintenance_configured: maintained && Number(maintained.status === 'True'),
        repository_consecutive_backend_failures: status?.health?.consecutiveProbeFailures,
        repository_breaker_open_since_timestamp_seconds: isOpen ? openSince : undefined,
      },
    ),
    ...(state ? gauges({ namespace, name, state }, { repo_catalog_coverage: 1 }) : []),
    ...(isOpen ? gauges({ kind, namespace, name, reason: whyOpen(repository) }, { repository_breaker_open: 1 }) : []),
  ];
}

/** The metrics must not fail over one note that cannot be read. */
function whyOpen({ status }: AnyRepository): string {
  const last = v.safeParse(LAST_CONNECT.schema, status?.pass?.[LAST_CONNECT.key]);
  return failureLabel(last.success ? last.output.setback : undefined);
}

/** These two series have no namespace label, so Repositories of one name are added up. */
async function deletionGauges(round: Round): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (const namesakes of groupBy(
    round.view.repositories(),
    ({ kind, metadata }) => `${kind}/${metadata.name}`,
  ).values()) {
    let [pending, held] = [0, 0];
    for (const repository of namesakes) {
      const breaker = await breakerOf(round, repository);
      pending += breaker.pending.size;
      if (breaker.hold) held += breaker.pending.size;
    }
    const labels = { repo_kind: namesakes[0]?.kind, repo_name: namesakes[0]?.metadata.name };
    samples.push(...gauges(labels, { snapshot_deletions_pending_external: pending, snapshot_deletions_held: held }));
  }
  return samples;
}
