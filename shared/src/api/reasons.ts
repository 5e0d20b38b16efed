// Every reason of a condition or an Event. `npm run generate` writes docs/reasons.md from it.
// Programs import only its types, from reason.ts, so that none of this text enters a bundle.

/** Both texts are Markdown, with links relative to docs/. */
export interface Explanation {
  means: string;
  /** Only where a user must or may act. */
  fix?: string;
}

/** By the heading under which the reference shows them. Users match on these names, so none is renamed or removed. */
export const REASONS = {
  'Any object': {
    InvalidSpec: {
      means: 'The object, or one that it depends on, breaks a [rule](rules.md).',
      fix: 'Correct the field that the message names. Replace a Snapshot that has failed.',
    },
    MissingDependency: {
      means: 'A policy, repository or claim that it names is missing.',
      fix: 'Create it, or correct the name.',
    },
    NamespaceNotAllowed: {
      means: 'The ClusterRepository does not admit this namespace.',
      fix: 'Add the namespace to its `allowedNamespaces`.',
    },
    IdentityCollision: {
      means: 'Another policy [owns this identity](backups.md#one-owner-for-an-identity) in the repository.',
      fix: 'Give the policy a `spec.identity` of its own.',
    },
    RepositoryNotReady: { means: 'It waits for its repository.', fix: "If that lasts, read the repository's `Ready`." },
    RepositorySuspended: { means: 'Its repository is suspended.', fix: "Unset the repository's `spec.suspend`." },
    RepositoryReadOnly: {
      means: 'The repository is `ReadOnly`. A backup fails; maintenance, pins and deletions wait.',
      fix: 'Set `mode: ReadWrite`, or use another repository.',
    },
    Suspended: { means: 'It starts no new work.', fix: 'Unset `suspend` to resume.' },
    KubeApiError: {
      means: '`Reconciled=False`: the API server refused a write.',
      fix: 'Look at quotas and admission policies.',
    },
    BlockedOnGrant: { means: '`Reconciled=False`: the operator lacks a permission.', fix: "Check the chart's RBAC." },
    OrderTooLarge: {
      means:
        "The settings for a Job, with the repository's CA bundle, take more than the 128 KiB that it can be given.",
      fix: 'Shorten what the message names.',
    },
    InvariantViolated: {
      means: '`Reconciled=False`: something that it depends on cannot be read, or this is a bug.',
      fix: "Run `kopiur doctor`, and read the controller's log.",
    },
    NoticeUndelivered: {
      means: '`Notified=False`: a [receiver](notifications.md) has not taken its notices. They are sent again.',
      fix: 'Check the URL, its Secret, and whether pods of the namespace can reach it.',
    },
    Reconciled: { means: 'The policy or Maintenance is in order.' },
    Settled: { means: '`Reconciling=False`: nothing is in progress.' },
    NotStalled: { means: '`Stalled=False`: nothing waits for you.' },
    CertificateRenewed: { means: "An Event on the webhook's Secret: its certificate was replaced." },
  },

  'Any run: credentials and permissions': {
    MissingCredentialsSecret: {
      means: 'A Secret or a key that the mover needs is missing, or holds the wrong password.',
      fix: "Put it in the [mover's namespace](movers.md#credentials).",
    },
    MissingCaBundle: { means: 'The CA bundle is missing.', fix: "Put its ConfigMap in the mover's namespace." },
    InvalidCaBundle: { means: 'The CA bundle cannot be used.', fix: 'Give it PEM certificates, 64 KiB at most.' },
    MissingServiceAccount: {
      means: 'The ServiceAccount for workload identity is missing.',
      fix: "Create it in the mover's namespace.",
    },
    RepositoryVolumeMissing: {
      means: 'The `filesystem` backend would vanish with each pod.',
      fix: 'Give it a `volume`.',
    },
    StreamExecNotPermitted: {
      means:
        "A stream's command, or a Restore's hooks, would run in a namespace that has not opted in, or that cannot be read.",
      fix: '[Opt the namespace in](databases.md#allow-streams).',
    },
    StreamFailed: {
      means:
        "A stream's command had no single pod to run in, its relay did not reach the mover, or its outcome is lost.",
      fix: 'See [When a stream fails](databases.md#when-a-stream-fails).',
    },
    PrivilegedMoverNotPermitted: {
      means: 'The mover is privileged, and its namespace has not opted in.',
      fix: '[Opt the namespace in](movers.md#privileged-movers), or do not run as root.',
    },
    PrivilegedModeInert: {
      means: '`privilegedMode` adds nothing to a mover that is not root. The run goes on.',
      fix: 'Set `runAsUser: 0`, or remove `privilegedMode`.',
    },
    InheritSourceMissing: {
      means: 'There is no workload to inherit a user from.',
      fix: 'Start the workload, or set `mover.securityContext.runAsUser` as a fallback.',
    },
    InheritFallback: {
      means: 'Nothing was inherited, so the mover runs as its own user.',
      fix: 'Check that this [user](backups.md#who-the-mover-runs-as) suits the files.',
    },
    InheritOverridden: {
      means: "The mover's own `runAsUser` replaces the inherited one.",
      fix: 'Remove it to inherit.',
    },
    InheritPinnedNoUid: {
      means: 'The workload sets no user to inherit.',
      fix: 'Set `runAsUser` there or on the mover.',
    },
    InheritApplied: { means: 'The mover runs as the same user as the workload.' },
    InheritSourceResolved: { means: "The mover's user is known now." },
    SecurityContextCompatible: { means: 'The mover and the app can read the same files.' },
    Available: { means: 'The mover has its credentials now.' },
    Projected: { means: "The repository's Secrets are copied into this namespace for the run." },
    Permitted: { means: 'The mover may run now.' },
  },

  'Any run: its Job': {
    RequestingSlot: { means: 'It asks for a place among the runs of the repository.' },
    WaitingForSlot: { means: 'It is queued behind a [limit](movers.md#limits). The oldest goes first.' },
    SlotAcquired: { means: 'It is no longer queued.' },
    ClaimInUse: {
      means: 'A pod has the `ReadWriteOncePod` claim, so no mover can mount it.',
      fix: 'Scale its app down, or back up with `copyMethod: Snapshot`.',
    },
    SourceNodeUnknown: {
      means: "The mover must run on the claim's node, which is not known.",
      fix: "Start the claim's app, or set `sourceColocation.mode: Auto`.",
    },
    AvailableVolumeInTheWay: {
      means: 'A [free volume](backups.md#other-volumes), which may hold other data, would bind the new claim.',
      fix: 'Reserve it with the command in the message.',
    },
    WaitingForEarlierJob: { means: 'An earlier Job has not gone yet.', fix: 'If that lasts, look at its node.' },
    WaitingForJobName: {
      means: 'An old Job has the name that the restore needs.',
      fix: 'If that lasts, look at its node.',
    },
    CacheUnavailable: {
      means: "An Event: a Job's [cache claim](movers.md#cache) was refused or got no volume, so the next does without.",
      fix: 'Check `cache.storageClassName`, its provisioner, and the quota on claims.',
    },
    MoverJobCreated: { means: 'Its Job was just created.' },
    MoverJobRunning: { means: 'Its Job is running.' },
    MoverPodWaiting: {
      means:
        "A Job's pod has not started after a minute, or its node has stopped reporting. The Job is ended at `podStartupDeadlineSeconds`.",
      fix: 'The message says what it waits for.',
    },
    MoverNodeLost: {
      means:
        "The node of a mover's pod stopped reporting, so the run was given up. The pod stays `Terminating` until the node is back or deleted.",
      fix: 'Bring the node back, or delete its Node object.',
    },
    MoverPodWedged: {
      means: 'The pod did not start within `failurePolicy.podStartupDeadlineSeconds`.',
      fix: 'Mend what the message quotes from the scheduler or the kubelet.',
    },
    DeadlineExceeded: { means: 'The run took longer than `failurePolicy.activeDeadlineSeconds`.', fix: 'Raise it.' },
    MoverJobFailed: {
      means: 'The Job failed or was deleted. For a backup, its pods were killed without a result.',
      fix: "Read the message and `status.failure`, and start a new run. If memory ran out, raise the mover's limit.",
    },
    RestoreRetrying: {
      means: "A Restore's Job failed before it wrote to your claim. Another follows after a pause.",
      fix: 'If that lasts, mend what the message names.',
    },
    TargetFull: {
      means: 'As `status.failure.kopiaErrorClass`: the volume that is restored into has no room left.',
      fix: 'Restore into a larger claim.',
    },
    MoverResultLost: {
      means: 'The Job completed, but its pod was removed before a pass read the result.',
      fix: 'Keep whatever removes finished pods away from movers.',
    },
  },

  'Any run: its persistent cache': {
    CachePvcCreated: { means: 'A [cache claim](movers.md#cache) was made.' },
    CachePvcExpanded: { means: 'The cache claim was asked to grow to its new `capacity`.' },
    CachePvcExpansionNotAllowed: {
      means: "The cache claim's class cannot expand volumes, so it keeps its size.",
      fix: '[Reset the cache](movers.md#cache).',
    },
    CachePvcShrinkRefused: {
      means: 'A claim cannot shrink. kopia keeps to the new `capacity` all the same.',
      fix: '[Reset the cache](movers.md#cache).',
    },
    CachePvcNameConflict: {
      means: "Another claim has the cache's name and is left alone, so runs get a throwaway cache.",
      fix: 'Remove that claim.',
    },
    CachePvcPassedOver: { means: 'The run cannot have the cache claim for now, and gets a throwaway cache.' },
    CacheResetPending: { means: 'The cache claims go a minute after they were retired, once no Job mounts them.' },
    CacheReset: { means: 'The cache claims were deleted. The next run makes a new one.' },
  },

  'Repository and ClusterRepository': {
    Initializing: { means: 'A Job connects to the storage.' },
    WaitingToCreate: {
      means: 'Another object may be creating a repository on the same storage. It goes on afterwards.',
    },
    Bootstrapped: { means: 'The repository exists, and the password opens it.' },
    Reachable: { means: 'The last connect succeeded.' },
    RepositoryCreated: {
      means: 'An Event: a new kopia repository was created.',
      fix: 'Keep a copy of its password outside the cluster.',
    },
    PasswordChanged: {
      means:
        "The Secret's present password opens the repository, so a [change](life-cycle.md#change-the-password) is complete.",
      fix: 'Remove the previous password from the Secret, once each mirror has been synced.',
    },
    PasswordChangeWaiting: {
      means: 'The change waits for runs to end, or for other Secrets to get the new password. Backups go on.',
      fix: 'Update the Secrets that the message names. If runs never pause, suspend their schedules.',
    },
    PasswordChanging: { means: 'The password is being changed, and new runs wait for that.' },
    PasswordChangeFailed: {
      means: 'The Job that changes the password failed, and is tried again.',
      fix: 'Keep both passwords in the Secret, and mend what the message names.',
    },
    AuthFailure: {
      means: 'The password does not open the repository.',
      fix: 'Correct the Secret. It connects again at once.',
    },
    AccessDenied: {
      means: 'The storage refuses the keys, or they are missing.',
      fix: 'Correct the Secret. It connects again at once.',
    },
    PermissionDenied: {
      means: "The mover's user may not use the repository's files.",
      fix: "Change their owner, or the mover's `runAsUser`.",
    },
    RepositoryUnavailable: {
      means: 'The storage does not answer.',
      fix: 'Mend the network, TLS or the server. It retries by itself.',
    },
    NotFound: {
      means: 'The bucket or container does not exist, or a proxy before it answers 404.',
      fix: 'Create it, or correct `spec.backend`. It retries by itself.',
    },
    RepositoryFull: {
      means: 'The storage has no room left, or its quota is used up.',
      fix: 'Enlarge it. Deleting backups frees room only after maintenance, which needs some room itself.',
    },
    Locked: { means: 'kopia could not take a lock. It retries by itself.' },
    SourceError: { means: 'kopia could not read a file.', fix: 'Read the message. It retries by itself.' },
    Interrupted: { means: 'The mover was stopped before it ended. It retries by itself.' },
    Unknown: {
      means: 'kopia failed in a way that the mover does not recognise.',
      fix: 'Read the message. It retries by itself.',
    },
    RepositoryNotInitialized: {
      means: 'The storage is empty, and this object may not create a repository.',
      fix: 'Correct `spec.backend`, or set `spec.create.enabled`.',
    },
    RepositoryMismatch: {
      means: 'The storage holds data that is not this kopia repository.',
      fix: 'Correct the bucket, prefix or path.',
    },
    RepositoryDamaged: {
      means: 'Packs are missing or cut short. As `BackupFaithful=False`, only other backups need them.',
      fix: '[Mend the repository](verification.md#a-damaged-repository).',
    },
    BootstrapDeadlineExceeded: {
      means: 'The repository did not open in time.',
      fix: 'Raise `spec.bootstrap.failurePolicy.activeDeadlineSeconds`. Maintenance cures a slow connect.',
    },
    BootstrapJobFailed: {
      means: 'The Job that connects left no result.',
      fix: "Read its pod's Events. It retries by itself.",
    },
    BackendUnreachable: {
      means: 'The repository was Ready, and cannot be reached now. All work waits.',
      fix: 'Mend the network, the mount or the credentials. It retries by itself.',
    },
    ProbeDeadlineExceeded: {
      means: 'The repository is [slow](repositories.md#health), not down. The next try gets more time.',
      fix: 'Check that its Maintenance runs.',
    },
    RepositoryVanished: {
      means: 'The storage answers, but without the repository.',
      fix: 'Check the mount or the prefix.',
    },
    RepositoryReinitializeBlocked: {
      means: 'The repository is gone, or another is in its place.',
      fix: 'Check the mount or the prefix before you [start afresh](repositories.md#creating-and-never-creating-twice).',
    },
    RepositoryReinitialized: { means: 'An Event: the old repository was given up for a new one.' },
    InvalidReinitializeAck: {
      means: 'An Event: the annotation `allow-reinitialize` is not `status.uniqueId`.',
      fix: 'Correct or remove it.',
    },
    ReinitializeAckDormant: {
      means: 'An Event: `allow-reinitialize` is set, but the repository is not known to be gone.',
      fix: 'Remove it, or the repository is created afresh as soon as its storage looks empty.',
    },
    ReinitializeAckIgnoredRepositoryPresent: {
      means: 'An Event: `allow-reinitialize` is set, but the repository is there.',
      fix: 'Remove it, for the same reason.',
    },
    TooManyIndexBlobs: { means: 'Index blobs slow every connect.', fix: 'Check that its Maintenance runs.' },
    IndexBlobsNotCounted: { means: 'The last connect could not count the index blobs.' },
    IndexBlobsHealthy: { means: 'The number of index blobs is within the limit again.' },
    ParametersNotApplied: { means: 'kopia refused `spec.parameters`.', fix: 'Correct what the message names.' },
    ParametersApplied: { means: "kopia's parameters are as the spec says again." },
    MaintenanceOwnerNotSet: {
      means: "kopia's maintenance owner could not be set.",
      fix: "Read kopia's error in the message.",
    },
    MaintenanceOwnerSet: { means: "kopia's maintenance owner is in order again." },
    MaintenanceConfigured: { means: 'A Maintenance covers the repository.' },
    MaintenanceDisabled: {
      means: '`spec.maintenance.enabled` is false, or the repository is `ReadOnly`.',
      fix: 'Make sure that something else maintains it.',
    },
    MaintenanceApplyFailed: {
      means: 'Its Maintenance could not be made.',
      fix: 'Admit its namespace, free its name, or see why the API server refused it.',
    },
    CatalogScanFailed: { means: 'The snapshots were not listed. That is tried again, with more time.' },
    DiscoveredSnapshotUnplaced: {
      means: 'Some snapshots belong to no allowed namespace, so they are not shown.',
      fix: 'Set `spec.catalog.fallbackNamespace`.',
    },
    DiscoveredSnapshotSkipped: {
      means: 'Some snapshots have no object: its name is taken, or it was refused.',
      fix: "Read the controller's log.",
    },
    Scanned: { means: 'The last scan left nothing out.' },
    ThresholdExceeded: {
      means: '`MassDeletionHeld=True`: too many deletions came at once.',
      fix: '[Acknowledge them](retention.md#the-breaker), or keep the data.',
    },
    BelowThreshold: { means: 'No deletions are held.' },
    InvalidMassDeletionAck: {
      means: 'An Event: the annotation `allow-mass-deletion` is ignored.',
      fix: 'Set it to an RFC 3339 time that is not in the future.',
    },
  },

  'Repository: seeding': {
    Seeding: { means: 'It is being [filled from a copy](replication.md#seeding-a-new-repository).' },
    Seeded: { means: 'It was filled from `spec.seed`.' },
    RepositorySeeded: { means: 'An Event: it was filled from `spec.seed`.' },
    AlreadyInitialized: { means: 'The storage held a repository already, so nothing was copied.' },
    WaitingForSeedSource: {
      means: 'The source is missing, not Ready, cannot be mounted, or is the same storage.',
      fix: 'Mend what the message names.',
    },
    SeedSourceAuthConflict: {
      means: 'The two workload identities cannot share a pod.',
      fix: 'Give one side keys in a Secret.',
    },
    SeedSourceNotFound: { means: 'The source holds no repository.', fix: 'Correct `spec.seed`.' },
    SeedSourceEmpty: {
      means: 'The source holds no snapshots.',
      fix: 'Correct `spec.seed`, or set `allowEmptySource`.',
    },
    SeedIncomplete: {
      means: 'Some snapshots did not arrive. The copy resumes by itself.',
      fix: 'If you removed `spec.seed`, put it back.',
    },
    SeedLeftEmpty: { means: 'No snapshot arrived. It is tried again.', fix: 'Check the source.' },
  },

  'Repository: the web UI': {
    ServerAvailable: { means: 'It runs, with a login.' },
    ServerLoopbackOnly: {
      means: 'It runs without a login, so its Service does not answer.',
      fix: 'Use `kubectl port-forward`.',
    },
    ServerStarting: { means: 'Its pod is not ready yet.', fix: "If that lasts, read the pod's log and Events." },
    ServerFeatureDisabled: {
      means: 'The operator may not run web UIs. One that ran before is left as it is.',
      fix: 'Set the chart value `features.kopiaUi.enabled`, or remove `spec.server`.',
    },
    MissingLoginSecret: { means: 'The Secret of `auth.secretRef`, or a key in it, is missing.', fix: 'Create it.' },
    ServerNeedsSharedVolume: {
      means: 'It would keep movers from mounting the repository.',
      fix: 'Use NFS or a `ReadWriteMany` claim.',
    },
    ServerNameTaken: {
      means: 'An object of its name belongs to something else.',
      fix: 'Rename or delete that object.',
    },
  },

  SnapshotPolicy: {
    RepositoriesReady: { means: 'Every repository is Ready again.' },
    BackupsLost: {
      means:
        'Backups on record are no longer in the repository. As `Verified=False`, no verification has passed since.',
      fix: 'Check the storage, and leave any second copy as it is. A scan heals the Snapshots if the data comes back.',
    },
    BackupCollapsed: {
      means: 'A backup holds far less than the one before it, which is therefore kept.',
      fix: 'If the volume lost its data, restore the kept one. Otherwise annotate the small one, as the message says.',
    },
    SecondWriter: {
      means: 'Another cluster backs up under this identity.',
      fix: 'Suspend one, or give it its own `identityDefaults.cluster`.',
    },
    ClockSkew: {
      means: 'A backup is dated in the future, or before the one that it follows.',
      fix: 'Correct the clocks of the nodes.',
    },
    PruningHeld: {
      means: 'Nothing is pruned until the next scan, which starts by itself.',
      fix: "If that lasts, read the repository's `Ready` and `CatalogScanned`.",
    },
    AdoptedHistoryHeld: {
      means:
        "Another installation's backups are [not pruned yet](retention.md#when-retention-holds-back), as after any rebuild. It ends by itself.",
    },
    HistoryDormant: {
      means: 'The policy no longer writes to a history, so that is never pruned.',
      fix: 'Delete its Snapshots when you no longer need them.',
    },
    ExtraArgsRefused: {
      means: 'Backups run without some of `spec.extraArgs`.',
      fix: 'Remove those that the message names.',
    },
    ExtraArgsSupported: { means: '`spec.extraArgs` no longer holds anything that is refused.' },
    AdoptionScanRequested: { means: 'An Event: it looks for earlier snapshots of its identity.' },
    SnapshotsAdopted: { means: 'An Event: it took over discovered snapshots.' },
    AdoptionSkippedByRetention: {
      means: 'An Event: snapshots that retention would drop at once were not adopted.',
      fix: 'To adopt and prune them, set `defaultDeletionPolicy: Delete`.',
    },
    VerificationSucceeded: { means: 'The last verification passed.' },
    VerificationFailed: {
      means: '`Verified=False`: a backup may be damaged.',
      fix: 'Read the message, and see [Verification](verification.md).',
    },
    DrillFailed: {
      means: 'The pod of a [drill](verification.md#drills) failed on the restored backup, or cannot run.',
      fix: 'Read its log, which is kept for an hour.',
    },
    WaitingForEarlierDrill: { means: 'The claim of the last drill is being removed.' },
    NothingToVerify: { means: 'There is no backup to verify yet.' },
    StorageClassIgnored: {
      means: 'The scratch volume for verification is an emptyDir.',
      fix: 'Set `verification.deep.capacity`.',
    },
    StorageClassHonored: { means: 'The scratch volume is as configured.' },
  },

  SnapshotSchedule: {
    Scheduled: { means: 'The next run is in `status.nextSchedule`.' },
    NeverFires: { means: 'Its cron names no date that exists.', fix: 'Correct `spec.schedule.cron`.' },
    WaitingForActiveRun: {
      means: "A slot is due, and waits for a policy's last Snapshot to end. Other policies go on.",
    },
    OtherRunActive: { means: 'A slot is due, and waits for another Snapshot of the same policy.' },
    NoOtherRunActive: { means: 'It no longer waits for another Snapshot.' },
    WaitingForRepositorySlot: { means: 'The last Snapshot is still queued, so it is not replaced.' },
    ReplacementNotHeld: { means: 'It no longer waits for a queued Snapshot.' },
    ReplacedActiveRun: { means: 'An Event: a running backup was cancelled for a new slot.' },
    MissedSchedule: { means: 'An Event: a slot was later than `startingDeadlineSeconds` allows, and was skipped.' },
    BackupRetried: {
      means: 'An Event: a backup that an outage failed is [taken again](schedules.md#after-an-outage).',
    },
    ScheduleRewound: {
      means: 'An Event: a [wrong clock](schedules.md#when-a-clock-is-wrong) had put the next slot off.',
      fix: 'Check the clocks of the nodes.',
    },
    BlockedOnUnreadableRun: {
      means: 'A newer release wrote one of its Snapshots.',
      fix: 'Upgrade, or delete that Snapshot.',
    },
    Runnable: { means: 'All of its Snapshots can be read again.' },
    RepositoryDefaultsDisagree: {
      means: 'Its repositories have different time zones, so it runs in UTC.',
      fix: 'Set `spec.schedule.timezone`.',
    },
    TimezoneResolved: { means: 'Its time zone is clear again.' },
    NoPolicyMatched: { means: 'The last slot backed up nothing.', fix: 'Correct `spec.policySelector`.' },
    NoClaimMatched: {
      means: 'The last slot backed up nothing for one policy.',
      fix: "Correct that policy's selector.",
    },
    SelectorNotSupported: {
      means: 'A `namespaceSelector` names another namespace.',
      fix: 'Give that namespace a policy of its own.',
    },
    SourcePathCollision: {
      means: 'Two volumes would be filed under one kopia path.',
      fix: 'Give each a path of its own.',
    },
    FanoutTooLarge: {
      means: 'A slot would make more than 400 Snapshots.',
      fix: 'Narrow the selector, or split the policy.',
    },
    FanoutWithinCap: { means: 'The last slot made all of its Snapshots.' },
  },

  'Snapshot: the backup': {
    PreflightFailed: {
      means: 'A [preflight](backups.md#preflight) check does not hold. It fails after `preflight.timeout`.',
      fix: 'Mend what the check tests.',
    },
    SourcePvcMissing: {
      means: 'The claim does not exist. It fails after 30 minutes.',
      fix: "Create it, or correct the policy's sources.",
    },
    SourcePvcNotBound: {
      means: 'The claim has no volume yet. It fails after 30 minutes.',
      fix: 'Start the app that uses it.',
    },
    SourcePvcBeingRestored: { means: 'A Restore is filling the claim, or is about to. It fails after 30 minutes.' },
    SourcePvcRestoreFailed: {
      means:
        'The claim was [half restored](restores.md#a-claim-that-was-half-restored), or never filled. It fails after 30 minutes.',
      fix: 'Restore it again.',
    },
    SourcePvcIsBlock: {
      means:
        'The claim is a [block device](block-volumes.md), so `files` and `errorHandling` do not apply. Earlier releases failed such a backup.',
    },
    SourcePvcFound: { means: 'The claim is bound now.' },
    OnlyFirstSource: {
      means: "It holds only the first of the policy's sources.",
      fix: 'Use a schedule or `kopiur snapshot now`, which make a Snapshot of each.',
    },
    PolicyChanged: {
      means: "The policy's source or repository changed before the mover started.",
      fix: 'Start a new backup.',
    },
    WaitingForThaw: { means: 'It waits for the `afterSnapshot` hooks of an earlier Snapshot.' },
    GatheringSlot: { means: 'It will run the hooks for its slot, and waits up to 3 minutes for the others to join.' },
    WaitingForFreeze: { means: 'Another Snapshot of its slot is running the `beforeSnapshot` hooks for both.' },
    WaitingForMembers: { means: 'Its own backup has ended. It thaws the app once the rest of its slot has.' },
    HooksShared: { means: 'The hooks are run by the Snapshot that the message names. Look there for the thaw.' },
    FrozenPodGone: {
      means: 'The pod that a hook froze has stopped, so the backup may not be consistent.',
      fix: 'Take another backup.',
    },
    ThawBlocked: {
      means: '`Thawed=False`: an after-hook cannot start, and is tried until it does.',
      fix: 'Lift the quota or mend the webhook that the message names, or [thaw it now](hooks.md#thaw-it-now).',
    },
    RunningHooks: { means: 'A [hook](hooks.md) is running.' },
    HooksSucceeded: { means: 'Every hook that ran has passed.' },
    PreHookFailed: {
      means: 'A `beforeSnapshot` or `beforeRestore` hook failed.',
      fix: 'Mend the hook that the message names.',
    },
    PostHookFailed: {
      means: 'An `afterCapture`, `afterSnapshot` or `afterRestore` hook failed, so the app may still be frozen.',
      fix: 'Check the app, and mend the hook that the message names.',
    },
    CaptureLost: {
      means: 'The CSI snapshot was removed, or `copyMethod` changed, when the app may already have been thawed.',
      fix: 'Start a new backup.',
    },
    StoppingMover: { means: "It waits for the mover's pod to stop.", fix: 'If that lasts, look at its node.' },
    Cancelled: { means: 'It was deleted before its backup or restore ended.' },
    SnapshotCreated: { means: 'The source is backed up.' },
    SnapshotUnchanged: { means: 'Nothing changed since the last snapshot, so kopia kept no new one.' },
    SnapshotFailed: {
      means: 'The mover reported an error.',
      fix: 'Read `status.failure`. For an unreadable file, [run as its owner](backups.md#who-the-mover-runs-as).',
    },
    SnapshotIncompleteUnreadableEntries: {
      means: '`errorHandling` let the backup skip entries that it could not read.',
      fix: 'Run the mover as their owner.',
    },
    NamesNotStored: {
      means: '`BackupFaithful=False`: kopia cannot store names that are not UTF-8.',
      fix: 'Rename those files.',
    },
    BackupNotFaithful: { means: '`BackupFaithful=False`: the mover gave another warning.', fix: 'Read the message.' },
    AlreadyRan: {
      means: 'It is an export that was applied again, and did not run. A scan brings its backup back.',
      fix: 'Delete this object.',
    },
    Discovered: { means: 'It was found in the repository. Deleting it leaves the data alone.' },
    Adopted: { means: "A policy took it over, and that policy's retention governs it." },
    Replicated: { means: 'It was copied from another repository.' },
    SnapshotLost: {
      means: 'Its data is no longer in the repository. Deleting it erases nothing.',
      fix: 'See `BackupsLost`.',
    },
    SnapshotFound: { means: 'A lost backup is back.' },
  },

  'Snapshot: the copy of the volume': {
    WaitingForVolumeSnapshot: { means: 'The CSI driver is taking the snapshot.' },
    WaitingForVolumeGroupSnapshot: { means: "The CSI driver is taking the group's snapshot." },
    WaitingForStagedPvcBind: { means: 'The CSI driver has yet to provide the copy.' },
    WaitingForOldStage: { means: 'The CSI driver has yet to remove an earlier copy.' },
    WaitingForStagedVolume: {
      means: "The mover's pod waits for its volumes. The CSI driver may still be filling the copy.",
    },
    GroupSplit: {
      means:
        '`CapturedTogether=False`: other claims of the selector are unbound or of another driver, so they do not share this instant.',
      fix: 'If the app needs that, keep its claims on one driver.',
    },
    SourceStaged: { means: 'The backup reads the copy.' },
    SnapshotStackMissing: {
      means: 'The cluster has no CSI snapshot API.',
      fix: 'Install it, or choose another [copy method](backups.md#copy-methods).',
    },
    NoVolumeSnapshotClass: {
      means: 'The driver has no such class, or several and no single default.',
      fix: 'Create one, or set `volumeSnapshotClassName`.',
    },
    NoVolumeGroupSnapshotClass: {
      means: 'The driver has no class for groups, or several and no single default.',
      fix: 'Create one, or mark one as the default.',
    },
    SourceNotCSIProvisioned: { means: "The volume's provisioner can make no copy.", fix: 'Set `copyMethod: Direct`.' },
    StagingNeedsClusterScope: {
      means: 'A namespaced install can make no copy.',
      fix: 'Set `copyMethod: Direct`, or `installScope: cluster`.',
    },
    NoStagedStorageClass: {
      means: 'The source has no class of its driver, and none could be [picked](backups.md#copy-methods) for its copy.',
      fix: 'Set `staging.storageClassName`, with `copyMethod: Snapshot`.',
    },
    StagedClassNotFound: { means: 'The class of the copy does not exist.', fix: 'Correct `staging.storageClassName`.' },
    StagedClassMismatch: {
      means: "The class of the copy is another driver's.",
      fix: 'Correct `staging.storageClassName`.',
    },
    VolumeSnapshotFailed: {
      means: 'The deadline passed with an error from the CSI driver.',
      fix: 'Mend what the message quotes.',
    },
    VolumeGroupSnapshotFailed: {
      means: "The group's deadline passed with an error from the CSI driver.",
      fix: 'Mend what the message quotes.',
    },
    StagingTimedOut: {
      means: 'The CSI snapshot was not ready in time.',
      fix: 'Check the driver, or raise `staging.timeout`.',
    },
    GroupStagingTimedOut: {
      means: "The group's snapshot was not ready in time.",
      fix: 'Check the driver, or raise `staging.timeout`.',
    },
    StagedPvcBindTimeout: {
      means: 'The staged claim was not bound in time.',
      fix: 'Read its Events, or raise `staging.timeout`.',
    },
    StagedVolumeNotReady: {
      means: "The staged claim was bound, but the mover's pod did not get its volumes in time.",
      fix: "Read the pod's Events, or raise `staging.timeout`.",
    },
    GroupMemberMissing: { means: 'The group has no usable snapshot of this claim. The next backup takes a new one.' },
    StagedNameTaken: {
      means: "Another object has the copy's name, and is left alone.",
      fix: 'Remove it, or give the Snapshot another name.',
    },
    StagedVolumeNotOurs: {
      means: '[Another volume](backups.md#other-volumes) bound the staged claim.',
      fix: 'Start a new backup.',
    },
  },

  'Snapshot: pins and deletion': {
    Pinned: { means: 'The kopia snapshot carries the pin.' },
    Unpinned: { means: 'The kopia snapshot does not carry the pin.' },
    PinJobRunning: { means: 'A Job is changing the pin.' },
    WaitingForPinJobs: { means: 'Its pin is set once other pin Jobs have ended.' },
    PinJobFailed: {
      means: 'The pin was not changed in kopia, which is tried again after 15m. Retention honours it all the same.',
    },
    PinResultLost: {
      means: 'Three pin Jobs in a row lost their pod before a pass read the result. It is tried again after 15m.',
      fix: 'Keep whatever removes finished pods away from movers.',
    },
    SnapshotNotPinned: {
      means: 'An Event: its data is kept, but without a pin. A policy that adopts it may prune it.',
    },
    Deleting: { means: 'Its kopia snapshot is being erased, or waits for the next batch.' },
    AwaitingScan: { means: 'Its deletion waits until the repository has been listed again, which starts by itself.' },
    SnapshotBeingRestored: { means: 'Its deletion waits for the Restore that the message names.' },
    MassDeletionBreaker: {
      means: 'Its deletion is held, because too many came at once.',
      fix: '[Acknowledge them](retention.md#the-breaker), or keep the data.',
    },
    SnapshotDeletionHeld: {
      means: 'An Event: the breaker began to hold its deletion.',
      fix: 'See `MassDeletionBreaker`.',
    },
    Acknowledged: { means: 'Its deletion is no longer held.' },
    SnapshotDeleteFailed: {
      means: 'The kopia snapshot was not erased. It is tried again.',
      fix: 'Mend the cause, or give up and keep the data, as the message says.',
    },
    PruneHeld: {
      means: 'An Event: the repository did not agree to a prune. The data stays, and a scan gives it a new Snapshot.',
    },
    SnapshotOrphaned: { means: 'An Event: the data stays in the repository without an object.' },
    SnapshotStillOwned: { means: 'An Event: the data stays, because another Snapshot owns it too.' },
    SnapshotRetainedOnPolicyDelete: { means: 'An Event: the data stays, as `deletion.onPolicyDelete` is `Retain`.' },
    SnapshotRetainedOnScheduleDelete: { means: 'An Event: the data stays, as `onScheduleDelete` is `Retain`.' },
    SnapshotRetainedForOtherWriter: {
      means: 'An Event: its namespace was deleted. The data stays, because another installation made it.',
    },
    SnapshotErased: { means: 'An Event: the data was to be kept after all, but its Job could not be stopped in time.' },
    SnapshotMayBeErased: {
      means: 'An Event: its Job did not say whether it erased the data. If not, the next scan finds it.',
    },
  },

  'Restore: choosing the backup': {
    RestoreReferentMissing: {
      means: 'A Snapshot, policy or repository that it names is missing.',
      fix: 'Create it, or correct the name.',
    },
    RestoreReferentFound: { means: 'Every object that it names exists now.' },
    ResolvingSource: { means: 'A Job lists the repository to choose the snapshot.' },
    ResolveFailed: { means: 'The repository could not be listed. Nothing is decided, and it asks again.' },
    SourceResolved: { means: 'The snapshot is chosen.' },
    WaitingForSnapshot: { means: 'No backup matches yet. It waits until `policy.waitTimeout` has passed.' },
    SnapshotNotFound: {
      means: '[No backup matches](restores.md#when-there-is-no-snapshot).',
      fix: 'Correct the source in a new Restore.',
    },
    NoSnapshotContinue: {
      means: 'There was no backup, so nothing is restored and a new volume starts empty.',
      fix: 'If that is wrong, see [Recovery](recovery.md).',
    },
    HistoryNotMatched: {
      means:
        'The volume has backups, but none fits, so it [will not start empty](restores.md#when-a-restore-will-not-start-empty).',
      fix: 'Correct the source, or allow an empty start with the command in the message.',
    },
    HistoryMissing: {
      means: 'Snapshots record backups that the repository does not hold.',
      fix: 'Point at the right repository or storage, or at a [second copy](replication.md).',
    },
    HistoryUnderOtherName: {
      means: "There are backups that may be this volume's, under another identity.",
      fix: 'Name it in `source.identity`, or allow an empty start with the command in the message.',
    },
    SourcePathAmbiguous: {
      means: 'The policy files its volumes in several ways.',
      fix: 'Set `source.fromPolicy.sourcePath`.',
    },
    SourcePathAssumed: {
      means: 'The policy has several volumes, and the first is restored.',
      fix: 'Set `source.fromPolicy.sourcePath` to choose.',
    },
    SourcePathGiven: { means: 'The spec gives the path now.' },
    NewerBackupsPassedOver: {
      means: 'Newer backups hold no file, or are being deleted.',
      fix: 'Check that it chose the one you meant.',
    },
    BackupIsEmpty: {
      means: 'The backup holds no file, and neither does any before it.',
      fix: 'Check that it chose the one you meant.',
    },
    BackupDatedInFuture: {
      means: 'A clock was wrong, so another backup may hold newer data.',
      fix: 'Check that it chose the one you meant.',
    },
  },

  'Restore: filling the volume': {
    RestoreNotRepeatable: {
      means:
        'With `skipExisting` or `overwriteFiles: false` the Job gets one pod, since a second would keep half-written files.',
      fix: 'Remove `failurePolicy.backoffLimit`, or let the restore overwrite.',
    },
    TargetInUse: {
      means: 'A running pod has the claim mounted. As `TargetIdle=False`, the restore went on under it.',
      fix: 'Stop the app, and the Restore goes on. For `TargetIdle=False`, restart it afterwards.',
    },
    TargetExists: {
      means:
        '`target.pvc` names a claim that [holds data](restores.md#a-claim-that-holds-data), or the target is a block device that does.',
      fix: 'Name another claim, or allow it with the command in the message.',
    },
    VolumeModeMismatch: {
      means: 'The backup is of a [block device](block-volumes.md) and the claim is a file system, or the reverse.',
      fix: "Restore into a claim with the backup's `volumeMode`.",
    },
    AlreadyRestored: {
      means: 'It has run before, and was applied again.',
      fix: 'Delete it, rename it, or allow it with the command in the message.',
    },
    TargetInspected: { means: 'A Job has looked at what the claim holds.' },
    AwaitingPvcDataSourceRef: { means: 'No claim names this Restore in its `dataSourceRef` yet.' },
    AwaitingPodSchedule: { means: 'The claim binds late, so it waits for its first pod.' },
    ClaimsObserved: { means: 'A claim names this Restore.' },
    ClaimRecreated: { means: 'A new claim asks to be filled.' },
    PopulatingPrimePvc: { means: "The claim's volume is being filled and handed over." },
    OrphanedPrimePvcReaped: { means: 'An Event: a temporary claim was no longer needed, and is deleted.' },
    TargetAlreadyBound: { means: 'The claim was bound already, so nothing was restored.' },
    PopulateHijacked: {
      means: 'The claim was bound without its data, and is not backed up.',
      fix: 'Check whether its provisioner [ignores `dataSourceRef`](restores.md#provisioners-that-ignore-datasourceref).',
    },
    ClaimFailed: {
      means: 'A claim could not be filled.',
      fix: 'Read `status.claims`. To try it again, delete and create the claim.',
    },
    MissingRecordedIdentity: {
      means: 'The backup records no user to inherit.',
      fix: 'Give the mover a [user of its own](restores.md#who-owns-the-files).',
    },
    RecordedPinnedNoUid: {
      means: 'A default mover made the backup, so the files will belong to its user.',
      fix: 'Set `runAsUser` if the app needs another.',
    },
    RecordedNotPermitted: {
      means: 'The backup was made as root, so without root the files do not get their owners back.',
      fix: '[Opt the namespace in](movers.md#privileged-movers), and restore again.',
    },
    RecordedApplied: { means: 'The mover runs as the user that the backup records.' },
    EditIgnored: { means: 'The spec was changed after the Restore had ended.', fix: 'Create a new Restore.' },
    RestoreSucceeded: { means: 'The snapshot is restored.' },
    RestoreErrorsIgnored: {
      means: '`RestoredInFull=False`: `options.ignoreErrors` let it leave entries out.',
      fix: 'Check them before the app starts.',
    },
    FilesDiffer: {
      means: '`RestoredInFull=False`: entries are missing, or have changed already.',
      fix: 'Check those that the message names.',
    },
    FilesMissing: { means: '`RestoredInFull=False`: kopia can give back fewer files than the backup counted.' },
    NamesChanged: {
      means: '`RestoredInFull=False`: names that were not UTF-8 came back changed.',
      fix: 'Rename those files.',
    },
    BackupIncomplete: { means: '`RestoredInFull=False`: the backup could not read some entries, so it lacks them.' },
    StaleJournal: {
      means: '`TargetMatchesBackup=False`: a file such as `app.db-wal` is not from the backup.',
      fix: 'Remove it before the app opens its database.',
    },
    ExtraFilesKept: {
      means: '`TargetMatchesBackup=False`: the volume holds more than the backup.',
      fix: 'To remove the rest, restore with `options.enableFileDeletion`.',
    },
    OwnersDiffer: {
      means: '`TargetMatchesBackup=False`: the mover could not set some owners.',
      fix: 'If they matter, restore as [another user](restores.md#who-owns-the-files).',
    },
    ModesDiffer: {
      means: '`TargetMatchesBackup=False`: the mover could not set some modes.',
      fix: 'If they matter, restore as their owner.',
    },
  },

  'Restore: rolling back': {
    StopAppsDisabled: {
      means: 'This install may not stop apps, so it cannot [roll back](rollback.md).',
      fix: 'Set the chart value `features.stopApps.enabled`.',
    },
    NoSafetyPolicy: {
      means: 'No policy, or more than one, could take the safety backup.',
      fix: 'Name a policy that backs up the claim in `spec.rollback.safetyPolicy`.',
    },
    CannotStopApp: {
      means: 'A pod that mounts the claim [cannot be stopped](rollback.md#what-is-stopped), or did not stop in time.',
      fix: 'Do as the message says.',
    },
    WaitingForRestore: {
      means: 'Another Restore into the same claim goes first.',
      fix: 'If that one is not wanted, delete it.',
    },
    ClaimBeingRolledBack: {
      means: 'A plain Restore met a rollback of its claim, and wrote nothing.',
      fix: 'If it is still wanted, create it again afterwards.',
    },
    PreparingRollback: { means: 'It waits for backups that have begun, or for the safety backup to be admitted.' },
    FenceNotEnforced: {
      means: 'The API server does not [keep new pods off the claim](rollback.md#the-fence), so nothing was stopped.',
      fix: "Apply the chart's ValidatingAdmissionPolicy and its binding, and create the Restore again.",
    },
    StoppingApp: { means: 'The workloads are being scaled to zero. A safety backup waits for that.' },
    TakingSafetyBackup: { means: 'The app is stopped, and its volume is being backed up as it is.' },
    SafetyBackupFailed: {
      means: 'The volume could not be saved, so it was not written to.',
      fix: 'Mend what the Snapshot says, and create the Restore again.',
    },
    AppStartedMidway: {
      means: 'A pod got the claim in spite of the fence, so the rollback was given up.',
      fix: "Check the chart's ValidatingAdmissionPolicy and its binding, and create the Restore again.",
    },
    RollbackCancelled: { means: 'The Restore was deleted or edited midway, or its claim was deleted.' },
    PuttingBack: { means: 'The rollback failed after it had begun to write. The safety backup is being put back.' },
    VolumeHalfWritten: {
      means: 'The safety backup could not be put back, so the app stays stopped.',
      fix: '[Make the volume whole](rollback.md#a-half-written-volume), and the app is started.',
    },
    StartingApp: { means: 'The workloads are being scaled up again.' },
  },
  'Maintenance and replications': {
    Idle: { means: 'No run is due.' },
    WaitingForRepository: {
      means: 'The repository is missing or cannot be used now. A web UI waits for it too.',
      fix: "If that lasts, read the repository's `Ready`.",
    },
    InvalidRunRequest: {
      means: 'The annotation that asks for a run is malformed. The schedule goes on.',
      fix: 'Set it as the message says.',
    },
    ManualRunOutcomeLost: {
      means: 'The Job of a manual run vanished before its result was read.',
      fix: 'Request another run if you need one.',
    },
    WaitingForOtherMaintenance: { means: "Another object's run is at work on the same kopia repository." },
    MaintenanceFailed: { means: 'The last run failed. It is tried again.', fix: 'Mend the cause in the message.' },
    MaintenanceYielding: {
      means: 'Someone else holds the [lease](maintenance.md#the-lease), so it does not run.',
      fix: 'If that holder is gone for good, set `takeoverPolicy: Force`.',
    },
    LeaseHeldByOther: { means: '`LeaseOwned=False`: it yields.', fix: 'See `MaintenanceYielding`.' },
    LeaseTakeoverPrompt: {
      means: '`LeaseOwned=False`: it yields until you decide.',
      fix: 'To take over, set `takeoverPolicy: Force`.',
    },
    LockPeriodTooShort: {
      means: '`LocksRenewed=False`: [object locks](repositories.md#object-lock) may run out before they are renewed.',
      fix: 'Raise the period, or run full maintenance more often.',
    },
    LeaseClaimed: { means: 'This object holds the maintenance lease.' },
    WaitingForSourceRepository: { means: 'The source is not Ready.', fix: 'If that lasts, read its `Ready`.' },
    WaitingForDestinationRepository: {
      means: 'The destination is not Ready.',
      fix: 'If that lasts, read its `Ready`.',
    },
    DestinationReadOnly: { means: 'Nothing can be copied to a `ReadOnly` repository.', fix: 'Change its `mode`.' },
    SuspendedWithPendingRun: {
      means: 'A run was requested while it is suspended.',
      fix: 'Unset `spec.suspend` to start it.',
    },
    RecordingCopies: { means: 'Each copy is getting its Snapshot object.' },
    ReplicationSucceeded: { means: 'The last run succeeded.' },
    ReplicationFailed: {
      means: 'The last run failed. It is tried again after an hour.',
      fix: 'Mend the cause in the message.',
    },
    NoIdentitiesMatched: { means: 'An Event: the source has nothing to copy.', fix: 'Check `spec.selection`.' },
    MirrorProtected: {
      means: 'The source lost data or went back in time, or the mirror was written to. The mirror is left alone.',
      fix: 'It may be the only whole copy: see [When a mirror is protected](replication.md#when-a-mirror-is-protected).',
    },
    OriginalVanished: {
      means: '`CopiesHeld=True`: the source lost backups that nobody deleted, so their copies stay.',
      fix: 'Check the source first. Then pin or delete the copies, as the message says.',
    },
    DestinationPolicyIdentityOverlap: {
      means: 'A policy writes a selected identity to the destination too.',
      fix: 'Exclude it in `spec.selection`.',
    },
    ReplicationIdentityOverlap: {
      means: 'It does not run, because `mirrorSource` is not safe where a policy writes the same identity.',
      fix: 'Exclude that identity in `spec.selection`.',
    },
    NoOverlap: { means: 'No policy writes a selected identity to the destination.' },
  },
} satisfies Record<string, Record<string, Explanation>>;
