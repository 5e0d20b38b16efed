- name: auth-empty-block
  rule: backend-auth
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          auth: {}
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: auth-secret-and-workload-identity
  rule: backend-auth
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          auth:
            secretRef: { name: keys }
            workloadIdentity: { serviceAccountName: mover }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.s3.auth]

- name: backend-checked-on-replication-destination
  rule: backend
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: RepositoryReplication
    metadata: { name: mirror, namespace: shop }
    spec:
      sourceRef: { kind: Repository, name: main }
      destination:
        gcs:
          bucket: vault
          auth:
            secretRef: { name: keys }
            workloadIdentity: { serviceAccountName: mover }
      schedule: { cron: 20 5 * * * }
  expect:
    allowed: false
    fields: [spec.destination.gcs.auth]

- name: backend-b2-has-no-content-rules
  rule: backend
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        b2: { bucket: vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: service-account-name-253
  rule: dns1123-name
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        gcs:
          bucket: vault
          auth:
            workloadIdentity:
              {
                serviceAccountName: a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.z,
              }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: service-account-name-254
  rule: dns1123-name
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        gcs:
          bucket: vault
          auth:
            workloadIdentity:
              {
                serviceAccountName: a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.zz,
              }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.gcs.auth]

- name: service-account-name-capitals
  rule: dns1123-name
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          auth:
            workloadIdentity: { serviceAccountName: Mover }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.s3.auth]

- name: azure-workload-identity-with-account
  rule: azure-storage-account
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        azure:
          container: vault
          storageAccount: acct
          auth:
            workloadIdentity: { serviceAccountName: mover }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: azure-workload-identity-without-account
  rule: azure-storage-account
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
  expect:
    allowed: false
    fields: [spec.backend.azure]

- name: tls-disabled-without-bundle
  rule: backend-tls
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls: { disableTls: true }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: tls-empty-bundle-ref
  rule: backend-tls
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls:
            caBundleRef: {}
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.s3.tls]

- name: tls-blank-bundle-key
  rule: backend-tls
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls:
            caBundleRef: { configMapName: private-ca, key: " " }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.s3.tls]

- name: tls-bundle-with-tls-disabled
  rule: backend-tls
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls:
            caBundleRef: { configMapName: private-ca }
            disableTls: true
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.s3.tls]

- name: tls-bundle-shadowed
  rule: warn-tls-skip-verify
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls:
            caBundleRef: { configMapName: private-ca }
            insecureSkipVerify: true
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true, warnings: 1 }

- name: tls-skip-verify-alone
  rule: warn-tls-skip-verify
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        s3:
          bucket: vault
          tls: { insecureSkipVerify: true }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true, warnings: 0 }

- name: rclone-timeout-minutes
  rule: rclone-startup-timeout
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        rclone: { remotePath: "box:vault", startupTimeout: 3m }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: rclone-timeout-fraction
  rule: rclone-startup-timeout
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        rclone: { remotePath: "box:vault", startupTimeout: 1.5m }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.rclone]

- name: gdrive-folder-given
  rule: gdrive-folder
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        gdrive: { folderId: f123 }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect: { allowed: true }

- name: gdrive-folder-blank
  rule: gdrive-folder
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        gdrive: { folderId: "  " }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.gdrive]

- name: nfs-repository-relative-path
  rule: nfs-volume
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem:
          path: /store
          volume:
            nfs: { server: nas.example.com, path: exports/vault }
      encryption:
        passwordSecretRef: { name: repo-password }
  expect:
    allowed: false
    fields: [spec.backend.filesystem.volume.nfs]

- name: nfs-source-blank-server
  rule: nfs-volume
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - nfs: { server: " ", path: /exports/files }
  expect:
    allowed: false
    fields: ["spec.sources[0].nfs"]

- name: nfs-source-root-export
  rule: nfs-volume
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: SnapshotPolicy
    metadata: { name: orders, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      sources:
        - nfs: { server: nas.example.com, path: / }
  expect: { allowed: true }

- name: nfs-repository-fs-group-only
  rule: warn-nfs-fsgroup
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem:
          path: /store
          volume:
            nfs: { server: nas.example.com, path: /exports/vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      moverDefaults:
        podSecurityContext: { fsGroup: 44 }
  expect: { allowed: true, warnings: 1 }

- name: nfs-repository-supplemental-group
  rule: warn-nfs-fsgroup
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Repository
    metadata: { name: main, namespace: shop }
    spec:
      backend:
        filesystem:
          path: /store
          volume:
            nfs: { server: nas.example.com, path: /exports/vault }
      encryption:
        passwordSecretRef: { name: repo-password }
      moverDefaults:
        podSecurityContext:
          supplementalGroups: [44]
  expect: { allowed: true, warnings: 0 }
