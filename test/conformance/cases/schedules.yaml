- name: cron-hash-minute-hour-weekday
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: H H * * H }
  expect: { allowed: true }

- name: cron-macro
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "@daily" }
  expect: { allowed: true }

- name: cron-names-and-sunday-range
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 5 4 * jan-Jun FRI-SUN }
  expect: { allowed: true }

- name: cron-upper-bounds
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 59 23 31 12 7 }
  expect: { allowed: true }

- name: cron-question-mark-and-nth
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "0 6 ? * 2#3" }
  expect: { allowed: true }

- name: cron-last-and-nearest-weekday
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "0 6 L,15W * *" }
  expect: { allowed: true }

- name: cron-six-fields
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 0 15 2 * * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-minute-60
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 60 2 * * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-hash-with-step
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: H/10 2 * * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-hash-day-of-month
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 0 2 H * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-unknown-macro
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "@midnight" }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-reversed-range
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 0 22-4 * * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: cron-zero-step
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 0 */0 * * * }
  expect:
    allowed: false
    fields: [spec.schedule.cron]

- name: timezone-link-name
  rule: timezone
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, timezone: US/Pacific }
  expect: { allowed: true }

- name: timezone-unknown
  rule: timezone
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, timezone: Europe/Atlantis }
  expect:
    allowed: false
    fields: [spec.schedule.timezone]

- name: timezone-wrong-case
  rule: timezone
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, timezone: europe/oslo }
  expect:
    allowed: false
    fields: [spec.schedule.timezone]

- name: timezone-offset-in-schedule-defaults
  rule: timezone
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      scheduleDefaults: { timezone: "+02:00" }
  expect:
    allowed: false
    fields: [spec.scheduleDefaults.timezone]

- name: jitter-bare-seconds
  rule: jitter-syntax
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: "600" }
  expect: { allowed: true }

- name: jitter-two-units
  rule: jitter-syntax
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 1h30m }
  expect:
    allowed: false
    fields: [spec.schedule.jitter]

- name: jitter-milliseconds-on-repository-replication
  rule: jitter-syntax
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: mirror }
      schedule: { cron: 20 5 * * *, jitter: 250ms }
  expect:
    allowed: false
    fields: [spec.schedule.jitter]

- name: jitter-exactly-one-day
  rule: jitter-max
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 24h }
  expect: { allowed: true }

- name: jitter-one-second-over
  rule: jitter-max
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, jitter: 86401s }
  expect:
    allowed: false
    fields: [spec.schedule.jitter]

- name: jitter-over-on-maintenance
  rule: jitter-max
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6, jitter: 25h }
      ownership: { owner: upkeep }
  expect:
    allowed: false
    fields: [spec.schedule.full.jitter]

- name: jitter-over-in-schedule-defaults
  rule: jitter-max
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: ClusterRepository
    metadata: { name: central }
    spec:
      backend:
        s3: { bucket: central }
      encryption:
        passwordSecretRef: { name: repo-password, namespace: backup-system }
      allowedNamespaces: { all: true }
      scheduleDefaults: { jitter: 1441m }
  expect:
    allowed: false
    fields: [spec.scheduleDefaults.jitter]

- name: starting-deadline-zero
  rule: starting-deadline
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, startingDeadlineSeconds: 0 }
  expect: { allowed: true }

- name: starting-deadline-negative
  rule: starting-deadline
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * *, startingDeadlineSeconds: -1 }
  expect:
    allowed: false
    fields: [spec.schedule.startingDeadlineSeconds]

- name: schedule-empty-selector-only
  rule: schedule-target
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      schedule: { cron: 15 2 * * * }
      policySelector: {}
  expect: { allowed: true }

- name: schedule-no-target
  rule: schedule-target
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      schedule: { cron: 15 2 * * * }
  expect:
    allowed: false
    fields: [spec]

- name: schedule-both-targets
  rule: schedule-target
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: 15 2 * * * }
      policySelector:
        matchLabels: { app: orders }
  expect:
    allowed: false
    fields: [spec]

- name: sub-hourly-step
  rule: warn-sub-hourly
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "*/20 * * * *" }
  expect: { allowed: true, warnings: 1 }

- name: sub-hourly-burst-once-a-week
  rule: warn-sub-hourly
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: "5,35 3 * * 2" }
  expect: { allowed: true, warnings: 1 }

- name: hourly-hash-is-quiet
  rule: warn-sub-hourly
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotSchedule
    metadata: { name: nightly, namespace: shop }
    spec:
      policyRef: { name: orders }
      schedule: { cron: H * * * * }
  expect: { allowed: true, warnings: 0 }

- name: run-request-with-mode
  rule: run-annotations
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata:
      name: upkeep
      namespace: shop
      annotations:
        { kopiur.home-operations.com/run-requested: "2026-03-14T01:02:03Z", kopiur.home-operations.com/run-mode: full }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
  expect: { allowed: true }

- name: run-mode-ignored-without-request
  rule: run-annotations
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata:
      name: upkeep
      namespace: shop
      annotations: { kopiur.home-operations.com/run-mode: thorough }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
  expect: { allowed: true }

- name: run-mode-unknown
  rule: run-annotations
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata:
      name: upkeep
      namespace: shop
      annotations:
        {
          kopiur.home-operations.com/run-requested: "2026-03-14T01:02:03Z",
          kopiur.home-operations.com/run-mode: thorough,
        }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
  expect:
    allowed: false
    fields: [metadata.annotations]

- name: run-request-not-a-timestamp
  rule: run-annotations
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: mirror }
      schedule: { cron: 20 5 * * * }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata:
      name: mirror
      namespace: shop
      annotations: { kopiur.home-operations.com/run-requested: now }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: mirror }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [metadata.annotations]
