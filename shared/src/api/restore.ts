import {
  bool,
  defaulted,
  documented,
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
import { Hook } from './policy.ts';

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
      storageClassName: optional(nameOf('StorageClass'), "Default: the cluster's."),
      accessModes: optional(list(AccessMode), 'Default: ReadWriteOnce.'),
      volumeMode: optional(oneOf('Filesystem', 'Block'), "Default: the backup's, or Filesystem with a selection."),
    }),
    'A claim to create. It outlives the Restore. One that exists and holds data is not overwritten unasked.',
  ),
  pvcRef: required(objectRef('PersistentVolumeClaim'), "A claim that exists, in the Restore's namespace."),
  populator: required(object({}), 'Every claim whose dataSourceRef names this Restore.'),
  streamExec: required(StreamExec, 'A command in one of your pods, which reads one file on stdin.'),
});

export const RestoreOptions = object({
  enableFileDeletion: optional(bool, 'Remove whatever the snapshot does not hold.'),
  ...documented(bool, {
    ignorePermissionErrors: 'Go on if an owner or a mode cannot be set. Default: true.',
    writeFilesAtomically: 'Write each file under another name, then rename it. Such a file has no holes.',
    writeSparseFiles: 'Leave holes for runs of zeros. Default: true.',
    ignoreErrors: 'Go on after any error.',
  }),
  ...documented(bool, {
    overwriteFiles: 'With false, one that exists fails the restore. Default: true.',
    overwriteDirectories: 'With false, one that exists fails the restore. Default: true.',
    overwriteSymlinks: 'With false, one that exists fails the restore. Default: true.',
  }),
  ...documented(bool, {
    skipExisting: 'Leave alone a file that exists already.',
    skipOwners: 'Do not set owners.',
    skipPermissions: 'Do not set modes. New files get 0600, and new folders 0700.',
    skipTimes: 'Do not set modification times.',
  }),
  parallel: optional(uint, 'Default: 8.'),
});
export type RestoreOptions = Infer<typeof RestoreOptions>;

export const RestoreSpec = object({
  source: required(RestoreSource, 'Which snapshot to restore.'),
  target: required(RestoreTarget, 'Where its files go.'),
  repository: optional(RepositoryRef, "Default: the source's."),
  selection: optional(object({ paths: list(string, { min: 1, max: 64 }) }), 'Restore only these relative paths.'),
  options: optional(RestoreOptions, 'How the files are written.'),
  rollback: optional(
    object({
      safetyPolicy: optional(
        nameOf('SnapshotPolicy'),
        "The policy that takes the safety backup. Default: the source's, or the only one that backs up the claim.",
      ),
    }),
    'Stop the app, take a pinned safety backup, make target.pvcRef exactly the snapshot, and start the app again.',
  ),
  hooks: optional(
    object(
      documented(list(Hook), {
        beforeRestore: 'Run once the snapshot is chosen, before anything is written.',
        afterRestore: 'Run afterwards, even if the restore failed or was deleted.',
      }),
    ),
    'Each list runs in order. Only with target.pvc or target.pvcRef, and not with rollback.',
  ),
  policy: optional(
    object({
      onMissingSnapshot: optional(
        oneOf('Fail', 'Continue'),
        'Continue provides an empty volume. Default: Continue for fromPolicy, else Fail.',
      ),
      waitTimeout: optional(string, 'How long to wait for a snapshot to appear.'),
    }),
  ),
  mover: optional(MoverSpec, "Laid over the repository's moverDefaults and the user that the backup recorded."),
  failurePolicy: optional(FailurePolicy, 'Retries and deadlines of the Job.'),
  credentialProjection: optional(
    CredentialProjection,
    "For a repository whose Secrets are in another namespace. Default: the policy's.",
  ),
});
export type RestoreSpec = Infer<typeof RestoreSpec>;

const ResolvedRestore = object({
  resolution: optional(openEnum('Snapshot', 'NoSnapshot')),
  ...documented(string, {
    kopiaSnapshotID: 'The chosen kopia snapshot.',
    pinnedAt: 'When it was chosen.',
  }),
  snapshotRef: optional(objectRef('Snapshot')),
  repository: optional(RepositoryRef),
  identity: optional(ResolvedIdentity),
});
export type ResolvedRestore = Infer<typeof ResolvedRestore>;

const RestoreClaim = object({
  phase: optional(openEnum('Pending', 'Populating', 'Rebinding', 'Populated', 'AlreadyBound', 'Failed')),
  ...documented(string, {
    uid: "The claim's. A claim with a new UID starts over.",
    reason: 'One word for its state.',
    message: 'The same, for people.',
    sourcePath: 'The kopia path that it is filled from.',
    pvcPrime: 'The temporary claim that a populator fills.',
    job: "The mover's Job.",
    waitStartedAt: 'waitTimeout counts from here.',
    observedAt: 'When this record was written. Only the Rust operator sets it.',
    logTail: "The end of the mover's log.",
  }),
  resolved: optional(ResolvedRestore),
  failure: optional(Failure, 'Why it failed.'),
});
export type RestoreClaim = Infer<typeof RestoreClaim>;

export const RestoreStatus = object({
  ...statusFields,
  phase: optional(openEnum('Pending', 'Resolving', 'Restoring', 'Completed', 'Failed')),
  sourceKind: optional(string, 'SnapshotRef, FromPolicy or Identity.'),
  resolved: optional(ResolvedRestore, 'The choice of snapshot, made once and before anything is written.'),
  target: optional(
    object({
      pvcRef: optional(objectRef('PersistentVolumeClaim')),
      pvcPrime: optional(string, 'The temporary claim that a populator fills.'),
    }),
  ),
  execution: optional(
    object({ namespace: optional(string, 'Where its Jobs ran, if not here. Only the Rust operator sets it.') }),
  ),
  timing: optional(object(optionals(string, 'startTime', 'endTime'))),
  hooks: optional(
    object(
      documented(string, {
        preCompletedAt: 'When the beforeRestore hooks ended.',
        postCompletedAt: 'When the afterRestore hooks ended.',
      }),
    ),
  ),
  progress: optional(object(optionals(int, 'bytesRestored', 'filesRestored'))),
  ...documented(string, {
    waitStartedAt: 'waitTimeout counts from here.',
    waitPausedAt: 'Since when the wait is paused for a suspended repository.',
    logTail: "The end of the mover's log.",
  }),
  failure: optional(Failure, 'Why it failed.'),
  rollback: optional(
    object({
      stage: optional(openEnum('Preparing', 'Stopping', 'Saving', 'Writing', 'PuttingBack', 'Starting', 'Done')),
      ...documented(string, {
        fencedClaim: 'While this is set, no pod that mounts the claim can be created.',
        safetySnapshot: 'The Snapshot of the volume as it was before.',
        safetySnapshotID: 'Its kopia snapshot.',
        putBackRestore: 'The Restore that puts the safety backup back, after a failure.',
      }),
    }),
    'How far a rollback has come.',
  ),
  claims: optional(map(RestoreClaim), "A populator's record of each claim, by name."),
});
export type RestoreStatus = Infer<typeof RestoreStatus>;
