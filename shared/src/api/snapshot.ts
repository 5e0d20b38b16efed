import {
  bool,
  documented,
  exactlyOne,
  type Infer,
  int,
  int32,
  list,
  map,
  nameOf,
  object,
  openEnum,
  optional,
  optionals,
  required,
  string,
  text,
  uint,
} from './build.ts';
import {
  Cascade,
  CredentialProjection,
  DeletionPolicy,
  Failure,
  objectRef,
  RepositoryRef,
  ResolvedIdentity,
  ResolvedSource,
  statusFields,
} from './common.ts';
import { FailurePolicy, MoverSpec } from './mover.ts';

export const ORIGINS = ['scheduled', 'manual', 'discovered', 'adopted', 'replicated'] as const;
export type Origin = (typeof ORIGINS)[number];

const SnapshotSource = object({
  sourceIndex: required(uint, "The position in the policy's sources."),
  target: exactlyOne({ pvc: object({ namespace: string, name: nameOf('PersistentVolumeClaim') }) }),
  group: optional(object({ namespace: string, volumeGroupSnapshotName: string })),
});
export type SnapshotSource = Infer<typeof SnapshotSource>;

export const SnapshotSpec = object({
  policyRef: optional(objectRef('SnapshotPolicy'), "The policy to run. It must be in the Snapshot's namespace."),
  repository: optional(RepositoryRef, 'Needed if the policy has several.'),
  source: optional(SnapshotSource, "Which of the policy's volumes. Needed if it has a pvcSelector."),
  tags: optional(map(string), 'Up to 10, stored with the kopia snapshot.'),
  description: optional(text(1024), 'Stored with the kopia snapshot.'),
  pin: optional(bool, 'Keep it whatever the retention says.'),
  deletionPolicy: optional(
    DeletionPolicy,
    "What deleting this object does to the kopia snapshot. Default: the policy's.",
  ),
  onScheduleDelete: optional(Cascade, 'Whether deleting its schedule may erase the kopia snapshot. Default: Retain.'),
  failurePolicy: optional(FailurePolicy, 'Retries and deadlines of the Job.'),
  mover: optional(MoverSpec, "Laid over the policy's mover."),
});
export type SnapshotSpec = Infer<typeof SnapshotSpec>;

export const Recorded = object({
  schema: int,
  src: openEnum('inherited', 'explicit', 'defaults', 'unknown'),
  ...optionals(int, 'uid', 'gid', 'fsGroup'),
  volumeMode: optional(openEnum('Block'), 'Set for the backup of a raw block device.'),
});
export type Recorded = Infer<typeof Recorded>;

export const SnapshotStatus = object({
  ...statusFields,
  phase: optional(openEnum('Pending', 'Running', 'Succeeded', 'Failed', 'Deleting', 'Discovered', 'Unchanged')),
  origin: optional(openEnum(...ORIGINS)),
  snapshot: optional(
    object({
      kopiaSnapshotID: string,
      identity: ResolvedIdentity,
      description: optional(string, 'Stored with the kopia snapshot.'),
      writer: optional(string, 'The installation that made it.'),
      pins: optional(list(string), 'Its kopia pins, whoever set them. Any pin holds against retention.'),
    }),
    'The kopia snapshot that this object owns.',
  ),
  timing: optional(
    object({
      ...documented(string, {
        startTime: 'When the backup began.',
        endTime: 'When it ended.',
        orderTime: 'Its place in the history, if an earlier backup bears a later time.',
      }),
      durationSeconds: optional(int),
    }),
  ),
  stats: optional(
    object(
      documented(int, {
        sizeBytes: 'The size of the files, before deduplication.',
        bytesNew: 'What this run uploaded, if known.',
        filesNew: 'Every file in the snapshot, despite the name.',
        filesModified: 'Changed since the last snapshot, if known.',
        filesUnchanged: 'The same as in the last snapshot, if known.',
        filesFailed: 'Entries that could not be read, and were left out.',
        filesExcluded: "Files that the policy's rules left out.",
        dirsExcluded: "Folders that the policy's rules left out, with all that is in them.",
      }),
    ),
  ),
  job: optional(object({ ...optionals(string, 'name', 'namespace'), attempts: optional(int32) })),
  resolved: optional(
    object({
      repository: optional(RepositoryRef),
      sources: optional(list(ResolvedSource)),
      credentialProjection: optional(CredentialProjection),
      cache: optional(
        object({
          capacity: optional(string),
          ...optionals(int, 'contentCacheSizeMb', 'metadataCacheSizeMb'),
          claim: optional(object(optionals(string, 'name', 'namespace')), 'The persistent cache that the run mounted.'),
        }),
      ),
    }),
    'Fixed at launch, so that deletion works without the policy.',
  ),
  staged: optional(
    object({
      ...optionals(
        string,
        'copyMethod',
        'volumeSnapshotName',
        'volumeGroupSnapshotName',
        'pvcName',
        'storageClassName',
      ),
      stagingTimeoutSeconds: optional(int),
      ready: optional(bool),
    }),
  ),
  recorded: optional(Recorded, 'Who the mover ran as, and what it read.'),
  copiedFrom: optional(object({ repository: RepositoryRef, sourceManifestId: string, startTime: string })),
  hooks: optional(
    object(
      documented(string, {
        preCompletedAt: 'When the beforeSnapshot hooks ended.',
        captureCompletedAt: 'When the afterCapture hooks ended.',
        postCompletedAt: 'When the afterSnapshot hooks ended.',
      }),
    ),
  ),
  pinned: optional(bool, 'Whether the kopia snapshot carries the pin.'),
  preflightSince: optional(string, 'The preflight timeout counts from here.'),
  cleanup: optional(
    object({
      credsReapedAt: optional(string, 'When the projected Secrets were removed. Only the Rust operator sets it.'),
    }),
  ),
  failure: optional(Failure, 'Why it failed.'),
  logTail: optional(string, "The end of the mover's log."),
});
export type SnapshotStatus = Infer<typeof SnapshotStatus>;
