import { Backend } from './backend.ts';
import {
  bool,
  exactlyOne,
  type Infer,
  int,
  list,
  object,
  openEnum,
  optional,
  optionals,
  required,
  string,
  uint,
} from './build.ts';
import {
  CredentialProjection,
  CronSpec,
  ReplicationManualRun,
  RepositoryRef,
  Retention,
  statusFields,
} from './common.ts';
import { MoverSpec } from './mover.ts';
import { migrateFields, syncFields } from './repository.ts';

const specFields = {
  sourceRef: RepositoryRef,
  schedule: CronSpec,
  mover: optional(MoverSpec),
  suspend: optional(bool),
};

const replicationStatus = {
  ...statusFields,
  phase: optional(openEnum('Pending', 'Replicating', 'Succeeded', 'Failed', 'Suspended')),
  lastReplicated: optional(string, 'When the last successful run ended.'),
  manualRun: optional(ReplicationManualRun, 'The answer to the run-requested annotation.'),
};

export const RepositoryReplicationSpec = object(
  {
    ...specFields,
    destination: required(Backend, "Where the mirror goes. It has the source's format and password."),
    sync: optional(
      object({
        ...syncFields,
        deleteExtra: optional(bool, 'Remove everything at the destination that the source does not hold.'),
        mustExist: optional(bool, 'Fail if the destination is not a mirror already.'),
        times: optional(bool, 'Copy modification times.'),
        update: optional(bool, 'Replace blobs that are newer at the source. Default: true.'),
      }),
    ),
  },
  { retired: { destinationEncryption: "nothing: a mirror always has the source's password" } },
);
export type RepositoryReplicationSpec = Infer<typeof RepositoryReplicationSpec>;

export const RepositoryReplicationStatus = object({
  ...replicationStatus,
  ...optionals(string, 'destinationBackend', 'nextScheduledAt'),
  ...optionals(int, 'lastReplicatedBytes', 'lastReplicatedBlobs'),
});

export const IdentityMatcher = object(optionals(string, 'username', 'hostname', 'sourcePath'));
export type IdentityMatcher = Infer<typeof IdentityMatcher>;

export const ReplicationSelection = object({
  identities: optional(
    object({
      include: optional(list(IdentityMatcher), 'Patterns with * and ?. Default: everything.'),
      exclude: optional(list(IdentityMatcher), 'Wins over include.'),
    }),
  ),
  latestOnly: optional(bool, 'Only the newest snapshot of each identity.'),
});
export type ReplicationSelection = Infer<typeof ReplicationSelection>;

export const SnapshotReplicationSpec = object({
  ...specFields,
  destinationRef: RepositoryRef,
  selection: optional(ReplicationSelection),
  migrate: optional(object(migrateFields)),
  pruning: optional(
    exactlyOne({
      none: object({}),
      mirrorSource: required(object({}), 'Drop a copy once its original is gone.'),
      retention: Retention,
    }),
    'Which of its own copies this object deletes. Default: none.',
  ),
  credentialProjection: optional(CredentialProjection),
});
export type SnapshotReplicationSpec = Infer<typeof SnapshotReplicationSpec>;

export const SnapshotReplicationStatus = object({
  ...replicationStatus,
  lastRun: optional(
    object(
      optionals(
        uint,
        'identitiesSelected',
        'snapshotsCopied',
        'alreadyPresent',
        'failed',
        'pruned',
        'incompleteSkipped',
      ),
    ),
  ),
});
