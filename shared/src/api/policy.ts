import {
  bool,
  defaulted,
  eitherRules,
  exactlyOne,
  exactlyOneRule,
  freeForm,
  type Infer,
  int,
  list,
  map,
  nameOf,
  object,
  oneOf,
  optional,
  optionals,
  required,
  string,
  text,
  uint,
  uintUpTo,
} from './build.ts';
import {
  Adoption,
  Cascade,
  CredentialProjection,
  CronSpec,
  DeletionPolicy,
  NfsVolume,
  RepositoryRef,
  ResolvedIdentity,
  ResolvedSource,
  Retention,
  StreamExec,
  statusFields,
} from './common.ts';
import { AccessMode, LabelSelector } from './kubernetes.ts';
import { MoverSpec } from './mover.ts';

export const SOURCE_KINDS = ['pvc', 'pvcSelector', 'nfs', 'stream'] as const;
export const DEFAULT_IGNORE_RULES = ['/lost+found', 'System Volume Information', '$RECYCLE.BIN', '@eaDir', '.snapshot'];

const Source = object(
  {
    pvc: optional(object({ name: nameOf('PersistentVolumeClaim') }), "A claim in the policy's namespace."),
    pvcSelector: optional(
      object({
        labelSelector: optional(LabelSelector),
        namespaceSelector: optional(
          object({ matchNames: optional(list(string), "Only the policy's own is supported.") }),
        ),
      }),
      'One Snapshot for each claim that matches.',
    ),
    nfs: optional(NfsVolume),
    stream: optional(StreamExec, 'Not supported yet.'),
    sourcePathOverride: optional(
      text(4096),
      'The path under which kopia files it. Default: /pvc/<name>, or the NFS path.',
    ),
    sourcePathStrategy: defaulted(oneOf('PvcName', 'PvcNamespacedName'), 'PvcName', 'For pvcSelector.'),
    readOnly: defaulted(bool, true, "false lets the kubelet apply the mover's fsGroup to the volume."),
    acknowledgeLiveMutation: optional(bool, 'Needed for readOnly: false with copyMethod: Direct.'),
  },
  { rules: [exactlyOneRule(SOURCE_KINDS)] },
);
export type Source = Infer<typeof Source>;

const hookFields = {
  timeout: optional(string, 'Default: 5m.'),
  continueOnFailure: optional(bool, 'Go on with the backup if this hook fails.'),
};

export const Hook = exactlyOne({
  workloadExec: object({
    podSelector: LabelSelector,
    container: optional(string, 'Default: the first container.'),
    command: optional(list(string), 'Run without a shell.'),
    ...hookFields,
  }),
  runJob: object({ jobSpec: required(freeForm, "A Job's spec."), ...hookFields }),
  httpRequest: object({
    url: string,
    method: optional(string, 'Default: POST.'),
    body: optional(string),
    headers: optional(list(object({ name: string, value: string }))),
    ...hookFields,
  }),
});
export type Hook = Infer<typeof Hook>;

const Verification = object({
  quick: optional(
    object(
      {
        schedule: optional(CronSpec),
        ...optionals(uint, 'parallel', 'fileParallelism', 'fileQueueLength', 'maxErrors'),
      },
      { retired: { cron: 'schedule.cron', jitter: 'schedule.jitter', timezone: 'schedule.timezone' } },
    ),
    'Check that the data of each snapshot is there.',
  ),
  deep: optional(
    object({
      schedule: CronSpec,
      capacity: optional(string, "The scratch volume's size. Default: the repository's moverDefaults.scratch."),
      storageClassName: optional(nameOf('StorageClass')),
      parallel: optional(uint),
    }),
    'Restore the newest snapshot to a scratch volume.',
  ),
  verifyFilesPercent: optional(uintUpTo(255), 'The share of files that a quick run reads in full.'),
  successExpr: optional(string, 'CEL over stats, snapshot and restored. false fails the run.'),
});

const Preflight = object({
  checks: optional(
    list(
      object({
        name: text(63, 1),
        expr: required(string, 'CEL over repository and maintenance.'),
        message: optional(string),
      }),
      { max: 50 },
    ),
  ),
  timeout: optional(string, 'How long a backup waits for its checks. Default: 10m. 0 waits for ever.'),
});

/** What is handed to kopia for each backup. */
export const kopiaPolicyFields = {
  compression: optional(
    object({
      compressor: optional(string, "kopia's name for it, such as zstd."),
      neverCompress: optional(list(string)),
    }),
  ),
  files: optional(
    object({
      ignoreRules: defaulted(list(string), DEFAULT_IGNORE_RULES, 'A list replaces the default. [] ignores nothing.'),
      ignoreCacheDirs: optional(bool, 'Skip folders that hold a CACHEDIR.TAG.'),
      ignoreIdenticalSnapshots: optional(bool, 'If nothing changed, end Unchanged and keep no snapshot.'),
    }),
  ),
  errorHandling: optional(
    object(optionals(bool, 'ignoreFileErrors', 'ignoreDirErrors', 'ignoreUnknownTypes', 'failFast')),
  ),
  upload: optional(
    object({
      ...optionals(int, 'maxParallelSnapshots', 'maxParallelFileReads'),
      limitMb: optional(int, 'Fail a backup that uploads more than this.'),
      forceHashPercent: optional(uintUpTo(100), 'The share of files to read although they look unchanged.'),
    }),
  ),
  extraArgs: optional(list(string), 'More flags for `kopia policy set`.'),
};

export const SnapshotPolicySpec = object(
  {
    repository: optional(RepositoryRef, 'Set this or repositories.'),
    repositories: optional(list(RepositoryRef, { min: 1, max: 8 }), 'A backup of its own goes into each.'),
    identity: optional(object(optionals(string, 'username', 'hostname')), "Default: the policy's name and namespace."),
    sources: optional(list(Source, { max: 100 }), 'What to back up. Each sets one of pvc, pvcSelector and nfs.'),
    copyMethod: defaulted(
      oneOf('Snapshot', 'Clone', 'Direct'),
      'Snapshot',
      'Read a CSI snapshot, a clone or the live volume.',
    ),
    volumeSnapshotClassName: optional(nameOf('VolumeSnapshotClass'), "Default: the driver's only or default class."),
    groupBy: defaulted(
      oneOf('VolumeGroupSnapshot', 'None'),
      'VolumeGroupSnapshot',
      "Capture a selector's claims at one instant.",
    ),
    staging: optional(
      object({
        timeout: optional(string, 'For the snapshot, and again for the claim. Default: 10m. 0 waits for ever.'),
        storageClassName: optional(nameOf('StorageClass'), "Default: the source's."),
        accessModes: optional(list(AccessMode), "Default: the source's."),
      }),
      'The temporary claim that Snapshot and Clone read.',
    ),
    retention: optional(Retention, 'Counted for each volume and repository. Without it nothing is pruned.'),
    defaultDeletionPolicy: defaulted(DeletionPolicy, 'Delete', "For this policy's Snapshots."),
    deletion: optional(
      object({
        onPolicyDelete: defaulted(Cascade, 'Retain', 'Whether deleting the policy may erase its kopia snapshots.'),
      }),
    ),
    adoption: optional(Adoption, "Default: the repository's catalog.adoption."),
    ...kopiaPolicyFields,
    kopiaArgs: optional(object(optionals(list(string), 'policySet', 'snapshotCreate')), 'Not supported yet.'),
    verification: optional(Verification),
    preflight: optional(Preflight, 'Conditions to meet before a backup starts.'),
    hooks: optional(object(optionals(list(Hook), 'beforeSnapshot', 'afterSnapshot')), 'Each list runs in order.'),
    mover: optional(MoverSpec),
    credentialProjection: optional(CredentialProjection),
    suspend: optional(bool, 'Stop scheduled backups, retention, adoption and verification.'),
  },
  { rules: eitherRules('repository', 'repositories') },
);
export type SnapshotPolicySpec = Infer<typeof SnapshotPolicySpec>;

export const SnapshotPolicyStatus = object({
  ...statusFields,
  resolved: optional(
    object({
      identity: optional(ResolvedIdentity),
      sources: optional(list(ResolvedSource)),
      repositories: optional(list(object({ repository: RepositoryRef, identity: optional(ResolvedIdentity) }))),
    }),
    'The identity that the next backup gets.',
  ),
  ...optionals(string, 'repositorySummary', 'lastSuccessfulSnapshot', 'lastVerified'),
  verification: optional(list(object({ repository: RepositoryRef, lastVerified: optional(string) }))),
  verificationStamps: optional(map(string)),
  retention: optional(
    object({ ...optionals(int, 'activeSnapshotCount', 'lastPruneDeleted'), lastPruneAt: optional(string) }),
  ),
  adoption: optional(
    object({
      ...optionals(string, 'lastAdoptionAt', 'scanRequestedAt', 'scanRequestedIdentity'),
      ...optionals(
        uint,
        'lastAdoptedCount',
        'totalAdopted',
        'skippedByRetention',
        'lastScanMatched',
        'lastScanUnmatched',
      ),
    }),
  ),
});
export type SnapshotPolicyStatus = Infer<typeof SnapshotPolicyStatus>;
