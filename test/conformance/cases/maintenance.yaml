- name: owner-text-unchecked
  rule: owner-aliases
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership:
        owner: ops team@example.com
        ownerAliases: [kopiur/shop/upkeep]
  expect: { allowed: true }

- name: owner-alias-with-space
  rule: owner-aliases
  object:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Maintenance
    metadata: { name: upkeep, namespace: shop }
    spec:
      repository: { kind: Repository, name: main }
      schedule:
        quick: { cron: 10 */4 * * * }
        full: { cron: 40 4 * * 6 }
      ownership:
        owner: upkeep
        ownerAliases: [fine, not fine]
  expect:
    allowed: false
    fields: ["spec.ownership.ownerAliases[1]"]
