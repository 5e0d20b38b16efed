import { Backend } from './backend.ts';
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
  optional,
  required,
  string,
  type Traits,
  uint,
  uintUpTo,
} from './build.ts';
import {
  Adoption,
  CredentialProjection,
  MaintenanceSchedule,
  PolicyCopyMode,
  RepositoryRef,
  SecretKeyRef,
  TakeoverPolicy,
} from './common.ts';
import { LabelSelector } from './kubernetes.ts';
import { FailurePolicy, MigrateThrottle, MoverDefaults, MoverSpec, podFields } from './mover.ts';
import { Receivers } from './notify.ts';

/** The options of `create` that make up a repository's format. */
export const FORMAT_FIELDS = ['splitter', 'hash', 'encryption', 'ecc'] as const;

const Create = object({
  enabled: defaulted(bool, true, 'Create the repository if the storage is empty and this object was never Ready.'),
  encryption: optional(string, "kopia's cipher. Cannot change."),
  hash: optional(string, "kopia's hash. Cannot change."),
  splitter: optional(string, "kopia's splitter. Cannot change."),
  ecc: optional(
    object({
      algorithm: optional(string, 'Such as REED-SOLOMON-CRC32.'),
      overheadPercent: optional(int, 'The extra space that it may take.'),
    }),
    'Error correction. Cannot change.',
  ),
});
export type CreateOptions = Infer<typeof Create>;

const IdentityDefaults = object(
  {
    cluster: optional(string, 'Names this cluster in a shared repository: hostnames become <namespace>.<cluster>.'),
    hostnameExpr: optional(string, 'CEL over namespace, policyName, labels, annotations and cluster.'),
    usernameExpr: optional(string, 'CEL over the same variables.'),
  },
  { retired: { hostnameTemplate: 'hostnameExpr, in CEL', usernameTemplate: 'usernameExpr, in CEL' } },
);
export type IdentityDefaults = Infer<typeof IdentityDefaults>;

const Catalog = object({
  periodicRefresh: optional(bool, 'Scan on a timer too, not only after a change of spec and on request.'),
  refreshInterval: defaulted(string, '1h', 'At least 30s.'),
  retain: optional(
    object({
      perIdentity: optional(int, 'The newest this many.'),
      maxAgeDays: optional(int, 'Only those younger than this.'),
    }),
    'Limits the discovered Snapshot objects. It never deletes data.',
  ),
  adoption: optional(Adoption, 'Whether a policy takes over discovered snapshots of its identity. Default: Adopt.'),
  fallbackNamespace: optional(
    nameOf('Namespace'),
    'ClusterRepository only: for snapshots that map to no allowed namespace.',
  ),
  foreignSnapshots: optional(
    oneOf('Ignore', 'Fallback'),
    "What to do with other clusters' snapshots. Default: Ignore.",
  ),
});

const Health = object({
  indexBlobWarnThreshold: defaulted(int, 1000, 'Warn above this many index blobs. 0 never warns.'),
  probe: optional(
    object({
      enabled: defaulted(bool, true),
      interval: defaulted(string, '30m', 'At least 30s.'),
      failureThreshold: defaulted(int, 3, 'Failures in a row before onFailure applies.'),
      onFailure: defaulted(oneOf('Degrade', 'Alert'), 'Degrade', 'Degrade holds all work; Alert only reports.'),
    }),
  ),
});

const lock = object({ period: required(string, 'At least 24h.') });

const Parameters = object({
  epoch: optional(
    object({
      ...documented(string, {
        minDuration: "The shortest life of an epoch. kopia's default: 24h.",
        refreshFrequency: "How often clients look for a new one. kopia's default: 20m.",
      }),
      ...documented(int, {
        advanceOnCount: "Start a new one at this many index blobs. kopia's default: 20.",
        advanceOnSizeMiB: "Or at this size of them. kopia's default: 10.",
        checkpointFrequency: "Epochs between full checkpoints. kopia's default: 7.",
        deleteParallelism: "Parallel deletions in clean-up. kopia's default: 4.",
      }),
    }),
    "kopia's index epochs.",
  ),
  blobRetention: optional(exactlyOne({ governance: lock, compliance: lock, disabled: bool }), 'Object lock.'),
});
export type Parameters = Infer<typeof Parameters>;

export const syncFields = {
  parallel: optional(uint, 'Default: 1.'),
  ...documented(int, {
    maxDownloadSpeedBytesPerSecond: 'Default: no limit.',
    maxUploadSpeedBytesPerSecond: 'Default: no limit.',
  }),
};

export const migrateFields = {
  parallel: optional(uint, 'Default: 1.'),
  policies: defaulted(PolicyCopyMode, 'none', "Whether kopia's own policies are copied."),
  throttle: optional(MigrateThrottle, "Overrides each repository's throttle, field by field."),
};

const Seed = object({
  from: exactlyOne({
    backend: required(Backend, 'A mirror, copied blob by blob. It brings its format and password.'),
    repository: required(RepositoryRef, 'Another repository, copied snapshot by snapshot.'),
  }),
  allowEmptySource: optional(bool, 'Accept a source that has no snapshots.'),
  sync: optional(object(syncFields), 'Only with from.backend.'),
  migrate: optional(
    object({ ...migrateFields, latestOnly: optional(bool, 'Only the newest snapshot of each identity.') }),
    'Only with from.repository.',
  ),
  credentialProjection: optional(CredentialProjection, "For the source's Secrets. Only with from.repository."),
  failurePolicy: optional(FailurePolicy, 'The deadline defaults to 24 hours.'),
});
export type Seed = Infer<typeof Seed>;

const serverFields = {
  auth: optional(
    exactlyOne({
      generate: object({ username: optional(string, 'Default: kopia.') }),
      secretRef: object({ name: nameOf('Secret'), usernameKey: string, passwordKey: string }),
      insecure: object({ acknowledgeInsecure: defaulted(bool, false, 'Must be true.') }),
    }),
    'Default: a generated password.',
  ),
  readOnly: optional(bool, 'Forbid changes through the UI. It is always so in mode ReadOnly.'),
  service: optional(
    object({
      type: defaulted(oneOf('ClusterIP', 'NodePort', 'LoadBalancer'), 'ClusterIP'),
      port: defaulted(uintUpTo(65535), 51515),
      annotations: optional(map(string), 'Put on the Service.'),
    }),
  ),
  ...podFields,
};

const specFields = {
  backend: required(Backend, 'Where the repository is stored.'),
  encryption: object({ passwordSecretRef: required(SecretKeyRef, "The repository's password.") }),
  create: optional(Create, 'How a new repository is made.'),
  mode: defaulted(oneOf('ReadWrite', 'ReadOnly'), 'ReadWrite', 'ReadOnly serves restores and discovery only.'),
  suspend: optional(bool, 'Start no new work on this repository. Deletions go on.'),
  onNamespaceDelete: defaulted(
    oneOf('Orphan', 'Delete'),
    'Orphan',
    "When a namespace is deleted: keep its snapshots, or follow each one's deletionPolicy.",
  ),
  bootstrap: optional(object({ failurePolicy: optional(FailurePolicy, 'The deadline defaults to 120 seconds.') })),
  moverDefaults: optional(MoverDefaults, 'For every mover of this repository.'),
  scheduleDefaults: optional(
    object(
      documented(string, {
        timezone: 'An IANA zone name. Default: UTC.',
        jitter: 'A duration, at most 24h. Default: none.',
      }),
    ),
    'For every cron that targets it.',
  ),
  identityDefaults: optional(IdentityDefaults, 'How policies name their snapshots in kopia.'),
  concurrency: optional(
    object({
      maxConcurrentJobs: optional(uint, 'Backups, restores and replications at once. Default: 0, no limit.'),
      maxConcurrentDeleteJobs: optional(uintUpTo(2 ** 32 - 1, 1), 'Default: 1.'),
    }),
  ),
  deletionProtection: optional(
    object({
      threshold: defaulted(uint, 10, 'This many pending deletions are held until acknowledged. 0 never holds.'),
    }),
  ),
  catalog: optional(Catalog, 'How kopia snapshots without a Snapshot object are discovered.'),
  health: optional(Health, 'Checks of the backend and of the index.'),
  notify: optional(Receivers, 'Who is told how the backups of every policy that uses it go.'),
  parameters: optional(Parameters, "kopia's repository-wide settings. What is left out stays as it is."),
  maintenance: optional(
    object({
      enabled: defaulted(bool, true),
      schedule: optional(MaintenanceSchedule, 'Default: quick every six hours, full daily at 03:00.'),
      mover: optional(MoverSpec, "Laid over the repository's moverDefaults."),
      failurePolicy: optional(FailurePolicy, 'Retries and deadlines of the Job.'),
      takeoverPolicy: optional(TakeoverPolicy, 'Default: Never.'),
      namespace: optional(nameOf('Namespace'), "ClusterRepository only. Default: the operator's."),
    }),
    'The Maintenance that the operator keeps for this repository.',
  ),
  seed: optional(Seed, 'Fill a new repository from a copy, once, before it is Ready.'),
};

const formatIsFixed: Traits = {
  rules: FORMAT_FIELDS.map((field) => {
    const [now, before] = [`self.create.${field}`, `oldSelf.create.${field}`];
    return {
      rule: `!has(self.create) || !has(oldSelf.create) || (has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before}))`,
      message: `spec.create.${field} cannot change, as it is part of the repository's format. Put the old value back, or make a new repository`,
      fieldPath: `.create.${field}`,
    };
  }),
};

const SERVER = "kopia's web UI. It is on if this block is present.";

export const RepositorySpec = object({ ...specFields, server: optional(object(serverFields), SERVER) }, formatIsFixed);
export type RepositorySpec = Infer<typeof RepositorySpec>;

export const ClusterRepositorySpec = object(
  {
    ...specFields,
    allowedNamespaces: required(
      exactlyOne({ list: list(string), selector: LabelSelector, all: bool }),
      'The namespaces that may use this repository.',
    ),
    credentialProjection: optional(
      object({ allowed: defaulted(bool, false, "Let those namespaces have the repository's Secrets copied to them.") }),
    ),
    server: optional(object({ ...serverFields, namespace: nameOf('Namespace') }), SERVER),
    execution: optional(object({ mode: required(oneOf('InNamespace', 'Central'), 'Central is not supported yet.') })),
  },
  formatIsFixed,
);
export type ClusterRepositorySpec = Infer<typeof ClusterRepositorySpec>;
