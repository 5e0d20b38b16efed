- name: discovered-retain
  rule: snapshot-deletion-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: discovered }
    spec: { deletionPolicy: Retain }
  expect: { allowed: true }

- name: discovered-delete
  rule: snapshot-deletion-policy
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: discovered }
    spec: { deletionPolicy: Delete }
  expect:
    allowed: false
    fields: [spec.deletionPolicy]

- name: discovered-status-beats-label
  rule: snapshot-deletion-policy
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: discovered }
    spec: {}
    status: { origin: discovered }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: adopted }
    spec:
      policyRef: { name: orders }
      deletionPolicy: Delete
    status: { origin: discovered }
  expect:
    allowed: false
    fields: [spec.deletionPolicy]

- name: origin-unrecognised
  rule: snapshot-origin
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: imported }
    spec:
      policyRef: { name: orders }
      deletionPolicy: Delete
      onScheduleDelete: Delete
  expect: { allowed: true, warnings: 1 }

- name: origin-adopted-may-delete
  rule: snapshot-origin
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: adopted }
    spec:
      policyRef: { name: orders }
      deletionPolicy: Delete
  expect: { allowed: true, warnings: 0 }

- name: cascade-on-scheduled
  rule: snapshot-on-schedule-delete
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: scheduled }
    spec:
      policyRef: { name: orders }
      onScheduleDelete: Delete
  expect: { allowed: true }

- name: cascade-on-adopted
  rule: snapshot-on-schedule-delete
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata:
      name: orders-1
      namespace: shop
      labels: { kopiur.home-operations.com/origin: adopted }
    spec:
      policyRef: { name: orders }
      onScheduleDelete: Retain
  expect:
    allowed: false
    fields: [spec.onScheduleDelete]

- name: tags-at-limits
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags:
        {
          kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk: vvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvv,
          Kopiur: "a:b",
          t0: "",
          t1: "",
          t2: "",
          t3: "",
          t4: "",
          t5: "",
          t6: "",
          t7: "",
        }
  expect: { allowed: true }

- name: tags-eleven
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags: { t0: x, t1: x, t2: x, t3: x, t4: x, t5: x, t6: x, t7: x, t8: x, t9: x, t10: x }
  expect:
    allowed: false
    fields: [spec.tags]

- name: tag-key-64
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags: { kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk: x }
  expect:
    allowed: false
    fields: [spec.tags]

- name: tag-value-257
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags:
        {
          note: vvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvv,
        }
  expect:
    allowed: false
    fields: [spec.tags]

- name: tag-key-colon
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags: { "team:a": x }
  expect:
    allowed: false
    fields: [spec.tags]

- name: tag-key-reserved-prefix
  rule: snapshot-tags
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      tags: { kopiurish: x }
  expect:
    allowed: false
    fields: [spec.tags]

- name: selector-policy-needs-source
  rule: snapshot-selector-source
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvcSelector:
              labelSelector:
                matchLabels: { backup: daily }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
  expect:
    allowed: false
    fields: [spec.source]

- name: selector-policy-with-source
  rule: snapshot-selector-source
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvcSelector:
              labelSelector:
                matchLabels: { backup: daily }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      source:
        sourceIndex: 0
        target:
          pvc: { namespace: shop, name: orders-db }
  expect: { allowed: true }

- name: selector-policy-not-checked-on-update
  rule: snapshot-selector-source
  existing:
    - apiVersion: kopiur.home-operations.com/v1alpha1
      kind: SnapshotPolicy
      metadata: { name: orders, namespace: shop }
      spec:
        repository: { kind: Repository, name: main }
        sources:
          - pvcSelector:
              labelSelector:
                matchLabels: { backup: daily }
  old:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      pin: true
  expect: { allowed: true }

- name: pin-missing
  rule: snapshot-repository-pin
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
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
  expect:
    allowed: false
    fields: [spec.repository]

- name: pin-is-member
  rule: snapshot-repository-pin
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
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      repository: { kind: Repository, name: spare, namespace: shop }
  expect: { allowed: true }

- name: pin-not-member
  rule: snapshot-repository-pin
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
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      repository: { kind: Repository, name: third }
  expect:
    allowed: false
    fields: [spec.repository]

- name: pin-unchecked-when-policy-missing
  rule: snapshot-repository-pin
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Snapshot
    metadata: { name: orders-1, namespace: shop }
    spec:
      policyRef: { name: orders }
      repository: { kind: Repository, name: third }
  expect: { allowed: true }
