// Every counter that a pass publishes, with its help text. Each name gets the prefix `kopiur_`.
import { type Address, describe } from '../kube/api.ts';

export const COUNTERS = {
  busy_passes_total: 'Passes that wrote something.',
  busy_pass_seconds_total: 'The time that those passes took, lingering included.',
  controller_reconciliations_total: 'Objects written, each once a pass.',
  controller_reconcile_errors_total: 'Tasks that could not be planned or applied.',
  snapshots_completed_total: 'Backup runs that ended.',
  schedule_snapshots_created_total: 'Snapshots that a schedule created.',
  snapshot_refusals_total: 'Backups refused for a read-only repository or a privileged mover.',
  snapshot_deletions_total: 'Snapshots released, by what became of their data.',
  snapshot_deletion_failures_total: 'Failed attempts to erase a kopia snapshot.',
  orphaned_snapshots_total: 'kopia snapshots left without an object.',
  snapshots_cascade_retained_total: 'kopia snapshots kept when their schedule or policy was deleted.',
  snapshot_delete_batch_jobs_total: 'Delete Jobs that ended.',
  snapshot_delete_batch_members_total: 'Snapshots that those Jobs were to erase.',
  secrets_projected_total: "Secrets copied to a mover's namespace.",
  creds_secrets_reaped_total: 'Such copies removed.',
  replication_runs_total: 'Replication runs that ended.',
  repository_health_probe_failures_total: 'Failed connects to a repository.',
  repository_breaker_trips_total: 'Times that a repository went from Ready to Degraded.',
  repository_seed_total: 'Attempts to seed a repository.',
  mover_operations_total: 'Mover Jobs that ended.',
  mover_operation_duration_seconds: 'How long those Jobs took, the start of their pods included.',
} as const;

/** The one histogram. A count with the label `le` is of that bucket alone, and the one without is the sum. */
export const DURATIONS = 'mover_operation_duration_seconds';
export const BUCKETS = [10, 30, 60, 300, 900, 3600, 14_400];

export type CounterName = keyof typeof COUNTERS;

/** A label without a value is left out. */
export type Labels = Record<string, string | undefined>;

export interface Count {
  name: CounterName;
  labels: Labels;
  value: number;
  /** The object that the series names, as `describe` gives it. The series goes when that does. */
  owner?: string | undefined;
}

export function countOf(name: CounterName, labels: Labels, owner?: Address): Count {
  return { name, labels, value: 1, owner: owner && describe(owner) };
}
