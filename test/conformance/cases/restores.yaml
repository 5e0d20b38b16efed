- name: identity-source-with-repository
  rule: restore-identity-repository
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        identity: { username: orders, hostname: shop }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: main }
  expect: { allowed: true }

- name: identity-source-without-repository
  rule: restore-identity-repository
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        identity: { username: orders, hostname: shop }
      target:
        pvcRef: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: snapshot-id-with-zero-offset
  rule: restore-source-selector
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        identity: { username: orders, hostname: shop, snapshotID: k1a2b3, offset: 0 }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: main }
  expect: { allowed: true }

- name: snapshot-id-with-offset
  rule: restore-source-selector
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        identity: { username: orders, hostname: shop, snapshotID: k1a2b3, offset: 1 }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: main }
  expect:
    allowed: false
    fields: [spec.source.identity]

- name: snapshot-id-with-as-of
  rule: restore-source-selector
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        identity: { username: orders, hostname: shop, snapshotID: k1a2b3, asOf: "2026-03-14T01:02:03Z" }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: main }
  expect:
    allowed: false
    fields: [spec.source.identity]

- name: as-of-bare-date
  rule: restore-source-selector
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        fromPolicy: { name: orders, asOf: "2026-03-14" }
      target:
        pvcRef: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.source.fromPolicy]

- name: wait-just-under-deadline
  rule: restore-wait-timeout
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      policy: { waitTimeout: 10m }
      failurePolicy: { activeDeadlineSeconds: 601 }
  expect: { allowed: true }

- name: wait-equals-deadline
  rule: restore-wait-timeout
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvcRef: { name: orders-db }
      policy: { waitTimeout: 10m }
      failurePolicy: { activeDeadlineSeconds: 600 }
  expect:
    allowed: false
    fields: [spec.policy]

- name: target-pvc-complete
  rule: restore-target-pvc
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvc:
          name: new
          capacity: 5Gi
          accessModes: [ReadWriteOnce, ReadWriteMany]
  expect: { allowed: true }

- name: target-pvc-without-capacity
  rule: restore-target-pvc
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvc: { name: new }
  expect:
    allowed: false
    fields: [spec.target.pvc]

- name: target-pvc-repeated-access-mode
  rule: access-modes
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: orders-1 }
      target:
        pvc:
          name: new
          capacity: 5Gi
          accessModes: [ReadWriteOnce, ReadWriteOnce]
  expect:
    allowed: false
    fields: [spec.target.pvc.accessModes]

- name: from-multi-policy-without-choice
  rule: restore-policy-repository
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        sources:
          - pvc: { name: orders-db }
        repositories:
          - { kind: Repository, name: main }
          - { kind: Repository, name: spare }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        fromPolicy: { name: orders }
      target:
        pvcRef: { name: orders-db }
  expect:
    allowed: false
    fields: [spec.repository]

- name: from-multi-policy-with-member
  rule: restore-policy-repository
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        sources:
          - pvc: { name: orders-db }
        repositories:
          - { kind: Repository, name: main }
          - { kind: Repository, name: spare }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        fromPolicy: { name: orders }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: spare }
  expect: { allowed: true }

- name: from-policy-with-foreign-repository
  rule: restore-policy-repository
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvc: { name: orders-db }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        fromPolicy: { name: orders }
      target:
        pvcRef: { name: orders-db }
      repository: { kind: Repository, name: spare }
  expect:
    allowed: false
    fields: [spec.repository]

- name: rollback
  rule: restore-rollback
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: nightly }
      target:
        pvcRef: { name: orders-db }
      rollback: {}
      options: { enableFileDeletion: true, skipTimes: true }
  expect: { allowed: true }

- name: rollback-that-cannot-be-exact
  rule: restore-rollback
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
    metadata: { name: recover, namespace: shop }
    spec:
      source:
        snapshotRef: { name: nightly }
      target:
        pvc: { name: orders-db, capacity: 1Gi }
      rollback: {}
      selection: { paths: [db] }
      options: { enableFileDeletion: false, skipExisting: true }
      policy: { onMissingSnapshot: Continue }
      mover:
        inheritSecurityContextFrom:
          workloadSelector:
            podSelector: { matchLabels: { app: orders } }
  expect:
    allowed: false
    fields:
      - spec.target
      - spec.selection
      - spec.options.enableFileDeletion
      - spec.options.skipExisting
      - spec.policy.onMissingSnapshot
      - spec.mover.inheritSecurityContextFrom.workloadSelector
