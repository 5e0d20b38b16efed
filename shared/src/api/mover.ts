import {
  bool,
  documented,
  exactlyOne,
  freeForm,
  type Infer,
  int,
  int32,
  list,
  map,
  nameOf,
  object,
  oneOf,
  optional,
  required,
  string,
  uint,
} from './build.ts';
import { LabelSelector, PodSecurityContext, ResourceRequirements, SecurityContext, Toleration } from './kubernetes.ts';

const CacheBudget = exactlyOne({ percent: required(uint, 'A share of the capacity, 1 to 100.'), size: string });
export type CacheBudget = Infer<typeof CacheBudget>;

export const Cache = object({
  mode: optional(
    oneOf('Ephemeral', 'Persistent'),
    'Persistent keeps the cache claim between runs, but not for verification or replication. Default: Ephemeral.',
  ),
  capacity: optional(string, 'The size of the cache volume. Default: an emptyDir.'),
  storageClassName: optional(nameOf('StorageClass'), "Used only with a capacity. Default: the cluster's."),
  contentCacheSizeMb: optional(int, "kopia's content cache, in MiB."),
  metadataCacheSizeMb: optional(int, "kopia's metadata cache, in MiB."),
  contentCacheSize: optional(CacheBudget, 'In place of contentCacheSizeMb. Default: 60% of the capacity.'),
  metadataCacheSize: optional(CacheBudget, 'In place of metadataCacheSizeMb. Default: 15% of the capacity.'),
});
export type Cache = Infer<typeof Cache>;

export const Throttle = object(
  documented(int, {
    uploadBytesPerSecond: 'Default: no limit.',
    downloadBytesPerSecond: 'Default: no limit.',
    readOpsPerSecond: 'Default: no limit.',
    writeOpsPerSecond: 'Default: no limit.',
  }),
);
export type Throttle = Infer<typeof Throttle>;

export const MigrateThrottle = object(
  documented(Throttle, {
    source: 'For the repository that is read.',
    destination: 'For the repository that is written.',
  }),
);
export type MigrateThrottle = Infer<typeof MigrateThrottle>;

export const FailurePolicy = object({
  backoffLimit: optional(int32, 'How often a failed pod is tried again. Default: 2.'),
  activeDeadlineSeconds: optional(int, 'The limit for the whole run. Default: 48 hours.'),
  podStartupDeadlineSeconds: optional(int, 'The limit for a pod that cannot start. Default: 300.'),
});
export type FailurePolicy = Infer<typeof FailurePolicy>;

export const podFields = {
  securityContext: optional(SecurityContext, 'Merged field by field over the hardened default.'),
  podSecurityContext: optional(PodSecurityContext, 'Merged field by field over the hardened default.'),
  resources: optional(ResourceRequirements, "The container's requests and limits."),
};

const moverFields = {
  ...podFields,
  cache: optional(Cache, "kopia's local cache."),
  ttlSecondsAfterFinished: optional(int, 'How long a finished Job stays, for its log. Default: 3600.'),
};

export const MoverDefaults = object({
  ...moverFields,
  scratch: optional(
    object({
      capacity: optional(string, 'The size of the volume.'),
      storageClassName: optional(nameOf('StorageClass'), "Used only with a capacity. Default: the cluster's."),
    }),
    'The volume that deep verification restores into. Default: an emptyDir.',
  ),
  nodeSelector: optional(map(string), "A pod's nodeSelector."),
  tolerations: optional(list(Toleration), "A pod's tolerations."),
  affinity: optional(freeForm, "A pod's affinity."),
  podLabels: optional(map(string), 'Put on the Job and its pod.'),
  podAnnotations: optional(map(string), 'Put on the pod.'),
  sourceColocation: optional(
    object({ mode: optional(oneOf('Auto', 'Required', 'Disabled'), 'Default: Auto.') }),
    'Whether a mover goes to the node that holds a ReadWriteOnce volume. Required waits if that node is unknown.',
  ),
  throttle: optional(Throttle, 'Limits for each connection to the backend.'),
  noProgressSeconds: optional(
    uint,
    'A mover fails once kopia has done nothing for so long, or for a fifth of it while it opens the repository. 0 is no limit. Default: 300.',
  ),
});
export type MoverDefaults = Infer<typeof MoverDefaults>;

const container = optional(string, 'Default: the first container.');

export const MoverSpec = object({
  ...moverFields,
  privilegedMode: optional(
    bool,
    'Gives a root mover the capabilities to read and own every file. The namespace must opt in.',
  ),
  inheritSecurityContextFrom: optional(
    exactlyOne({
      workloadSelector: required(object({ podSelector: LabelSelector, container }), 'From a pod chosen by label.'),
      pvcConsumer: required(object({ container }), 'From the pod that mounts the source. Backups only.'),
      snapshot: required(object({}), 'From what the backup recorded. Restores only.'),
    }),
  ),
});
export type MoverSpec = Infer<typeof MoverSpec>;
