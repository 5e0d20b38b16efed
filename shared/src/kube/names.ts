// The labels, annotations and finalizers of the API. The Rust operator reads and writes the same ones.
import { GROUP } from './resources.ts';

export const finalizers = {
  snapshotCleanup: `${GROUP}/snapshot-cleanup`,
  policyCleanup: `${GROUP}/policy-cleanup`,
  serverCleanup: `${GROUP}/server-cleanup`,
  startApps: `${GROUP}/start-apps`,
  afterRestore: `${GROUP}/after-restore`,
  /** Only the Rust operator adds it. */
  centralRestoreCleanup: `${GROUP}/central-restore-cleanup`,
} as const;

export const annotations = {
  skipSnapshotCleanup: `${GROUP}/skip-snapshot-cleanup`,
  allowIdentityChange: `${GROUP}/allow-identity-change`,
  /** On a policy: the `namespace/name` of the one whose identity it takes over, once that is gone. */
  renamedFrom: `${GROUP}/renamed-from`,
  allowMassDeletion: `${GROUP}/allow-mass-deletion`,
  allowReinitialize: `${GROUP}/allow-reinitialize`,
  /** On the Snapshot that holds far less than the one before it. */
  allowCollapse: `${GROUP}/allow-collapse`,
  /** The UID of the object that the pass first saw. A copy of that object has another. */
  runUid: `${GROUP}/run-uid`,
  /** `<hash>/<count>` on the Snapshots of one slot of a policy that has hooks. */
  slot: `${GROUP}/slot`,
  /** The finalizers that an uninstall took off, for a later install to put back. */
  releasedFinalizers: `${GROUP}/released-finalizers`,
  giveUpThaw: `${GROUP}/give-up-thaw`,
  runRequested: `${GROUP}/run-requested`,
  runMode: `${GROUP}/run-mode`,
  catalogScanRequestedAt: `${GROUP}/catalog-scan-requested-at`,
  privilegedMovers: `${GROUP}/privileged-movers`,
  streamExecMovers: `${GROUP}/stream-exec-movers`,
  reverifyRequestedAt: `${GROUP}/reverify-requested-at`,
  /** On a Snapshot whose source has no StorageClass of its own: the one that was picked for its copy. */
  stagedStorageClass: `${GROUP}/staged-storage-class`,
  cacheResetRequestedAt: `${GROUP}/cache-reset-requested-at`,
  /** On a cache claim that no new run may mount. */
  cacheRetiredAt: `${GROUP}/cache-retired-at`,
  /** On a cache claim: the `capacity` that was last asked of it. Its request can differ. */
  cacheCapacity: `${GROUP}/cache-capacity`,
  prunedBy: `${GROUP}/pruned-by`,
  projectedFrom: `${GROUP}/projected-from`,
  projectedAt: `${GROUP}/projected-at`,
  /** On a browse session's Job: the ClusterRepository whose Secrets it asks for, and why it gets none. */
  sessionRepository: `${GROUP}/session-repository`,
  sessionCredsRefused: `${GROUP}/session-creds-refused`,
  deleteMembers: `${GROUP}/delete-members`,
  serverSpecHash: `${GROUP}/server-spec-hash`,
  /** On a recurring run's Job: the series that it belongs to. The Rust operator's Jobs have none. */
  series: `${GROUP}/series`,
  webhookCertNotAfter: `${GROUP}/webhook-cert-not-after`,
  originalReclaimPolicy: `${GROUP}/populator-original-reclaim-policy`,
  /** On the Lease: when a pass last ran to its end, and how many of its tasks failed. */
  lastGoodPass: `${GROUP}/last-good-pass`,
  lastPassFaults: `${GROUP}/last-pass-faults`,
  /** On a Job: the TTL that it gets once its result is recorded, and the limits that the pass enforces. */
  ttlSeconds: `${GROUP}/ttl-seconds`,
  startupDeadlineSeconds: `${GROUP}/startup-deadline-seconds`,
} as const;

export const labels = {
  origin: `${GROUP}/origin`,
  config: `${GROUP}/config`,
  schedule: `${GROUP}/schedule`,
  snapshotId: `${GROUP}/snapshot-id`,
  snapshotUid: `${GROUP}/snapshot-uid`,
  restoreUid: `${GROUP}/restore-uid`,
  /** On a stream's relay: the UID of its mover's Job. */
  relayFor: `${GROUP}/relay-for`,
  repositoryUid: `${GROUP}/repository-uid`,
  /** On an adopted Snapshot whose writer may still be at work. */
  otherWriter: `${GROUP}/other-writer`,
  /** On a policy's Snapshot that is lost, or of a history that nothing writes to. */
  setAside: `${GROUP}/set-aside`,
  /** On a rollback's safety backup: the UID of the Restore. */
  safetyFor: `${GROUP}/safety-for`,
  group: `${GROUP}/group`,
  op: `${GROUP}/op`,
  repository: `${GROUP}/repository`,
  repoPool: `${GROUP}/repo-pool`,
  deleteRepo: `${GROUP}/delete-repo`,
  component: `${GROUP}/component`,
  /** On a Job whose result is recorded. A pass reads such Jobs only with the history. */
  retired: `${GROUP}/retired`,
  credsScope: `${GROUP}/creds-scope`,
  /** `projected` on a browse session's Job that waits for copies of Secrets. */
  sessionCreds: `${GROUP}/session-creds`,
  maintenance: `${GROUP}/maintenance`,
  /** On a maintenance Job: a hash of kopia's id of the repository. */
  maintainedRepository: `${GROUP}/maintained-repository`,
  verify: `${GROUP}/verify`,
  clusterRepository: `${GROUP}/cluster-repository`,
  clusterRepositoryUid: `${GROUP}/cluster-repository-uid`,
  appName: 'app.kubernetes.io/name',
  appInstance: 'app.kubernetes.io/instance',
  managedBy: 'app.kubernetes.io/managed-by',
  appComponent: 'app.kubernetes.io/component',
} as const;
