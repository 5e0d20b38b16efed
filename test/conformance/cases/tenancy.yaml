- name: ref-to-repository-elsewhere
  rule: repository-ref
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main, namespace: attic }
      sources:
        - pvc: { name: orders-db }
  expect: { allowed: true }

- name: ref-cluster-repository-with-namespace
  rule: repository-ref
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces: { all: true }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central, namespace: shop }
      sources:
        - pvc: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-listed
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          list: [lab, shop]
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      sources:
        - pvc: { name: orders-db }
  expect: { allowed: true }

- name: tenancy-not-listed
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          list: [lab, shop-test]
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      sources:
        - pvc: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-repository-missing
  rule: tenancy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      sources:
        - pvc: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-selector-matches
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          selector:
            matchLabels: { tier: gold }
            matchExpressions:
              - key: stage
                operator: NotIn
                values: [test]
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: shop
        labels: { tier: gold }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      sources:
        - pvc: { name: orders-db }
  expect: { allowed: true }

- name: tenancy-selector-label-differs
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          selector:
            matchLabels: { tier: gold }
            matchExpressions:
              - key: stage
                operator: NotIn
                values: [test]
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: shop
        labels: { tier: tin }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      sources:
        - pvc: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-selector-expression-fails
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          selector:
            matchLabels: { tier: gold }
            matchExpressions:
              - key: stage
                operator: NotIn
                values: [test]
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: shop
        labels: { tier: gold, stage: test }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: ClusterRepository, name: central }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership: { owner: upkeep }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-selector-namespace-unreadable
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          selector: {}
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: ClusterRepository, name: central }
  expect:
    allowed: false
    fields: [spec.repository]

- name: tenancy-replication-destination
  rule: tenancy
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
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          list: [lab]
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

- name: tenancy-seed-source
  rule: tenancy
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: ClusterRepository
      metadata: { name: central }
      spec:
        backend:
          s3: { bucket: central }
        encryption:
          passwordSecretRef: { name: repo-password, namespace: backup-system }
        allowedNamespaces:
          list: [lab]
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      seed:
        from:
          repository: { kind: ClusterRepository, name: central }
  expect:
    allowed: false
    fields: [spec.seed.from]
