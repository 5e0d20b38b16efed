- name: identity-unusual-but-valid
  rule: identity-component
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity:
        {
          username: Team/Örders.v2,
          hostname: hhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhh,
        }
  expect: { allowed: true }

- name: identity-delimiters
  rule: identity-component
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { username: ops@example.com, hostname: "node:1" }
  expect:
    allowed: false
    fields: [spec.identity.username, spec.identity.hostname]

- name: identity-254-bytes-in-127-characters
  rule: identity-component
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity:
        {
          hostname: ööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööööö,
        }
  expect:
    allowed: false
    fields: [spec.identity.hostname]

- name: source-path-spaces-and-colon
  rule: source-path
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          sourcePathOverride: C:/My Files
  expect: { allowed: true }

- name: source-path-empty
  rule: source-path
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          sourcePathOverride: ""
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: cluster-name-32
  rule: cluster-name
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { cluster: cccccccccccccccccccccccccccccccc }
  expect: { allowed: true }

- name: cluster-name-33
  rule: cluster-name
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { cluster: ccccccccccccccccccccccccccccccccc }
  expect:
    allowed: false
    fields: [spec.identityDefaults.cluster]

- name: cluster-name-dot
  rule: cluster-name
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
      identityDefaults: { cluster: north.prod }
  expect:
    allowed: false
    fields: [spec.identityDefaults.cluster]

- name: identity-expr-missing-key-tolerated
  rule: identity-expr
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
      identityDefaults:
        usernameExpr: "labels['owner']"
        hostnameExpr: "cluster + '-' + namespace"
  expect: { allowed: true }

- name: identity-expr-unknown-variable-and-non-string
  rule: identity-expr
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
      identityDefaults: { usernameExpr: name, hostnameExpr: size(namespace) }
  expect:
    allowed: false
    fields: [spec.identityDefaults.usernameExpr, spec.identityDefaults.hostnameExpr]

- name: identity-expr-syntax
  rule: identity-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { hostnameExpr: namespace + }
  expect:
    allowed: false
    fields: [spec.identityDefaults.hostnameExpr]

- name: identity-expr-1024-bytes
  rule: identity-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults:
        usernameExpr: "'uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu'"
  expect: { allowed: true }

- name: identity-expr-1025-bytes
  rule: identity-expr
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults:
        usernameExpr: "'uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu'"
  expect:
    allowed: false
    fields: [spec.identityDefaults.usernameExpr]

- name: collision-with-default-identity
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders-2, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { username: orders }
  expect:
    allowed: false
    fields: [spec.identity]

- name: collision-with-the-policy-that-it-replaces
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata:
      name: sales
      namespace: shop
      annotations: { kopiur.home-operations.com/renamed-from: shop/orders }
    spec:
      repository: { kind: Repository, name: main }
      identity: { username: orders }
      sources:
        - pvc: { name: orders-db }
  expect: { allowed: true, warnings: 1 }

- name: collision-avoided-by-path
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders-2, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: logs }
      identity: { username: orders }
  expect: { allowed: true }

- name: collision-avoided-by-repository
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders-2, namespace: shop }
    spec:
      repository: { kind: Repository, name: spare }
      sources:
        - pvc: { name: orders-db }
      identity: { username: orders }
  expect: { allowed: true }

- name: collision-ignores-stored-self
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      suspend: true
  expect: { allowed: true }

- name: collision-through-expression
  rule: identity-collision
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
        identityDefaults:
          hostnameExpr: "'fleet'"
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: lab }
      spec:
        repository: { kind: ClusterRepository, name: central }
        sources:
          - pvc: { name: orders-db }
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
    fields: [spec.identity]

- name: collision-in-second-repository
  rule: identity-collision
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
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders-2, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      identity: { username: orders }
      repositories:
        - { kind: Repository, name: spare }
        - { kind: Repository, name: main }
  expect:
    allowed: false
    fields: [spec.identity]

- name: collision-skipped-when-unresolvable
  rule: identity-collision
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
        identityDefaults:
          usernameExpr: "labels['owner']"
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders-2, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
  expect: { allowed: true }

- name: fork-hostname-edit
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { hostname: store }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect:
    allowed: false
    fields: [spec.identity]

- name: fork-acknowledged
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata:
      name: orders
      namespace: shop
      annotations: { kopiur.home-operations.com/allow-identity-change: planned }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { hostname: store }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect: { allowed: true }

- name: fork-blank-acknowledgement
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata:
      name: orders
      namespace: shop
      annotations: { kopiur.home-operations.com/allow-identity-change: " " }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { hostname: store }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect:
    allowed: false
    fields: [spec.identity]

- name: fork-without-history
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { hostname: store }
    status:
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect: { allowed: true }

- name: fork-pinning-current-values
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
        identityDefaults: { cluster: north }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop.north, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
      identity: { username: orders, hostname: shop.north }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop.north, sourcePath: /pvc/orders-db }
  expect: { allowed: true }

- name: fork-through-label-edit
  rule: identity-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
        identityDefaults:
          usernameExpr: "labels['owner']"
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata:
      name: orders
      namespace: shop
      labels: { owner: ops }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: ops, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata:
      name: orders
      namespace: shop
      labels: { owner: sales }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: ops, hostname: shop, sourcePath: /pvc/orders-db }
  expect:
    allowed: false
    fields: [spec.identity]

- name: fork-in-one-member
  rule: identity-fork-multi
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
        identityDefaults: { cluster: north }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { kind: Repository, name: spare }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        repositories:
          - repository: { kind: Repository, name: main }
            identity: { username: orders, hostname: shop }
          - repository: { kind: Repository, name: spare }
            identity: { username: orders, hostname: shop.north }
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
      identity: { hostname: shop }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        repositories:
          - repository: { kind: Repository, name: main }
            identity: { username: orders, hostname: shop }
          - repository: { kind: Repository, name: spare }
            identity: { username: orders, hostname: shop.north }
  expect:
    allowed: false
    fields: [spec.identity]

- name: fork-not-caused-by-added-member
  rule: identity-fork-multi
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
        identityDefaults: { cluster: north }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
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
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect: { allowed: true, warnings: 0 }

- name: member-removed
  rule: warn-repository-removed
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
        identityDefaults: { cluster: north }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      sources:
        - pvc: { name: orders-db }
      repositories:
        - { kind: Repository, name: main }
        - { kind: Repository, name: spare }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        repositories:
          - repository: { kind: Repository, name: main }
            identity: { username: orders, hostname: shop }
          - repository: { kind: Repository, name: spare }
            identity: { username: orders, hostname: shop.north }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        repositories:
          - repository: { kind: Repository, name: main }
            identity: { username: orders, hostname: shop }
          - repository: { kind: Repository, name: spare }
            identity: { username: orders, hostname: shop.north }
  expect: { allowed: true, warnings: 1 }

- name: single-repository-swapped
  rule: warn-repository-removed
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: spare, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: spare }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect: { allowed: true, warnings: 0 }

- name: path-fork-override-added
  rule: source-path-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
          sourcePathOverride: /data
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: path-fork-override-equals-default
  rule: source-path-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: orders-db }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvc: { name: logs }
        - pvc: { name: orders-db }
          sourcePathOverride: /pvc/orders-db
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  expect: { allowed: true }

- name: path-fork-selector-strategy
  rule: source-path-fork
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: Repository
      metadata: { name: main, namespace: shop }
      spec:
        backend:
          s3: { bucket: vault }
        encryption:
          passwordSecretRef: { name: repo-password }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - pvcSelector:
            labelSelector:
              matchLabels: { backup: daily }
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop }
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
          sourcePathStrategy: PvcNamespacedName
    status:
      lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
      resolved:
        identity: { username: orders, hostname: shop }
  expect:
    allowed: false
    fields: ["spec.sources[0]"]

- name: defaults-edit-with-history
  rule: repository-identity-change
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
      status:
        lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
        resolved:
          identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { cluster: north }
  expect:
    allowed: false
    fields: [spec.identityDefaults]

- name: defaults-edit-acknowledged
  rule: repository-identity-change
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
      status:
        lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
        resolved:
          identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata:
      name: main
      namespace: shop
      annotations: { kopiur.home-operations.com/allow-identity-change: planned }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { cluster: north }
  expect: { allowed: true, warnings: 1 }

- name: defaults-edit-nobody-affected
  rule: repository-identity-change
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: fresh, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
        identity: { username: orders, hostname: shop }
      status:
        lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
        resolved:
          identity: { username: orders, hostname: shop, sourcePath: /pvc/orders-db }
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: lab }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
      status:
        lastSuccessfulSnapshot: "2026-03-14T01:02:03Z"
        resolved:
          identity: { username: orders, hostname: lab, sourcePath: /pvc/orders-db }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      identityDefaults: { cluster: north }
  expect: { allowed: true, warnings: 0 }
