import { bool, type Infer, int, object, openEnum, optional, optionals, string } from './build.ts';
import { SecretRef, statusFields } from './common.ts';

export const ObservedParameters = object({
  epoch: optional(
    object({
      enabled: bool,
      minDuration: string,
      refreshFrequency: string,
      cleanupSafetyMargin: string,
      advanceOnCount: int,
      advanceOnSizeMiB: int,
      checkpointFrequency: int,
      deleteParallelism: int,
    }),
  ),
  blobRetention: optional(object({ enabled: bool, mode: string, period: string })),
});
export type ObservedParameters = Infer<typeof ObservedParameters>;

const fields = {
  ...statusFields,
  phase: optional(openEnum('Pending', 'Initializing', 'Ready', 'Degraded', 'Failed')),
  backend: optional(string),
  uniqueId: optional(string, "kopia's id of the repository. Once it is set, the repository is never created again."),
  resolvedCredentialVersion: optional(string, 'The resourceVersion of the password Secret at the last connect.'),
  lastReverifyAt: optional(string, 'The last reverify-requested-at value that was acted on.'),
  storageStats: optional(
    object({
      ...optionals(int, 'snapshotCount', 'totalSizeBytes', 'indexBlobCount'),
      ...optionals(string, 'totalSize', 'lastObservedAt', 'indexBlobCountAt'),
    }),
    "The size is the sum of each source's newest snapshot, before deduplication.",
  ),
  catalog: optional(
    object({
      ...optionals(int, 'discoveredBackupCount', 'foreignSnapshotCount'),
      ...optionals(string, 'lastRefreshAt', 'scanRequestHonored', 'scanRequestAttemptAt'),
      coverage: optional(
        openEnum('Complete', 'Capped', 'Partial'),
        'How much of the repository the last scan covered.',
      ),
    }),
  ),
  health: optional(
    object({
      ...optionals(string, 'lastProbeAt', 'probeAttemptAt', 'lastHealthyAt', 'firstFailureAt'),
      consecutiveProbeFailures: optional(int),
    }),
  ),
  parameters: optional(ObservedParameters, 'As kopia reports them.'),
  seed: optional(
    object({
      mode: optional(openEnum('blob', 'migrate')),
      ...optionals(string, 'source', 'startedAt', 'seededAt'),
      ...optionals(int, 'snapshotCount', 'snapshotsCopied'),
    }),
  ),
  server: optional(
    object({
      ...optionals(string, 'endpoint', 'namespace', 'authMode'),
      readOnly: optional(bool),
      generatedSecretRef: optional(SecretRef),
    }),
  ),
};

export const RepositoryStatus = object(fields);
export type RepositoryStatus = Infer<typeof RepositoryStatus>;

export const ClusterRepositoryStatus = object({ ...fields, allowedNamespaceCount: optional(int) });
export type ClusterRepositoryStatus = Infer<typeof ClusterRepositoryStatus>;
