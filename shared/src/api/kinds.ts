import type { ObjectMeta } from '../kube/reader.ts';
import type { Infer } from './build.ts';
import { MaintenanceSpec, MaintenanceStatus } from './maintenance.ts';
import { SnapshotPolicySpec, SnapshotPolicyStatus } from './policy.ts';
import {
  RepositoryReplicationSpec,
  RepositoryReplicationStatus,
  SnapshotReplicationSpec,
  SnapshotReplicationStatus,
} from './replication.ts';
import { ClusterRepositorySpec, RepositorySpec } from './repository.ts';
import { ClusterRepositoryStatus, RepositoryStatus } from './repository-status.ts';
import { RestoreSpec, RestoreStatus } from './restore.ts';
import { SnapshotScheduleSpec, SnapshotScheduleStatus } from './schedule.ts';
import { SnapshotSpec, SnapshotStatus } from './snapshot.ts';

/** The schemas of the nine kinds. */
export const kinds: {
  Repository: { spec: typeof RepositorySpec; status: typeof RepositoryStatus };
  ClusterRepository: { spec: typeof ClusterRepositorySpec; status: typeof ClusterRepositoryStatus };
  SnapshotPolicy: { spec: typeof SnapshotPolicySpec; status: typeof SnapshotPolicyStatus };
  Snapshot: { spec: typeof SnapshotSpec; status: typeof SnapshotStatus };
  SnapshotSchedule: { spec: typeof SnapshotScheduleSpec; status: typeof SnapshotScheduleStatus };
  Restore: { spec: typeof RestoreSpec; status: typeof RestoreStatus };
  Maintenance: { spec: typeof MaintenanceSpec; status: typeof MaintenanceStatus };
  RepositoryReplication: { spec: typeof RepositoryReplicationSpec; status: typeof RepositoryReplicationStatus };
  SnapshotReplication: { spec: typeof SnapshotReplicationSpec; status: typeof SnapshotReplicationStatus };
} = {
  Repository: { spec: RepositorySpec, status: RepositoryStatus },
  ClusterRepository: { spec: ClusterRepositorySpec, status: ClusterRepositoryStatus },
  SnapshotPolicy: { spec: SnapshotPolicySpec, status: SnapshotPolicyStatus },
  Snapshot: { spec: SnapshotSpec, status: SnapshotStatus },
  SnapshotSchedule: { spec: SnapshotScheduleSpec, status: SnapshotScheduleStatus },
  Restore: { spec: RestoreSpec, status: RestoreStatus },
  Maintenance: { spec: MaintenanceSpec, status: MaintenanceStatus },
  RepositoryReplication: { spec: RepositoryReplicationSpec, status: RepositoryReplicationStatus },
  SnapshotReplication: { spec: SnapshotReplicationSpec, status: SnapshotReplicationStatus },
};

export type KopiurKind = keyof typeof kinds;

// Object.keys forgets the type of the keys.
export const KOPIUR_KINDS = Object.keys(kinds) as readonly KopiurKind[];

export function isKopiurKind(kind: unknown): kind is KopiurKind {
  return typeof kind === 'string' && Object.hasOwn(kinds, kind);
}

interface Resource<Kind extends KopiurKind> {
  apiVersion: string;
  kind: Kind;
  metadata: ObjectMeta;
  spec: Infer<(typeof kinds)[Kind]['spec']>;
  status?: Infer<(typeof kinds)[Kind]['status']> | undefined;
}

/** A parsed object: schema defaults are filled in, and no field is null. */
export type ObjectOf<Kind extends KopiurKind> = { [Each in KopiurKind]: Resource<Each> }[Kind];
export type KopiurObject = ObjectOf<KopiurKind>;

export type Repository = ObjectOf<'Repository'>;
export type ClusterRepository = ObjectOf<'ClusterRepository'>;
export type AnyRepository = Repository | ClusterRepository;
export type SnapshotPolicy = ObjectOf<'SnapshotPolicy'>;
export type Snapshot = ObjectOf<'Snapshot'>;
export type SnapshotSchedule = ObjectOf<'SnapshotSchedule'>;
export type Restore = ObjectOf<'Restore'>;
export type Maintenance = ObjectOf<'Maintenance'>;
export type RepositoryReplication = ObjectOf<'RepositoryReplication'>;
export type SnapshotReplication = ObjectOf<'SnapshotReplication'>;
