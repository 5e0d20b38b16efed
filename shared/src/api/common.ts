// Types that several kinds share.
import {
  bool,
  defaulted,
  documented,
  freeForm,
  type Infer,
  int,
  int32,
  list,
  nameOf,
  object,
  oneOf,
  openEnum,
  optional,
  required,
  type Schema,
  string,
  text,
  uint,
} from './build.ts';
import { Condition, LabelSelector } from './kubernetes.ts';

const namespace = optional(nameOf('Namespace'), "Default: the referring object's own.");

export const RepositoryRef = object({
  name: nameOf('Repository'),
  kind: defaulted(oneOf('Repository', 'ClusterRepository'), 'Repository'),
  namespace: optional(
    nameOf('Namespace'),
    "Default: the referring object's own. Leave it out for a ClusterRepository.",
  ),
});
export type RepositoryRef = Infer<typeof RepositoryRef>;

export interface ObjectRef {
  name: string;
  namespace?: string | undefined;
}

export function objectRef(kind: Parameters<typeof nameOf>[0]): Schema<ObjectRef> {
  return object({ name: nameOf(kind), namespace });
}

export const SecretRef = objectRef('Secret');

export const SecretKeyRef = object({
  name: nameOf('Secret'),
  namespace,
  key: optional(string, 'Default: KOPIA_PASSWORD.'),
});

export const NfsVolume = object({
  server: required(string, 'Host name or address.'),
  path: required(string, 'The absolute path of the export.'),
});
export type NfsVolume = Infer<typeof NfsVolume>;

export const cronFields = {
  cron: required(
    string,
    'Five fields, or a macro such as @daily. A field that is just H gets a stable value of its own.',
  ),
  jitter: optional(
    string,
    "A stable delay of up to this duration, at most 24h. Default: the repository's scheduleDefaults.",
  ),
  timezone: optional(string, "An IANA zone name. Default: the repository's scheduleDefaults, else UTC."),
};
export const CronSpec = object(cronFields);
export type CronSpec = Infer<typeof CronSpec>;

export const MaintenanceSchedule = object({
  quick: required(CronSpec, 'When to compact the indexes.'),
  full: required(CronSpec, 'When to free storage too.'),
  timezone: optional(string, 'The zone for both, unless they name their own.'),
});
export type MaintenanceSchedule = Infer<typeof MaintenanceSchedule>;

export const TakeoverPolicy = oneOf('Never', 'PromptCondition', 'Force');
export const DeletionPolicy = oneOf('Delete', 'Retain', 'Orphan');
export type DeletionPolicy = Infer<typeof DeletionPolicy>;
export const Cascade = oneOf('Retain', 'Delete');
export const Adoption = oneOf('Adopt', 'Ignore');
export const PolicyCopyMode = oneOf('none', 'copy', 'copyOverwrite');

export const Retention = object({
  keepLatest: optional(uint, 'Keep this many of the newest.'),
  keepHourly: optional(uint, 'Keep the newest of each UTC hour, for this many hours that have one.'),
  keepDaily: optional(uint, 'The same, by day.'),
  keepWeekly: optional(uint, 'The same, by ISO week.'),
  keepMonthly: optional(uint, 'The same, by month.'),
  keepAnnual: optional(uint, 'The same, by year.'),
});
export type Retention = Infer<typeof Retention>;

export const CredentialProjection = object({
  enabled: defaulted(bool, false, "Copy the repository's Secrets into the mover's namespace for each run."),
});

export const ResolvedIdentity = object({
  username: string,
  hostname: string,
  sourcePath: optional(string, 'The path under which kopia files the volume.'),
});
export type ResolvedIdentity = Infer<typeof ResolvedIdentity>;

export const ResolvedSource = object({
  pvc: optional(string, 'namespace/name'),
  sourcePath: optional(string, 'The path under which kopia files the volume.'),
});

export const Failure = object({
  kopiaErrorClass: required(string, 'Such as AuthFailure, RepositoryUnavailable or PermissionDenied.'),
  message: string,
  retryRecommended: bool,
  exitCode: optional(int32, "kopia's exit code."),
  op: optional(string, 'The step that failed.'),
  stderrTail: optional(string, "The end of kopia's messages."),
});
export type Failure = Infer<typeof Failure>;

export const ReplicationManualRun = object({
  ...documented(string, {
    requestedAt: "The annotation's value.",
    completedAt: 'When that run ended.',
  }),
  phase: optional(openEnum('Pending', 'Running', 'Succeeded', 'Failed')),
});

export const StreamExec = object({
  fileName: required(text(255, 1), "The file in the snapshot's top folder."),
  workloadExec: object({
    podSelector: required(LabelSelector, 'It must match exactly one running pod.'),
    command: required(
      list(string, { min: 1 }),
      'It runs without a shell. Others can read it, so put no password here.',
    ),
    container: optional(string, "Default: the pod's default container."),
    timeout: defaulted(string, '1h', 'How long the command may take.'),
  }),
});
export type StreamExec = Infer<typeof StreamExec>;

/** The fields of every status. */
export const statusFields = {
  observedGeneration: optional(int, 'The metadata.generation that this status describes.'),
  conditions: optional(list(Condition), 'Exactly one of Ready, Reconciling and Stalled is True.'),
  pass: optional(freeForm, 'What the controller must remember from one pass to the next. Not for users.'),
};
