- name: repository-without-retention
  rule: no-inline-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: allowed-namespaces-all-true
  rule: allowed-namespaces-all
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
  expect: { allowed: true }

- name: allowed-namespaces-all-false
  rule: allowed-namespaces-all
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
  expect:
    allowed: false
    fields: [spec.allowedNamespaces]

- name: maintenance-namespace-on-cluster-repository
  rule: repository-maintenance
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
      maintenance:
        namespace: backup-system
        schedule:
          quick: { cron: 10 */4 * * * }
          full: { cron: 40 4 * * 6 }
  expect: { allowed: true }

- name: maintenance-namespace-on-repository
  rule: repository-maintenance
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      maintenance: { namespace: shop }
  expect:
    allowed: false
    fields: [spec.maintenance.namespace]

- name: inline-maintenance-four-field-cron
  rule: cron
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      maintenance:
        schedule:
          quick: { cron: 10 */4 * * * }
          full: { cron: 0 4 * * }
  expect:
    allowed: false
    fields: [spec.maintenance.schedule.full]

- name: catalog-minimums
  rule: catalog-bounds
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      catalog:
        refreshInterval: 30s
        retain: { perIdentity: 0, maxAgeDays: 1 }
  expect: { allowed: true }

- name: catalog-below-minimums
  rule: catalog-bounds
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      catalog:
        refreshInterval: 29s
        retain: { perIdentity: -1, maxAgeDays: 0 }
  expect:
    allowed: false
    fields: [spec.catalog.refreshInterval, spec.catalog.retain.perIdentity, spec.catalog.retain.maxAgeDays]

- name: catalog-fallback-namespace-on-repository
  rule: catalog-bounds
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      catalog: { fallbackNamespace: attic }
  expect:
    allowed: false
    fields: [spec.catalog]

- name: catalog-fallback-without-namespace
  rule: catalog-bounds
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
      identityDefaults: { cluster: north }
      catalog: { foreignSnapshots: Fallback }
  expect:
    allowed: false
    fields: [spec.catalog]

- name: foreign-fallback-complete
  rule: foreign-snapshots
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
      identityDefaults: { cluster: north }
      catalog: { foreignSnapshots: Fallback, fallbackNamespace: attic }
  expect: { allowed: true }

- name: foreign-ignore-without-cluster
  rule: foreign-snapshots
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      catalog: { foreignSnapshots: Ignore }
  expect:
    allowed: false
    fields: [spec.catalog]

- name: foreign-choice-missing
  rule: foreign-snapshots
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
      identityDefaults: { cluster: north }
      catalog: { fallbackNamespace: attic }
  expect:
    allowed: false
    fields: [spec.catalog]

- name: epoch-at-limits
  rule: epoch-parameters
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        epoch: { minDuration: 2562047h, refreshFrequency: 10m, advanceOnCount: 10, advanceOnSizeMiB: 1 }
  expect: { allowed: true }

- name: epoch-past-limits
  rule: epoch-parameters
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        epoch: { minDuration: 2562048h, advanceOnSizeMiB: 0 }
  expect:
    allowed: false
    fields: [spec.parameters.epoch.minDuration, spec.parameters.epoch.advanceOnSizeMiB]

- name: epoch-on-read-only
  rule: epoch-parameters
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      mode: ReadOnly
      parameters:
        epoch: { minDuration: 8h }
  expect:
    allowed: false
    fields: [spec.parameters]

- name: blob-retention-one-day
  rule: blob-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        blobRetention:
          governance: { period: 24h }
  expect: { allowed: true, warnings: 1 }

- name: blob-retention-under-one-day
  rule: blob-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        blobRetention:
          governance: { period: 86399s }
  expect:
    allowed: false
    fields: [spec.parameters.blobRetention]

- name: blob-retention-day-unit
  rule: blob-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        blobRetention:
          compliance: { period: 14d }
  expect:
    allowed: false
    fields: [spec.parameters.blobRetention]

- name: blob-retention-on-filesystem
  rule: blob-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem:
          path: /store
          volume:
            pvc: { name: store }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        blobRetention:
          governance: { period: 48h }
  expect:
    allowed: false
    fields: [spec.parameters.blobRetention]

- name: blob-retention-disabled-on-filesystem
  rule: blob-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem:
          path: /store
          volume:
            pvc: { name: store }
      encryption:
        passwordSecretRef: { name: repo-password }
      parameters:
        blobRetention: { disabled: true }
  expect: { allowed: true }

- name: health-minimums
  rule: repository-health
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      health:
        indexBlobWarnThreshold: 0
        probe: { interval: 30s, failureThreshold: 1 }
  expect: { allowed: true }

- name: health-negative-threshold
  rule: repository-health
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      health: { indexBlobWarnThreshold: -1 }
  expect:
    allowed: false
    fields: [spec.health.indexBlobWarnThreshold]

- name: health-probe-too-frequent
  rule: repository-health
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      health:
        probe: { interval: 29s }
  expect:
    allowed: false
    fields: [spec.health.probe.interval]

- name: server-insecure-acknowledged
  rule: server
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      mode: ReadOnly
      server:
        auth:
          insecure: { acknowledgeInsecure: true }
        service: { port: 1 }
  expect: { allowed: true }

- name: server-insecure-unacknowledged
  rule: server
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      server:
        auth:
          insecure: {}
  expect:
    allowed: false
    fields: [spec.server.auth]

- name: server-port-zero
  rule: server
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      server:
        service: { port: 0 }
  expect:
    allowed: false
    fields: [spec.server.service]

- name: server-writable-on-read-only
  rule: server
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      mode: ReadOnly
      server: { readOnly: false }
  expect:
    allowed: false
    fields: [spec.server]

- name: server-blank-namespace
  rule: server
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
      server: { namespace: " " }
  expect:
    allowed: false
    fields: [spec.server]

- name: create-enabled-and-password-ref-change
  rule: create-immutable
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      create: { enabled: true, splitter: FIXED-2M, hash: BLAKE3-256 }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: renamed }
      create: { enabled: false, splitter: FIXED-2M, hash: BLAKE3-256 }
  expect: { allowed: true }

- name: create-splitter-and-hash-change
  rule: create-immutable
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      create: { enabled: true, splitter: FIXED-2M, hash: BLAKE3-256 }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      create: { enabled: true, splitter: FIXED-8M, hash: BLAKE2B-256 }
  expect:
    allowed: false
    fields: [spec.create.splitter, spec.create.hash]

- name: create-block-removed
  rule: create-immutable
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: ClusterRepository
    metadata: { name: central }
    spec:
      backend:
        s3: { bucket: central }
      encryption:
        passwordSecretRef: { name: repo-password, namespace: backup-system }
      allowedNamespaces: { all: true }
      create: { enabled: true, splitter: FIXED-2M, hash: BLAKE3-256 }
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
  expect:
    allowed: false
    fields: [spec.create]
