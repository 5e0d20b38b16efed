import { Backend } from './backend.ts';
import {
  bool,
  documented,
  exactlyOne,
  type Infer,
  int,
  list,
  object,
  openEnum,
  optional,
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
  sourceRef: required(RepositoryRef, 'The repository to copy from.'),
  schedule: required(CronSpec, 'When to copy.'),
  mover: optional(MoverSpec, "Laid over the repository's moverDefaults."),
  suspend: optional(bool, 'Start no runs.'),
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
        deleteExtra: optional(
          bool,
          'Remove what the source no longer holds. A run is refused if the source has lost data or is behind the mirror.',
        ),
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
  ...documented(string, {
    destinationBackend: 'The kind of storage.',
    nextScheduledAt: 'When the next run is due.',
  }),
  ...documented(int, {
    lastReplicatedBytes: 'Copied by the last run, if known.',
    lastReplicatedBlobs: 'Copied by the last run, if known.',
  }),
});

export const IdentityMatcher = object(
  documented(string, {
    username: 'A pattern for the whole username.',
    hostname: 'A pattern for the whole hostname.',
    sourcePath: 'A pattern for the whole path. * also matches slashes.',
  }),
);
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
  destinationRef: required(RepositoryRef, 'The repository to copy to. It must be on other storage.'),
  selection: optional(ReplicationSelection, 'Which snapshots to copy. Default: all.'),
  migrate: optional(object(migrateFields), 'How they are copied.'),
  pruning: optional(
    exactlyOne({
      none: object({}),
      mirrorSource: required(
        object({}),
        'Drop a copy once its original was deleted through its Snapshot. A copy whose original vanished is kept.',
      ),
      retention: Retention,
    }),
    'Which of its own copies this object deletes. Default: none.',
  ),
  credentialProjection: optional(CredentialProjection, 'For the Secrets of both repositories.'),
});
export type SnapshotReplicationSpec = Infer<typeof SnapshotReplicationSpec>;

export const SnapshotReplicationStatus = object({
  ...replicationStatus,
  lastRun: optional(
    object(
      documented(uint, {
        identitiesSelected: 'How many identities matched.',
        snapshotsCopied: 'Copied by this run.',
        alreadyPresent: 'Found at the destination.',
        failed: 'Could not be copied.',
        pruned: 'Copies that pruning deleted.',
        incompleteSkipped: 'Left out, as their backup never finished.',
      }),
    ),
  ),
});
