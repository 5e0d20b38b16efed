import type { KopiurKind, ObjectOf } from '../api/index.ts';
import { maintenanceRules } from './maintenance.ts';
import { policyRules } from './policies.ts';
import { repositoryReplicationRules, snapshotReplicationRules } from './replications.ts';
import { repositoryRules } from './repositories.ts';
import { restoreRules } from './restores.ts';
import type { KindRules } from './rule.ts';
import { scheduleRules } from './schedules.ts';
import { snapshotRules } from './snapshots.ts';

const rules: { [Kind in KopiurKind]: KindRules<ObjectOf<Kind>> } = {
  Repository: repositoryRules,
  ClusterRepository: repositoryRules,
  SnapshotPolicy: policyRules,
  Snapshot: snapshotRules,
  SnapshotSchedule: scheduleRules,
  Restore: restoreRules,
  Maintenance: maintenanceRules,
  RepositoryReplication: repositoryReplicationRules,
  SnapshotReplication: snapshotReplicationRules,
};

/**
 * Every rule of a kind, in the groups that run together.
 *
 * @example
 * await rulesOf('SnapshotSchedule').shared(schedule);
 */
export function rulesOf<Kind extends KopiurKind>(kind: Kind): KindRules<ObjectOf<Kind>> {
  return rules[kind];
}
