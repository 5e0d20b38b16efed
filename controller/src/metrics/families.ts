// Every gauge that a pass publishes, with its help text. Each name gets the prefix `kopiur_`.
import type { Labels } from '../pass/counts.ts';

/** In order of importance: what does not fit the ConfigMap is left out from the end. */
export const GAUGES = {
  metrics_dropped_series: 'Series left out because they do not fit the ConfigMap.',
  pass_faults: 'Tasks that the last pass could not plan or apply.',
  pass_clock_offset_seconds: "How far the last pass's clock was ahead of the API server's, if they disagreed.",
  unreadable_objects: 'Objects that do not fit their schema, and are left alone.',
  snapshots_lost: 'Snapshots whose data is no longer in their repository.',
  policy_held_backups: "The backups that a reason in the policy's status.holds concerns.",
  notice: '1 for a condition that tells of work that is held back, or of a result that is in doubt.',
  repository_breaker_open: '1 while a repository is Degraded and holds all work.',
  repository_breaker_open_since_timestamp_seconds: 'Since when the breaker is open.',
  repository_consecutive_backend_failures: 'Failed connects since the last success.',
  repository_maintenance_configured: 'Whether a Maintenance covers the repository.',
  snapshot_deletions_pending_external: 'Deletions, not made by the operator, that would erase data.',
  snapshot_deletions_held: 'Deletions that the mass-deletion breaker holds.',
  policy_created_timestamp_seconds: 'When the policy was created.',
  policy_last_backup_success_timestamp_seconds: "When the policy's newest successful run ended.",
  snapshotpolicy_last_backup_success: "Whether the newest finished run of each of the policy's volumes succeeded.",
  snapshot_consecutive_failures: "The policy's failed runs since a success, for its worst volume.",
  upkeep_failing: '1 while a verification, a Maintenance or a replication has failed or needs a person.',
  snapshot_gated: 'Snapshots that wait for their repository to be Ready.',
  resource_phase: "1 for an object's current phase.",
  snapshot_waiting_for_slot: '1 for a Snapshot that waits under a concurrency cap.',
  snapshot_verified_timestamp_seconds: 'When the policy was last verified.',
  policy_last_proven_timestamp_seconds: "When the policy's drill last passed.",
  policy_last_restore_duration_seconds: "How long the restore of the policy's last deep verification took.",
  snapshots_live: "The policy's Snapshots that hold a backup.",
  policy_held_bytes: 'The size of the backups that a hold concerns, before deduplication.',
  policy_last_backup_duration_seconds: "How long the policy's newest backup took.",
  policy_last_backup_size_bytes: "The size of the policy's newest backup.",
  policy_last_backup_files: "The files in the policy's newest backup.",
  repo_size_bytes: "The sum of each source's newest snapshot, before deduplication.",
  repo_snapshot_count: 'kopia snapshots in the repository.',
  repo_discovered_snapshots: 'Snapshots that the last scan discovered.',
  repo_foreign_snapshots: 'Snapshots of other clusters that the last scan saw.',
  repo_catalog_coverage: '1 for how much of the repository the last scan listed: complete, capped or partial.',
  maintenance_last_reclaimed_bytes: 'The storage that the last full maintenance freed.',
  projected_secrets_live: "Copies of repositories' Secrets in movers' namespaces.",
  restore_duration_seconds: 'How long the Restore took.',
  snapshot_last_success_timestamp_seconds: 'When the Snapshot succeeded.',
  snapshot_size_bytes: "The size of the Snapshot's files.",
  snapshot_files: "The Snapshot's files.",
  snapshot_duration_seconds: 'How long the Snapshot took.',
} as const;

export type GaugeName = keyof typeof GAUGES;

export interface Sample<Name extends string = GaugeName> {
  name: Name;
  labels: Labels;
  value: number;
}

/** The gauges that have a value. One that is unknown is absent, never 0. */
export function gauges(labels: Labels, values: Partial<Record<GaugeName, number | undefined>>): Sample[] {
  return Object.entries(values).flatMap(([name, value]) =>
    // Object.entries forgets the type of the keys.
    value === undefined || Number.isNaN(value) ? [] : [{ name: name as GaugeName, labels, value }],
  );
}

export function epochSeconds(time: string | undefined): number {
  return Date.parse(time ?? '') / 1000;
}
