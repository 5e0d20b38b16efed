- name: update-revalidates-untouched-field
  rule: request-flow
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 48h }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 45 2 * * *, jitter: 48h }
  expect:
    allowed: false
    fields: [spec.schedule.jitter]

- name: update-repairs-stored-value
  rule: request-flow
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 48h }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 48m }
  expect: { allowed: true }

- name: repository-many-errors
  rule: repository-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        azure:
          container: vault
          auth:
            workloadIdentity: { serviceAccountName: mover }
      encryption:
        passwordSecretRef: { name: repo-password }
      catalog: { refreshInterval: 5s }
      identityDefaults: { cluster: North }
      seed:
        from:
          repository: { kind: Repository, name: main }
  expect:
    allowed: false
    fields: [spec.backend.azure, spec.catalog, spec.identityDefaults, spec.seed]

- name: cluster-repository-many-errors
  rule: cluster-repository-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: ClusterRepository
    metadata: { name: central }
    spec:
      backend:
        s3: { bucket: central }
      encryption:
        passwordSecretRef: { name: repo-password, namespace: backup-system }
      allowedNamespaces: { all: false }
      health:
        probe: { failureThreshold: 0 }
      scheduleDefaults: { timezone: Local }
  expect:
    allowed: false
    fields: [spec.allowedNamespaces, spec.health, spec.scheduleDefaults]

- name: policy-many-errors
  rule: policy-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - nfs: { server: nas.example.com, path: files }
        - pvc: { name: orders-db }
          sourcePathOverride: "a\tb"
      identity: { username: a b }
      retention: {}
      verification:
        deep:
          schedule: { cron: 20 5 * * *, jitter: 30h }
  expect:
    allowed: false
    fields: [spec.identity, "spec.sources[0]", "spec.sources[1]", spec.retention, spec.verification.deep]

- name: snapshot-many-errors
  rule: snapshot-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: discovered }
    spec:
      deletionPolicy: Orphan
      onScheduleDelete: Retain
      tags: { "a:b": c }
  expect:
    allowed: false
    fields: [spec.deletionPolicy, spec.onScheduleDelete, spec.tags]

- name: schedule-many-errors
  rule: schedule-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: daily, timezone: Oslo, jitter: 7d, startingDeadlineSeconds: -30 }
  expect:
    allowed: false
    fields: [spec.schedule.cron, spec.schedule.timezone, spec.schedule.jitter, spec.schedule.startingDeadlineSeconds]

- name: restore-many-errors
  rule: restore-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      policy: { waitTimeout: soon }
      options: { parallel: 0 }
      failurePolicy: { backoffLimit: -2 }
  expect:
    allowed: false
    fields: [spec.policy, spec.options, spec.failurePolicy]

- name: maintenance-many-errors
  rule: maintenance-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 0 24 * * * }
        full: { cron: 40 4 * * 6, jitter: some }
      ownership: { owner: upkeep }
      mover:
        inheritSecurityContextFrom:
          pvcConsumer: {}
  expect:
    allowed: false
    fields: [spec.schedule.quick, spec.schedule.full, spec.mover]

- name: repository-replication-many-errors
  rule: repository-replication-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        gdrive: { folderId: " " }
      schedule: { cron: "@reboot" }
      sync: { maxDownloadSpeedBytesPerSecond: -1 }
  expect:
    allowed: false
    fields: [spec.schedule, spec.destination, spec.sync]

- name: snapshot-replication-many-errors
  rule: snapshot-replication-spec
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * *, jitter: 36h }
      migrate: { parallel: 0 }
      mover:
        inheritSecurityContextFrom:
          snapshot: {}
      pruning:
        retention: {}
  expect:
    allowed: false
    fields: [spec.schedule, spec.migrate, spec.mover, spec.pruning]
