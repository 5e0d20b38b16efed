- name: resources-equal-across-suffixes
  rule: resources
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        resources:
          requests: { memory: 1024Mi, cpu: "0.5" }
          limits: { memory: 1Gi, cpu: 500m }
  expect: { allowed: true }

- name: resources-binary-exceeds-decimal
  rule: resources
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      moverDefaults:
        resources:
          requests: { memory: 1Gi }
          limits: { memory: 1G }
  expect:
    allowed: false
    fields: [spec.moverDefaults.resources]

- name: mover-cpu-request-over-limit
  rule: mover
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        resources:
          requests: { cpu: 1001m }
          limits: { cpu: "1" }
  expect:
    allowed: false
    fields: [spec.mover.resources]

- name: mover-inherit-with-explicit-context
  rule: mover
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        inheritSecurityContextFrom:
          pvcConsumer: {}
        securityContext: { runAsUser: 1200 }
        podSecurityContext: { fsGroup: 1200 }
  expect: { allowed: true }

- name: inherit-snapshot-on-policy
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        inheritSecurityContextFrom:
          snapshot: {}
  expect:
    allowed: false
    fields: [spec.mover.inheritSecurityContextFrom]

- name: inherit-consumer-on-restore
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      mover:
        inheritSecurityContextFrom:
          pvcConsumer: {}
  expect:
    allowed: false
    fields: [spec.mover.inheritSecurityContextFrom]

- name: inherit-workload-on-populator
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        populator: {}
      mover:
        inheritSecurityContextFrom:
          workloadSelector:
            podSelector:
              matchLabels: { app: orders }
  expect:
    allowed: false
    fields: [spec.mover.inheritSecurityContextFrom]

- name: inherit-snapshot-on-populator
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        populator: {}
      mover:
        inheritSecurityContextFrom:
          snapshot: {}
  expect: { allowed: true }

- name: inherit-workload-on-maintenance
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
      mover:
        inheritSecurityContextFrom:
          workloadSelector:
            podSelector:
              matchLabels: { app: orders }
  expect: { allowed: true }

- name: inherit-on-repository-replication
  rule: mover-inherit
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: mirror }
      schedule: { cron: 20 5 * * * }
      mover:
        inheritSecurityContextFrom:
          workloadSelector:
            podSelector:
              matchLabels: { app: orders }
  expect:
    allowed: false
    fields: [spec.mover.inheritSecurityContextFrom]

- name: failure-policy-minimums
  rule: failure-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      failurePolicy: { activeDeadlineSeconds: 1, podStartupDeadlineSeconds: 1, backoffLimit: 0 }
  expect: { allowed: true }

- name: failure-policy-zero-deadline
  rule: failure-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      failurePolicy: { activeDeadlineSeconds: 0 }
  expect:
    allowed: false
    fields: [spec.failurePolicy.activeDeadlineSeconds]

- name: failure-policy-negative-backoff
  rule: failure-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
      failurePolicy: { backoffLimit: -1 }
  expect:
    allowed: false
    fields: [spec.failurePolicy.backoffLimit]

- name: failure-policy-zero-startup-on-bootstrap
  rule: failure-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      bootstrap:
        failurePolicy: { podStartupDeadlineSeconds: 0 }
  expect:
    allowed: false
    fields: [spec.bootstrap.failurePolicy]

- name: numeric-ones-and-zero-max-errors
  rule: numeric-min
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      upload: { limitMb: 1 }
      verification:
        quick:
          schedule: { cron: 20 5 * * * }
          parallel: 1
          fileParallelism: 1
          fileQueueLength: 1
          maxErrors: 0
  expect: { allowed: true }

- name: numeric-zero-upload-limit-and-queue
  rule: numeric-min
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      upload: { limitMb: 0 }
      verification:
        quick:
          schedule: { cron: 20 5 * * * }
          fileQueueLength: 0
  expect:
    allowed: false
    fields: [spec.upload.limitMb, spec.verification.quick.fileQueueLength]

- name: numeric-zero-sync-knobs
  rule: numeric-min
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: mirror }
      schedule: { cron: 20 5 * * * }
      sync: { parallel: 0, maxUploadSpeedBytesPerSecond: 0 }
  expect:
    allowed: false
    fields: [spec.sync.parallel, spec.sync.maxUploadSpeedBytesPerSecond]

- name: throttle-of-one
  rule: throttle
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      migrate:
        throttle:
          source: { readOpsPerSecond: 1 }
          destination: { uploadBytesPerSecond: 1 }
  expect: { allowed: true }

- name: throttle-zero-on-both-sides
  rule: throttle
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      migrate:
        throttle:
          source: { readOpsPerSecond: 0 }
          destination: { uploadBytesPerSecond: 0 }
  expect:
    allowed: false
    fields: [spec.migrate.throttle.source, spec.migrate.throttle.destination]

- name: pod-metadata-lookalike-keys
  rule: pod-metadata
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      moverDefaults:
        podLabels: { app.kubernetes.io/name: mover, x.kopiur.home-operations.com/team: a }
  expect: { allowed: true }

- name: pod-metadata-reserved-keys
  rule: pod-metadata
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      moverDefaults:
        podLabels: { app.kubernetes.io/managed-by: me }
        podAnnotations: { kopiur.home-operations.com/note: x }
  expect:
    allowed: false
    fields: [spec.moverDefaults.podLabels, spec.moverDefaults.podAnnotations]

- name: mover-uid-cannot-read
  rule: warn-mover-read-access
  existing:
    - apiVersion: v1
      kind: Pod
      metadata: { name: app-0, namespace: shop }
      spec:
        containers:
          - name: app
            image: app:1
            securityContext: { runAsUser: 700 }
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        securityContext: { runAsUser: 1200 }
  expect: { allowed: true, warnings: 1 }

- name: mover-shares-a-group
  rule: warn-mover-read-access
  existing:
    - apiVersion: v1
      kind: Pod
      metadata: { name: app-0, namespace: shop }
      spec:
        securityContext: { fsGroup: 44 }
        containers:
          - name: app
            image: app:1
            securityContext: { runAsUser: 700 }
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      mover:
        securityContext: { runAsUser: 1200 }
        podSecurityContext:
          supplementalGroups: [44]
  expect: { allowed: true, warnings: 0 }

- name: restore-uid-differs-from-consumer
  rule: warn-restore-ownership
  existing:
    - apiVersion: v1
      kind: Pod
      metadata: { name: app-0, namespace: shop }
      spec:
        containers:
          - name: app
            image: app:1
            securityContext: { runAsUser: 700 }
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      mover:
        securityContext: { runAsUser: 1200 }
  expect: { allowed: true, warnings: 1 }

- name: restore-shares-fs-group
  rule: warn-restore-ownership
  existing:
    - apiVersion: v1
      kind: Pod
      metadata: { name: app-0, namespace: shop }
      spec:
        securityContext: { fsGroup: 44 }
        containers:
          - name: app
            image: app:1
            securityContext: { runAsUser: 700 }
        volumes:
          - name: data
            persistentVolumeClaim: { claimName: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      mover:
        securityContext: { runAsUser: 1200 }
        podSecurityContext: { fsGroup: 44 }
  expect: { allowed: true, warnings: 0 }
