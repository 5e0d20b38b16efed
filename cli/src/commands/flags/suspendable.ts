import type { KopiurKind } from '@kopiur/shared/api';

/** The kinds that can be suspended, by their names on the command line. */
export const SUSPENDABLE = new Map<string, Exclude<KopiurKind, 'Snapshot' | 'Restore' | 'Maintenance'>>([
  ['policy', 'SnapshotPolicy'],
  ['schedule', 'SnapshotSchedule'],
  ['repository', 'Repository'],
  ['cluster-repository', 'ClusterRepository'],
  ['replication', 'RepositoryReplication'],
  ['snapshot-replication', 'SnapshotReplication'],
]);
