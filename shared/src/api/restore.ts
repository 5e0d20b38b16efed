import {
  bool,
  defaulted,
  exactlyOne,
  type Infer,
  int,
  list,
  map,
  nameOf,
  object,
  oneOf,
  openEnum,
  optional,
  optionals,
  required,
  string,
  text,
  uint,
} from './build.ts';
import {
  CredentialProjection,
  Failure,
  objectRef,
  RepositoryRef,
  ResolvedIdentity,
  StreamExec,
  statusFields,
} from './common.ts';
import { AccessMode } from './kubernetes.ts';
import { FailurePolicy, MoverSpec } from './mover.ts';

const OFFSET = '0 is the newest, 1 the one before it.';
const asOf = optional(string, 'Consider only snapshots that ended by this RFC 3339 time.');

const RestoreSource = exactlyOne(
  {
    snapshotRef: required(objectRef('Snapshot'), 'The kopia snapshot of a Snapshot object.'),
    fromPolicy: required(
      object({
        name: nameOf('SnapshotPolicy'),
        namespace: optional(nameOf('Namespace')),
        offset: defaulted(int, 0, OFFSET),
        asOf,
        sourcePath: optional(text(4096), 'Default: the path that the policy gives the target claim.'),
      }),
      "From the repository, under a policy's identity. It needs no Snapshot object.",
    ),
    identity: required(
      object({
        username: string,
        hostname: string,
        sourcePath: optional(string, 'Default: any path.'),
        snapshotID: optional(string, 'Exactly this kopia snapshot.'),
        offset: optional(int, OFFSET),
        asOf,
      }),
      'From the repository, under any kopia identity. It needs spec.repository.',
    ),
  },
  { retired: { fromConfig: 'fromPolicy' } },
);

const RestoreTarget = exactlyOne({
  pvc: required(
    object({
      name: string,
      capacity: optional(string, 'Required.'),
      storageClassName: optional(nameOf('StorageClass')),
      accessModes: optional(list(AccessMode), 'Default: ReadWriteOnce.'),
    }),
    'A claim to create. It outlives the Restore.',
  ),
  pvcRef: required(objectRef('PersistentVolumeClaim'), "A claim that exists, in the Restore's namespace."),
  populator: required(object({}), 'Every claim whose dataSourceRef names this Restore.'),
  streamExec: required(StreamExec, 'Not supported yet.'),
});

export const RestoreOptions = object({
  enableFileDeletion: optional(bool, 'Remove whatever the snapshot does not hold.'),
  ...optionals(bool, 'ignorePermissionErrors', 'writeFilesAtomically', 'writeSparseFiles', 'ignoreErrors'),
  ...optionals(bool, 'overwriteFiles', 'overwriteDirectories', 'overwriteSymlinks'),
  ...optionals(bool, 'skipExisting', 'skipOwners', 'skipPermissions', 'skipTimes'),
  parallel: optional(uint, 'Default: 8.'),
});
export type RestoreOptions = Infer<typeof RestoreOptions>;

export const RestoreSpec = object({
  source: RestoreSource,
  target: RestoreTarget,
  repository: optional(RepositoryRef, "Default: the source's."),
  selection: optional(object({ paths: list(string, { min: 1, max: 64 }) }), 'Restore only these relative paths.'),
  options: optional(RestoreOptions),
  policy: optional(
    object({
      onMissingSnapshot: optional(
        oneOf('Fail', 'Continue'),
        'Continue provides an empty volume. Default: Continue for fromPolicy, else Fail.',
      ),
      waitTimeout: optional(string, 'How long to wait for a snapshot to appear.'),
    }),
  ),
  mover: optional(MoverSpec),
  failurePolicy: optional(FailurePolicy),
  credentialProjection: optional(CredentialProjection),
});
export type RestoreSpec = Infer<typeof RestoreSpec>;

const ResolvedRestore = object({
  resolution: optional(openEnum('Snapshot', 'NoSnapshot')),
  ...optionals(string, 'kopiaSnapshotID', 'pinnedAt'),
  snapshotRef: optional(objectRef('Snapshot')),
  repository: optional(RepositoryRef),
  identity: optional(ResolvedIdentity),
});
export type ResolvedRestore = Infer<typeof ResolvedRestore>;

const RestoreClaim = object({
  phase: optional(openEnum('Pending', 'Populating', 'Rebinding', 'Populated', 'AlreadyBound', 'Failed')),
  ...optionals(
    string,
    'uid',
    'reason',
    'message',
    'sourcePath',
    'pvcPrime',
    'job',
    'waitStartedAt',
    'observedAt',
    'logTail',
  ),
  resolved: optional(ResolvedRestore),
  failure: optional(Failure),
});
export type RestoreClaim = Infer<typeof RestoreClaim>;

export const RestoreStatus = object({
  ...statusFields,
  phase: optional(openEnum('Pending', 'Resolving', 'Restoring', 'Completed', 'Failed')),
  sourceKind: optional(string),
  resolved: optional(ResolvedRestore, 'The choice of snapshot, made once and before anything is written.'),
  target: optional(object({ pvcRef: optional(objectRef('PersistentVolumeClaim')), pvcPrime: optional(string) })),
  timing: optional(object(optionals(string, 'startTime', 'endTime'))),
  progress: optional(object(optionals(int, 'bytesRestored', 'filesRestored'))),
  ...optionals(string, 'waitStartedAt', 'waitPausedAt', 'logTail'),
  failure: optional(Failure),
  claims: optional(map(RestoreClaim), "A populator's record of each claim, by name."),
});
export type RestoreStatus = Infer<typeof RestoreStatus>;
