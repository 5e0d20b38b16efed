import { bool, documented, type Infer, int, object, openEnum, optional, string } from './build.ts';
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
  backend: optional(string, 'The kind of storage.'),
  uniqueId: optional(string, "kopia's id of the repository. Once it is set, the repository is never created again."),
  resolvedCredentialVersion: optional(string, 'The resourceVersion of the password Secret at the last connect.'),
  passwordChangedAt: optional(string, 'When a change of the password was last seen to be complete.'),
  lastReverifyAt: optional(string, 'The last reverify-requested-at value that was acted on.'),
  storageStats: optional(
    object({
      ...documented(int, {
        snapshotCount: 'How many snapshots it holds.',
        totalSizeBytes: 'In bytes.',
        indexBlobCount: 'Grows if maintenance does not run.',
      }),
      ...documented(string, {
        totalSize: 'The same size, for people.',
        lastObservedAt: 'When these were measured.',
        indexBlobCountAt: 'When the index blobs were counted.',
      }),
    }),
    "The size is the sum of each source's newest snapshot, before deduplication.",
  ),
  catalog: optional(
    object({
      ...documented(int, {
        discoveredBackupCount: 'Snapshots that the scan discovered.',
        foreignSnapshotCount: 'Snapshots of other clusters.',
      }),
      ...documented(string, {
        lastRefreshAt: 'When the last scan ended.',
        scanRequestHonored: 'The last catalog-scan-requested-at value that was served.',
        scanRequestAttemptAt: 'When a requested scan was last tried.',
      }),
      coverage: optional(
        openEnum('Complete', 'Capped', 'Partial'),
        'How much of the repository the last scan covered.',
      ),
    }),
  ),
  health: optional(
    object({
      ...documented(string, {
        lastProbeAt: 'When the last probe ended.',
        probeAttemptAt: 'When the running probe began.',
        lastHealthyAt: 'When the backend last answered.',
        firstFailureAt: 'When the present run of failures began.',
      }),
      consecutiveProbeFailures: optional(int, 'Failed probes since the last success.'),
    }),
  ),
  parameters: optional(ObservedParameters, 'As kopia reports them.'),
  seed: optional(
    object({
      mode: optional(openEnum('blob', 'migrate')),
      ...documented(string, {
        source: 'What was copied.',
        startedAt: 'When the copy began.',
        seededAt: 'When it was complete.',
      }),
      ...documented(int, {
        snapshotCount: 'How many snapshots the source held.',
        snapshotsCopied: 'Over all attempts.',
      }),
    }),
  ),
  server: optional(
    object({
      ...documented(string, {
        endpoint: "The Service's host and port.",
        namespace: 'Where the UI runs.',
        authMode: 'Generate, SecretRef or Insecure.',
      }),
      readOnly: optional(bool, 'Whether the UI forbids changes.'),
      generatedSecretRef: optional(SecretRef, 'The Secret with the generated username and password.'),
    }),
  ),
};

export const RepositoryStatus = object(fields);
export type RepositoryStatus = Infer<typeof RepositoryStatus>;

export const ClusterRepositoryStatus = object({
  ...fields,
  allowedNamespaceCount: optional(int, 'How many namespaces may use it.'),
});
export type ClusterRepositoryStatus = Infer<typeof ClusterRepositoryStatus>;
