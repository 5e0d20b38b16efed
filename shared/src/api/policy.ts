import {
  bool,
  defaulted,
  documented,
  exactlyOne,
  freeForm,
  type Infer,
  int,
  list,
  map,
  nameOf,
  object,
  oneOf,
  openEnum,
  optional,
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
import { Receivers } from './notify.ts';

export const SOURCE_KINDS = ['pvc', 'pvcSelector', 'nfs', 'stream'] as const;
export const DEFAULT_IGNORE_RULES = ['/lost+found', 'System Volume Information', '$RECYCLE.BIN', '@eaDir', '.snapshot'];

const Source = object(
  {
    pvc: optional(object({ name: nameOf('PersistentVolumeClaim') }), "A claim in the policy's namespace."),
    pvcSelector: optional(
      object({
        labelSelector: optional(LabelSelector, 'Default: every claim.'),
        namespaceSelector: optional(
          object({ matchNames: optional(list(string), "Only the policy's own is supported.") }),
        ),
      }),
      'One Snapshot for each claim that matches.',
    ),
    nfs: optional(NfsVolume, 'An NFS export, mounted directly.'),
    stream: optional(
      StreamExec,
      "What a command in one of your pods writes to stdout. It must be the policy's only source.",
    ),
    sourcePathOverride: optional(
      text(4096),
      'The path under which kopia files it. Default: /pvc/<name>, /stream/<fileName>, or the NFS path.',
    ),
    sourcePathStrategy: defaulted(oneOf('PvcName', 'PvcNamespacedName'), 'PvcName', 'For pvcSelector.'),
    readOnly: defaulted(bool, true, "false lets the kubelet apply the mover's fsGroup to the volume."),
    acknowledgeLiveMutation: optional(bool, 'Needed for readOnly: false with copyMethod: Direct.'),
  },
  { alternatives: SOURCE_KINDS },
);
export type Source = Infer<typeof Source>;

const hookFields = {
  timeout: optional(string, 'Default: 5m.'),
  continueOnFailure: optional(bool, 'Go on if this hook fails.'),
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
    body: optional(string, 'Sent as it is, with no Content-Type unless headers has one.'),
    headers: optional(list(object({ name: string, value: string }))),
    ...hookFields,
  }),
});
export type Hook = Infer<typeof Hook>;

/** The name of the restored volume in a drill's pod. */
export const DRILL_VOLUME = 'kopiur-restored';

const Drill = object({
  podSpec: required(freeForm, "A pod's spec. It passes if every container exits with 0."),
  mountPath: defaulted(
    string,
    '/data',
    'Where each container finds the restored files. With several sources, each is under its own path there.',
  ),
  timeout: optional(string, 'For the pod, without the restore. Default: 10m.'),
});
export type Drill = Infer<typeof Drill>;

const Verification = object({
  quick: optional(
    object(
      {
        schedule: optional(CronSpec, 'Required.'),
        ...documented(uint, {
          parallel: 'Parallel workers. Default: 8.',
          fileParallelism: 'How many files are read at once.',
          fileQueueLength: 'How many files may wait to be read. Default: 20000.',
          maxErrors: 'Stop after this many errors. Default: 0, at the first.',
        }),
      },
      { retired: { cron: 'schedule.cron', jitter: 'schedule.jitter', timezone: 'schedule.timezone' } },
    ),
    'Check that the data of each snapshot is there.',
  ),
  deep: optional(
    object({
      schedule: CronSpec,
      capacity: optional(string, "The scratch volume's size. Default: the repository's moverDefaults.scratch."),
      storageClassName: optional(nameOf('StorageClass'), "Default: the repository's moverDefaults.scratch."),
      parallel: optional(uint, 'Parallel workers of the restore.'),
      drill: optional(Drill, 'A pod of your own that tries the restored files. The run passes only if it does.'),
    }),
    'Restore the newest snapshot to a scratch volume.',
  ),
  verifyFilesPercent: optional(uintUpTo(255), 'The share of files that a quick run reads in full.'),
  successExpr: optional(string, 'CEL over tier, stats, snapshot and, in a deep run, restored. false fails the run.'),
});

const Preflight = object({
  checks: optional(
    list(
      object({
        name: text(63, 1),
        expr: required(string, 'CEL over repository and maintenance.'),
        message: optional(string, 'Shown while the check is false.'),
      }),
      { max: 50 },
    ),
  ),
  timeout: optional(string, 'How long a backup waits for its checks. Default: 10m. 0 waits for ever.'),
});

/** What is handed to kopia for each backup. */
export const kopiaPolicyFields = {
  kopiaArgs: optional(
    object(
      documented(list(string), {
        policySet: 'Flags of `kopia policy set`. extraArgs is its old name.',
        snapshotCreate: 'Flags of `kopia snapshot create`.',
      }),
    ),
    'Further flags for kopia, from a list of those that are safe.',
  ),
  compression: optional(
    object({
      compressor: optional(string, "kopia's name for it, such as zstd."),
      neverCompress: optional(list(string), 'Extensions of files to store uncompressed, such as *.mp4.'),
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
    object(
      documented(bool, {
        ignoreFileErrors: 'Leave out a file that cannot be read, and still succeed.',
        ignoreDirErrors: 'The same for a folder.',
        ignoreUnknownTypes: 'Default: true. With false, a socket, a device or a pipe fails the backup.',
        failFast: 'Stop at the first error.',
      }),
    ),
  ),
  upload: optional(
    object({
      ...documented(int, {
        maxParallelSnapshots: 'Stored for a kopia server. No effect on backups: each mover has one source.',
        maxParallelFileReads: 'How many files kopia reads at once.',
      }),
      limitMb: optional(int, 'Fail a backup that reads more than this many MiB of new and changed files.'),
      forceHashPercent: optional(uintUpTo(100), 'The share of files to read although they look unchanged.'),
    }),
  ),
  extraArgs: optional(list(string), 'Some more flags of `kopia policy set`, from a list of allowed ones.'),
};

export const SnapshotPolicySpec = object(
  {
    repository: optional(RepositoryRef, 'Set this or repositories.'),
    repositories: optional(list(RepositoryRef, { min: 1, max: 8 }), 'A backup of its own goes into each.'),
    identity: optional(
      object(
        documented(string, {
          username: "Default: the repository's usernameExpr, else the policy's name.",
          hostname:
            "Default: the repository's hostnameExpr, else the namespace, followed by the cluster's name if it has one.",
        }),
      ),
      'The username@hostname under which kopia files the backups.',
    ),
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
        timeout: optional(
          string,
          'For each of: the snapshot, binding its claim, and attaching that. Default: 10m. 0 waits for ever.',
        ),
        storageClassName: optional(nameOf('StorageClass'), "Default: the source's, or else one of its driver's."),
        accessModes: optional(list(AccessMode), "Default: the source's."),
      }),
      'The temporary claim that Snapshot and Clone read.',
    ),
    retention: optional(Retention, 'Counted for each identity in each repository. Without it nothing is pruned.'),
    collapseGuard: optional(
      bool,
      'Default: true. Keep the last backup before the volume shrank to under a tenth, and restore no empty one as the latest.',
    ),
    defaultDeletionPolicy: defaulted(DeletionPolicy, 'Delete', "For this policy's Snapshots."),
    deletion: optional(
      object({
        onPolicyDelete: defaulted(Cascade, 'Retain', 'Whether deleting the policy may erase its kopia snapshots.'),
      }),
    ),
    adoption: optional(Adoption, "Default: the repository's catalog.adoption."),
    ...kopiaPolicyFields,
    verification: optional(Verification, 'Regular checks that the backups can be read.'),
    preflight: optional(Preflight, 'Conditions to meet before a backup starts.'),
    hooks: optional(
      object(
        documented(list(Hook), {
          beforeSnapshot: 'Run before the volume is captured.',
          afterCapture: 'Run once the CSI snapshot is taken, or else when the backup ends, even if it failed.',
          afterSnapshot: 'Run afterwards, even if the backup failed.',
        }),
      ),
      'Each list runs in order.',
    ),
    notify: optional(Receivers, 'Who is told how its backups go.'),
    mover: optional(MoverSpec, "Laid over the repository's moverDefaults."),
    credentialProjection: optional(CredentialProjection, 'For a repository whose Secrets are in another namespace.'),
    suspend: optional(bool, 'Stop scheduled backups, retention, adoption and verification.'),
  },
  { alternatives: ['repository', 'repositories'] },
);
export type SnapshotPolicySpec = Infer<typeof SnapshotPolicySpec>;

/** Each is also the type of a condition of the policy, which is `True` while it applies. */
export const HOLD_REASONS = [
  'BackupsLost',
  'BackupCollapsed',
  'SecondWriter',
  'ClockSkew',
  'PruningHeld',
  'AdoptedHistoryHeld',
  'HistoryDormant',
] as const;
export type HoldReason = (typeof HOLD_REASONS)[number];

const Hold = object({
  reason: openEnum(...HOLD_REASONS),
  history: required(string, 'The identity, and the repository that it is in.'),
  count: required(int, 'How many backups it concerns.'),
  sizeBytes: required(int, 'Their sizes added up, before deduplication.'),
  message: required(string, 'What was found, and the command that goes on.'),
});
export type Hold = Infer<typeof Hold>;

export const SnapshotPolicyStatus = object({
  ...statusFields,
  holds: optional(list(Hold), 'Backups that retention leaves alone, or that are lost, and why.'),
  resolved: optional(
    object({
      identity: optional(ResolvedIdentity),
      sources: optional(list(ResolvedSource)),
      repositories: optional(list(object({ repository: RepositoryRef, identity: optional(ResolvedIdentity) }))),
    }),
    'The identity that the next backup gets.',
  ),
  ...documented(string, {
    repositorySummary: 'The names of its repositories.',
    lastSuccessfulSnapshot: 'When it last succeeded.',
    lastResult: 'How its last run ended: Succeeded, Unchanged, Failed or Lost. Of several volumes, the worst.',
    lastSize: "The size of each volume's newest backup together, for people.",
    lastVerified: 'When it was last verified. With several repositories, the oldest of those times.',
    lastProven: 'When a drill last passed. With several repositories, the oldest of those times.',
  }),
  lastRestoreSeconds: optional(int, 'How long the restore of the last deep verification that passed took.'),
  verification: optional(
    list(
      object({
        repository: RepositoryRef,
        lastVerified: optional(string),
      }),
    ),
  ),
  cache: optional(
    object({ resetRequestHonored: optional(string, 'The last cache-reset-requested-at that was carried out.') }),
  ),
  verificationStamps: optional(map(string), 'When each repository and volume was last verified.'),
  retention: optional(
    object({
      ...documented(int, {
        activeSnapshotCount: 'How many Snapshots retention keeps.',
        lastPruneDeleted: 'How many the last prune deleted.',
      }),
      lastPruneAt: optional(string, 'When it last pruned.'),
    }),
  ),
  adoption: optional(
    object({
      ...documented(string, {
        lastAdoptionAt: 'When it last adopted a Snapshot.',
        scanRequestedAt: 'The catalog scan that it waits for.',
        scanRequestedIdentity: 'The identity that it asked that scan for.',
      }),
      ...documented(uint, {
        lastAdoptedCount: 'How many it adopted then.',
        totalAdopted: 'How many it has adopted in all.',
        skippedByRetention: 'Not adopted, as retention would prune them at once.',
        lastScanMatched: 'Discovered Snapshots of its identity.',
        lastScanUnmatched: 'Discovered Snapshots of other identities.',
      }),
    }),
  ),
});
export type SnapshotPolicyStatus = Infer<typeof SnapshotPolicyStatus>;
