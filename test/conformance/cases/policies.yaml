- name: repositories-same-name-two-namespaces
  rule: policy-repositories
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { kind: Repository, name: main, namespace: attic }
  expect: { allowed: true }

- name: repositories-neither
  rule: policy-repositories
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
  expect:
    allowed: false
    fields: [spec]

- name: repositories-both
  rule: policy-repositories
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: third }
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { kind: Repository, name: spare }
  expect:
    allowed: false
    fields: [spec]

- name: repositories-duplicate-after-kind-default
  rule: policy-repositories
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { name: main }
  expect:
    allowed: false
    fields: [spec.repositories]

- name: hooks-with-one-repository
  rule: policy-hooks-single-repository
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - workloadExec:
              podSelector:
                matchLabels: { app: orders }
              command: [sync]
  expect: { allowed: true }

- name: hooks-with-repository-list
  rule: policy-hooks-single-repository
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { kind: Repository, name: spare }
      hooks:
        beforeSnapshot:
          - workloadExec:
              podSelector:
                matchLabels: { app: orders }
              command: [sync]
  expect:
    allowed: false
    fields: [spec.hooks]

- name: sources-of-each-form
  rule: source
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
        - pvcSelector:
            labelSelector:
              matchLabels: { backup: daily }
        - nfs: { server: nas.example.com, path: /exports/files }
  expect: { allowed: true }

- name: sources-empty
  rule: source
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources: []
  expect:
    allowed: false
    fields: [spec.sources]

- name: source-two-forms
  rule: source
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
        - pvc: { name: logs }
          nfs: { server: nas.example.com, path: /exports/files }
  expect:
    allowed: false
    fields: ["spec.sources[1]"]

- name: source-nfs-writable
  rule: source
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - nfs: { server: nas.example.com, path: /exports/files }
          readOnly: false
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: writable-staged-copy
  rule: live-mutation
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          readOnly: false
  expect: { allowed: true }

- name: writable-live-acknowledged
  rule: live-mutation
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          readOnly: false
          acknowledgeLiveMutation: true
      copyMethod: Direct
  expect: { allowed: true }

- name: writable-live-unacknowledged
  rule: live-mutation
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          readOnly: false
      copyMethod: Direct
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: clone-selector-ungrouped
  rule: clone-group
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvcSelector:
            labelSelector:
              matchLabels: { backup: daily }
      copyMethod: Clone
      groupBy: None
  expect: { allowed: true }

- name: clone-selector-default-group
  rule: clone-group
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvcSelector:
            labelSelector:
              matchLabels: { backup: daily }
      copyMethod: Clone
  expect:
    allowed: false
    fields: [spec.groupBy]

- name: snapshot-class-with-pvc
  rule: snapshot-class-nfs
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      volumeSnapshotClassName: csi
  expect: { allowed: true }

- name: snapshot-class-with-nfs
  rule: snapshot-class-nfs
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
        - nfs: { server: nas.example.com, path: /exports/files }
      volumeSnapshotClassName: csi
  expect:
    allowed: false
    fields: [spec.volumeSnapshotClassName]

- name: staging-timeout-with-direct
  rule: staging
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      copyMethod: Direct
      staging: { timeout: "0" }
  expect: { allowed: true }

- name: staging-class-with-direct
  rule: staging
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      copyMethod: Direct
      staging: { storageClassName: fast }
  expect:
    allowed: false
    fields: [spec.staging]

- name: staging-timeout-words
  rule: staging
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      staging: { timeout: ten minutes }
  expect:
    allowed: false
    fields: [spec.staging.timeout]

- name: staging-read-only-many-with-writable-source
  rule: staging
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          readOnly: false
      staging:
        accessModes: [ReadOnlyMany]
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: access-mode-once-pod-alone
  rule: access-modes
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      staging:
        accessModes: [ReadWriteOncePod]
  expect: { allowed: true }

- name: access-mode-once-pod-combined
  rule: access-modes
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      staging:
        accessModes: [ReadWriteOncePod, ReadWriteOnce]
  expect:
    allowed: false
    fields: [spec.staging.accessModes]

- name: access-mode-unknown
  rule: access-modes
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      staging:
        accessModes: [RWO]
  expect:
    allowed: false
    fields: [spec.staging.accessModes]

- name: retention-one-bucket
  rule: retention-keeps-something
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      retention: { keepLatest: 0, keepAnnual: 1 }
  expect: { allowed: true }

- name: retention-all-zero
  rule: retention-keeps-something
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      retention: { keepLatest: 0, keepDaily: 0 }
  expect:
    allowed: false
    fields: [spec.retention]

- name: verification-both-tiers
  rule: verification
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      verification:
        quick:
          schedule: { cron: 20 5 * * *, jitter: 24h }
        deep:
          schedule: { cron: "@monthly", timezone: UTC }
  expect: { allowed: true }

- name: verification-quick-without-schedule
  rule: verification
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      verification:
        quick: { parallel: 2 }
  expect:
    allowed: false
    fields: [spec.verification.quick]

- name: success-expr-bool
  rule: success-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      verification:
        deep:
          schedule: { cron: 20 5 * * * }
        successExpr: stats.errors == 0 && restored.checksumMatches
  expect: { allowed: true }

- name: success-expr-integer
  rule: success-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      verification:
        deep:
          schedule: { cron: 20 5 * * * }
        successExpr: stats.bytes
  expect:
    allowed: false
    fields: [spec.verification.successExpr]

- name: success-expr-unknown-variable
  rule: success-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      verification:
        deep:
          schedule: { cron: 20 5 * * * }
        successExpr: result.files > 3
  expect:
    allowed: false
    fields: [spec.verification.successExpr]

- name: preflight-two-checks
  rule: preflight
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      preflight:
        checks:
          - { name: size, expr: repository.sizeBytesKnown && repository.sizeBytes < 5000 }
          - { name: kept, expr: maintenance.hasRun }
        timeout: "0"
  expect: { allowed: true }

- name: preflight-duplicate-name-after-trim
  rule: preflight
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      preflight:
        checks:
          - { name: up, expr: repository.ready }
          - { name: "up ", expr: maintenance.hasRun }
  expect:
    allowed: false
    fields: ["spec.preflight.checks[1]"]

- name: preflight-string-result-and-bad-timeout
  rule: preflight
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      preflight:
        checks:
          - { name: phase, expr: repository.phase }
        timeout: 1d
  expect:
    allowed: false
    fields: ["spec.preflight.checks[0]", spec.preflight.timeout]

- name: hook-lower-case-method
  rule: hook
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest: { url: "https://hooks.example.com/ping", method: put, timeout: 20s }
  expect: { allowed: true }

- name: hook-empty-command
  rule: hook
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - workloadExec:
              podSelector:
                matchLabels: { app: orders }
              command: []
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0]"]

- name: hook-url-without-scheme
  rule: hook
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        afterSnapshot:
          - workloadExec:
              podSelector:
                matchLabels: { app: orders }
              command: [sync]
          - httpRequest: { url: hooks.example.com/ping }
  expect:
    allowed: false
    fields: ["spec.hooks.afterSnapshot[1]"]

- name: hook-unknown-method-and-bad-timeout
  rule: hook
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest: { url: "https://hooks.example.com/ping", method: TRACE }
          - workloadExec:
              podSelector:
                matchLabels: { app: orders }
              command: [sync]
              timeout: -5s
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0]", "spec.hooks.beforeSnapshot[1]"]

- name: headers-authorization-with-at-sign-in-path
  rule: hook-headers
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest:
              url: https://hooks.example.com/to/ops@example.com
              headers:
                - { name: Authorization, value: Bearer x }
                - name: X-Note
                  value: "a\tb"
  expect: { allowed: true }

- name: headers-name-with-space
  rule: hook-headers
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest:
              url: https://hooks.example.com/ping
              headers:
                - { name: X Note, value: a }
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0].httpRequest"]

- name: headers-value-with-newline
  rule: hook-headers
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest:
              url: https://hooks.example.com/ping
              headers:
                - name: X-Note
                  value: "a\nb"
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0].httpRequest"]

- name: headers-duplicate-ignoring-case
  rule: hook-headers
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest:
              url: https://hooks.example.com/ping
              headers:
                - { name: X-Note, value: a }
                - { name: x-note, value: b }
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0].httpRequest"]

- name: headers-authorization-with-url-credentials
  rule: hook-headers
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      hooks:
        beforeSnapshot:
          - httpRequest:
              url: https://user:pw@hooks.example.com/
              headers:
                - { name: authorization, value: Bearer x }
  expect:
    allowed: false
    fields: ["spec.hooks.beforeSnapshot[0].httpRequest"]
