- name: mirror-onto-itself
  rule: replication-distinct-storage
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3:
          bucket: vault
          auth:
            secretRef: { name: other }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination]

- name: mirror-same-bucket-other-endpoint
  rule: replication-distinct-storage
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: vault, endpoint: s3.example.com }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: mirror-source-missing
  rule: replication-distinct-storage
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3: { bucket: vault }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: copy-between-aliases-of-one-bucket
  rule: replication-distinct-storage
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces: { all: true }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: ClusterRepository, name: central }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destinationRef]

- name: mirror-mount-path-shared
  rule: mount-collision
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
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
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        filesystem:
          path: /store
          volume:
            pvc: { name: mirror }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination]

- name: mirror-mount-paths-differ
  rule: mount-collision
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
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
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        filesystem:
          path: /mirror
          volume:
            pvc: { name: mirror }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: auth-s3-mixed
  rule: auth-pair
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3:
            bucket: vault
            auth:
              secretRef: { name: keys }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3:
          bucket: mirror
          auth:
            workloadIdentity: { serviceAccountName: mover }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination]

- name: auth-gcs-mixed
  rule: auth-pair
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          gcs:
            bucket: vault
            auth:
              secretRef: { name: keys }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        gcs:
          bucket: mirror
          auth:
            workloadIdentity: { serviceAccountName: mover }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: auth-two-service-accounts
  rule: auth-pair
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3:
            bucket: vault
            auth:
              workloadIdentity: { serviceAccountName: mover }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        gcs:
          bucket: mirror
          auth:
            workloadIdentity: { serviceAccountName: other }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination]

- name: auth-one-service-account
  rule: auth-pair
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3:
            bucket: vault
            auth:
              workloadIdentity: { serviceAccountName: mover }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3:
          bucket: mirror
          auth:
            workloadIdentity: { serviceAccountName: mover }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: destination-secret-own-namespace
  rule: replication-secret-namespace
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3:
          bucket: mirror
          auth:
            secretRef: { name: keys, namespace: shop }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: destination-secret-other-namespace
  rule: replication-secret-namespace
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        s3:
          bucket: mirror
          auth:
            secretRef: { name: keys, namespace: attic }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination]

- name: copy-to-same-reference
  rule: replication-self-ref
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { name: main }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destinationRef]

- name: copy-to-same-name-other-kind
  rule: replication-self-ref
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: main }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces: { all: true }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: ClusterRepository, name: main }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true }

- name: matcher-star-and-question-mark
  rule: identity-matcher
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      selection:
        identities:
          include:
            - { username: "db-?", sourcePath: /pvc/* }
  expect: { allowed: true }

- name: matcher-empty-and-character-class
  rule: identity-matcher
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      selection:
        identities:
          include:
            - { hostname: shop }
            - {}
          exclude:
            - { username: "db-[ab]" }
  expect:
    allowed: false
    fields: ["spec.selection.identities.include[1]", "spec.selection.identities.exclude[0]"]

- name: pruning-retention-one-bucket
  rule: replication-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      pruning:
        retention: { keepWeekly: 3 }
  expect: { allowed: true }

- name: pruning-retention-empty
  rule: replication-retention
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      pruning:
        retention: {}
  expect:
    allowed: false
    fields: [spec.pruning]

- name: overlap-warns
  rule: replication-overlap
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: spare, namespace: shop }
      spec:
        backend:
          s3: { bucket: spare }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: spare }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
  expect: { allowed: true, warnings: 1 }

- name: overlap-with-mirror-pruning
  rule: replication-overlap
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: spare, namespace: shop }
      spec:
        backend:
          s3: { bucket: spare }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: spare }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      pruning:
        mirrorSource: {}
      selection:
        identities:
          include:
            - { username: ord* }
  expect:
    allowed: false
    fields: [spec.selection]

- name: overlap-exclude-wins
  rule: replication-overlap
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: spare, namespace: shop }
      spec:
        backend:
          s3: { bucket: spare }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: spare }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      pruning:
        mirrorSource: {}
      selection:
        identities:
          include:
            - { username: ord* }
          exclude:
            - { sourcePath: "*-db" }
  expect: { allowed: true, warnings: 0 }

- name: overlap-glob-is-anchored
  rule: replication-overlap
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: spare, namespace: shop }
      spec:
        backend:
          s3: { bucket: spare }
        encryption:
          passwordSecretRef: { name: repo-password }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: spare }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotReplication
    metadata: { name: copy, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destinationRef: { kind: Repository, name: spare }
      schedule: { cron: 20 5 * * * }
      pruning:
        mirrorSource: {}
      selection:
        identities:
          include:
            - { username: order }
  expect: { allowed: true, warnings: 0 }
