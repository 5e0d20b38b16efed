- name: seed-both-filesystems-mounted
  rule: seed-mountable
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
      seed:
        from:
          backend:
            filesystem:
              path: /mirror
              volume:
                pvc: { name: mirror }
  expect: { allowed: true }

- name: seed-into-bare-path
  rule: seed-mountable
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem: { path: /store }
      encryption:
        passwordSecretRef: { name: repo-password }
      seed:
        from:
          repository: { kind: Repository, name: spare }
  expect:
    allowed: false
    fields: [spec.backend]

- name: seed-from-bare-path
  rule: seed-mountable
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
          backend:
            filesystem: { path: /mirror }
  expect:
    allowed: false
    fields: [spec.seed.from.backend]

- name: seed-on-read-write
  rule: seed-writable
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      mode: ReadWrite
      seed:
        from:
          backend:
            s3: { bucket: mirror }
  expect: { allowed: true }

- name: seed-on-read-only
  rule: seed-writable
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
      seed:
        from:
          backend:
            s3: { bucket: mirror }
  expect:
    allowed: false
    fields: [spec.seed]

- name: seed-blob-sync-and-disabled-projection
  rule: seed-tuning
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
          backend:
            s3: { bucket: mirror }
        sync: { parallel: 6 }
        credentialProjection: { enabled: false }
  expect: { allowed: true }

- name: seed-sync-in-migrate-mode
  rule: seed-tuning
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
          repository: { kind: Repository, name: spare }
        sync: { parallel: 6 }
  expect:
    allowed: false
    fields: [spec.seed.sync]

- name: seed-migrate-knobs-in-blob-mode
  rule: seed-tuning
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
          backend:
            s3: { bucket: mirror }
        migrate: { parallel: 2 }
        credentialProjection: { enabled: true }
  expect:
    allowed: false
    fields: [spec.seed.migrate, spec.seed.credentialProjection]

- name: seed-same-bucket-other-prefix
  rule: seed-distinct-storage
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
          backend:
            s3: { bucket: vault, prefix: old/ }
  expect: { allowed: true }

- name: seed-same-bucket-other-keys
  rule: seed-distinct-storage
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
          backend:
            s3:
              bucket: vault
              auth:
                secretRef: { name: other }
  expect:
    allowed: false
    fields: [spec.seed.from]

- name: seed-migrate-with-create-format
  rule: seed-create-inert
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      create: { enabled: true, splitter: FIXED-2M, hash: BLAKE3-256 }
      seed:
        from:
          repository: { kind: Repository, name: spare }
  expect: { allowed: true }

- name: seed-blob-with-create-format
  rule: seed-create-inert
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      create: { enabled: true, splitter: FIXED-2M, hash: BLAKE3-256 }
      seed:
        from:
          backend:
            s3: { bucket: mirror }
  expect:
    allowed: false
    fields: [spec.create]

- name: seed-secret-own-namespace
  rule: seed-secret-namespace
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
          backend:
            s3:
              bucket: mirror
              auth:
                secretRef: { name: keys, namespace: shop }
  expect: { allowed: true }

- name: seed-secret-other-namespace
  rule: seed-secret-namespace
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
          backend:
            s3:
              bucket: mirror
              auth:
                secretRef: { name: keys, namespace: attic }
  expect:
    allowed: false
    fields: [spec.seed.from.backend]

- name: seed-secret-namespace-on-cluster-repository
  rule: seed-secret-namespace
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
      seed:
        from:
          backend:
            s3:
              bucket: mirror
              auth:
                secretRef: { name: keys, namespace: backup-system }
  expect:
    allowed: false
    fields: [spec.seed.from.backend]

- name: seed-same-name-other-namespace
  rule: seed-not-self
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
          repository: { kind: Repository, name: main, namespace: attic }
  expect: { allowed: true }

- name: seed-self-with-namespace-spelled-out
  rule: seed-not-self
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
          repository: { kind: Repository, name: main, namespace: shop }
  expect:
    allowed: false
    fields: [spec.seed.from]

- name: seed-mount-path-shared
  rule: mount-collision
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
      seed:
        from:
          backend:
            filesystem:
              path: /store
              volume:
                pvc: { name: mirror }
  expect:
    allowed: false
    fields: [spec.seed.from]
