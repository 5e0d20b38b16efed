# A Grafana dashboard. The chart turns it into JSON.
uid: kopiur
title: Kopiur
tags: [kopiur]
schemaVersion: 39
refresh: 1m
time: {from: now-7d, to: now}
templating:
  list:
    - {name: source, label: Data source, type: datasource, query: prometheus}
panels:
  - id: 1
    title: Since the last pass
    type: stat
    datasource: &source {type: prometheus, uid: '${source}'}
    gridPos: {x: 0, 'y': 0, w: 6, h: 4}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: time() - max(kopiur_pass_last_success_timestamp_seconds)
        instant: true
  - id: 2
    title: Policies whose last backup failed
    type: stat
    datasource: *source
    gridPos: {x: 6, 'y': 0, w: 6, h: 4}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: count(min by (namespace, policy) (kopiur_snapshotpolicy_last_backup_success) == 0) or vector(0)
        instant: true
  - id: 3
    title: Repositories not Ready
    type: stat
    datasource: *source
    gridPos: {x: 12, 'y': 0, w: 6, h: 4}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: count(max by (kind, namespace, name) (kopiur_resource_phase{kind=~"Repository|ClusterRepository", phase!="Ready"})) or vector(0)
        instant: true
  - id: 4
    title: Deletions held
    type: stat
    datasource: *source
    gridPos: {x: 18, 'y': 0, w: 6, h: 4}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum(max by (repo_kind, repo_name) (kopiur_snapshot_deletions_held))
        instant: true
  - id: 5
    title: Age of the last successful backup
    type: timeseries
    datasource: *source
    gridPos: {x: 0, 'y': 4, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: time() - max by (namespace, policy, repository) (kopiur_policy_last_backup_success_timestamp_seconds)
        legendFormat: '{{namespace}}/{{policy}} {{repository}}'
  - id: 6
    title: Failures in a row
    type: timeseries
    datasource: *source
    gridPos: {x: 12, 'y': 4, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: max by (namespace, name, repository) (kopiur_snapshot_consecutive_failures)
        legendFormat: '{{namespace}}/{{name}} {{repository}}'
  - id: 7
    title: Backup size
    type: timeseries
    datasource: *source
    gridPos: {x: 0, 'y': 12, w: 12, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - refId: A
        expr: max by (namespace, policy, repository) (kopiur_policy_last_backup_size_bytes)
        legendFormat: '{{namespace}}/{{policy}} {{repository}}'
  - id: 8
    title: Backup duration
    type: timeseries
    datasource: *source
    gridPos: {x: 12, 'y': 12, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: max by (namespace, policy, repository) (kopiur_policy_last_backup_duration_seconds)
        legendFormat: '{{namespace}}/{{policy}} {{repository}}'
  - id: 9
    title: Backups ended in the last hour
    type: timeseries
    datasource: *source
    gridPos: {x: 0, 'y': 20, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum by (result) (max by (namespace, policy, result) (increase(kopiur_snapshots_completed_total[1h])))
        legendFormat: '{{result}}'
  - id: 10
    title: Backups waiting
    type: timeseries
    datasource: *source
    gridPos: {x: 12, 'y': 20, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: sum(max by (namespace, policy) (kopiur_snapshot_gated))
        legendFormat: 'for their repository'
      - refId: B
        expr: count(max by (namespace, name) (kopiur_snapshot_waiting_for_slot))
        legendFormat: 'for a slot'
  - id: 11
    title: Repository size, before deduplication
    type: timeseries
    datasource: *source
    gridPos: {x: 0, 'y': 28, w: 12, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - refId: A
        expr: max by (namespace, name) (kopiur_repo_size_bytes)
        legendFormat: '{{namespace}}/{{name}}'
  - id: 12
    title: Tasks that failed in the last pass
    type: timeseries
    datasource: *source
    gridPos: {x: 12, 'y': 28, w: 12, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: max(kopiur_pass_faults)
        legendFormat: 'faults'
  - id: 13
    title: Lost backups
    type: timeseries
    datasource: *source
    gridPos: {x: 0, 'y': 36, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: max by (namespace, policy, origin) (kopiur_snapshots_lost)
        legendFormat: '{{namespace}}/{{policy}} {{origin}}'
  - id: 14
    title: Backups that retention leaves alone
    type: timeseries
    datasource: *source
    gridPos: {x: 8, 'y': 36, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: max by (namespace, policy, reason) (kopiur_policy_held_backups{reason!="BackupsLost"})
        legendFormat: '{{namespace}}/{{policy}} {{reason}}'
  - id: 15
    title: Held work and doubtful results
    type: timeseries
    datasource: *source
    gridPos: {x: 16, 'y': 36, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - refId: A
        expr: count by (kind, reason) (max by (kind, namespace, name, reason) (kopiur_notice))
        legendFormat: '{{kind}} {{reason}}'
