# The chart fills in STALE_SECONDS and SILENT_SECONDS. Each webhook replica serves the same series, hence the max().
groups:
  - name: kopiur.rules
    rules:
      - alert: KopiurPassesStopped
        expr: >-
          abs(time() - max by (namespace) (kopiur_pass_last_success_timestamp_seconds)) > SILENT_SECONDS
          or absent(kopiur_pass_last_success_timestamp_seconds)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No reconcile pass has been seen to finish, so no backup starts and no other Kopiur alert can be trusted.
          description: Look at the controller's CronJob and the log of its last Job, and check that the metrics are scraped or pushed.
      - alert: KopiurBackupConsecutiveFailures
        expr: max by (namespace, name, repository) (kopiur_snapshot_consecutive_failures) >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The last {{ $value }} backups of policy {{ $labels.namespace }}/{{ $labels.name }} failed.'
          description: The Ready condition of its newest Snapshot gives the cause.
      - alert: KopiurBackupStale
        expr: >-
          abs(time() - max by (namespace, policy, repository) (kopiur_policy_last_backup_success_timestamp_seconds)) > STALE_SECONDS
          or (
            (
              time() - max by (namespace, policy, repository) (kopiur_policy_created_timestamp_seconds) > STALE_SECONDS
              or max by (namespace, policy, repository) (label_replace(kopiur_snapshot_consecutive_failures, "policy", "$1", "name", "(.*)")) > 0
            )
            unless on (namespace, policy, repository) kopiur_policy_last_backup_success_timestamp_seconds
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'Policy {{ $labels.namespace }}/{{ $labels.policy }} has no recent successful backup.'
          description: Check that a schedule runs it, and look at its newest Snapshot.
      - alert: KopiurLastBackupFailed
        expr: min by (namespace, policy, repository) (kopiur_snapshotpolicy_last_backup_success) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The last backup of policy {{ $labels.namespace }}/{{ $labels.policy }} failed.'
          description: The Ready condition of its newest Snapshot gives the cause.
      - alert: KopiurSnapshotFailed
        expr: >-
          max by (namespace, name, policy) (kopiur_resource_phase{kind="Snapshot", phase="Failed"})
          unless on (namespace, policy) min by (namespace, policy) (kopiur_snapshotpolicy_last_backup_success) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Snapshot {{ $labels.namespace }}/{{ $labels.name }} failed.'
          description: Its Ready condition gives the cause. The alert clears when the policy next succeeds.
      - alert: KopiurSnapshotPending
        expr: max by (namespace, name, policy) (kopiur_resource_phase{kind="Snapshot", phase="Pending"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'Snapshot {{ $labels.namespace }}/{{ $labels.name }} has not started for an hour.'
          description: Its Ready condition says what it waits for.
      - alert: KopiurRestoreFailed
        expr: max by (namespace, name) (kopiur_resource_phase{kind="Restore", phase="Failed"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Restore {{ $labels.namespace }}/{{ $labels.name }} failed.'
          description: Its Ready condition gives the cause. Delete it to clear the alert.
      - alert: KopiurRepositoryNotReady
        expr: max by (kind, namespace, name) (kopiur_resource_phase{kind=~"Repository|ClusterRepository", phase=~"Degraded|Failed"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.name }} is not Ready, and takes no backups.'
          description: Its Ready condition gives the cause and the fix.
      - alert: KopiurRepositoryBreakerOpen
        expr: max by (kind, namespace, name) (kopiur_repository_breaker_open)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.name }} does not answer, so its work is held.'
          description: Work goes on by itself once a connect succeeds.
      - alert: KopiurRepositoryConnectSlow
        expr: max by (kind, namespace, name) (kopiur_repository_breaker_open{reason="timed_out"})
        for: 30m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.name }} does not open within its deadline.'
          description: Raise spec.bootstrap.failurePolicy.activeDeadlineSeconds, and check that maintenance runs.
      - alert: KopiurSnapshotsGated
        expr: sum by (namespace) (max by (namespace, policy) (kopiur_snapshot_gated)) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: 'Backups in {{ $labels.namespace }} wait for their repository to be Ready.'
          description: They start by themselves once it is.
      - alert: KopiurSnapshotWaitingForSlot
        expr: max by (namespace, name) (kopiur_snapshot_waiting_for_slot)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'Snapshot {{ $labels.namespace }}/{{ $labels.name }} is queued under a concurrency cap.'
          description: Raise the cap, spread the schedules, or look for a run that hangs.
      - alert: KopiurUpkeepFailing
        expr: max by (kind, namespace, name) (kopiur_upkeep_failing)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The verification, maintenance or replication of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is failing.'
          description: The condition Verified of a policy, or Ready of the others, gives the cause.
      - alert: KopiurDeletionsHeld
        expr: max by (repo_kind, repo_name) (kopiur_snapshot_deletions_held) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The mass-deletion breaker of {{ $labels.repo_kind }} {{ $labels.repo_name }} holds {{ $value }} deletions.'
          description: Its MassDeletionHeld condition says how to let them through, or keep the data.
      - alert: KopiurBackupsLost
        expr: sum by (namespace, policy) (max by (namespace, policy, origin) (kopiur_snapshots_lost))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value }} backups in {{ $labels.namespace }} are no longer in their repository.'
          description: Check the storage, and leave any second copy as it is. kopiur status names them, and says how to go on.
      - alert: KopiurBackupCollapsed
        expr: max by (namespace, policy) (kopiur_policy_held_backups{reason="BackupCollapsed"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: 'A backup of policy {{ $labels.namespace }}/{{ $labels.policy }} holds far less than the one before it.'
          description: The volume may have lost its data. The condition BackupCollapsed names the backup that is kept, and how to accept the change.
      - alert: KopiurSecondWriter
        expr: max by (namespace, policy) (kopiur_policy_held_backups{reason="SecondWriter"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Another installation also backs up under the identity of policy {{ $labels.namespace }}/{{ $labels.policy }}.'
          description: A restore may get its data. The condition SecondWriter says how to part the two.
      - alert: KopiurClockSkew
        expr: max by (namespace, policy) (kopiur_policy_held_backups{reason="ClockSkew"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'A backup of policy {{ $labels.namespace }}/{{ $labels.policy }} was dated by a wrong clock.'
          description: Correct the clocks of the nodes. The condition ClockSkew names the backup.
      - alert: KopiurPassClockWrong
        expr: max by (namespace) (max_over_time(abs(kopiur_pass_clock_offset_seconds)[15m:1m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The clock of a node that runs passes disagrees with the API server.'
          description: The pass uses the API server's time. Correct the clock that is wrong.
      - alert: KopiurPruningHeld
        expr: max by (namespace, policy) (kopiur_policy_held_backups{reason="PruningHeld"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'Policy {{ $labels.namespace }}/{{ $labels.policy }} prunes nothing, because its repository has not been listed.'
          description: The condition PruningHeld says what it waits for.
      - alert: KopiurHistoryKept
        expr: max by (namespace, policy, reason) (kopiur_policy_held_backups{reason=~"AdoptedHistoryHeld|HistoryDormant"})
        for: 30d
        labels: {severity: info}
        annotations:
          summary: 'Retention has left {{ $value }} backups of policy {{ $labels.namespace }}/{{ $labels.policy }} alone for a month.'
          description: Nothing is at risk, but they take space. The policy's status.holds says why, and how to let them go.
      - alert: KopiurBackupUnfaithful
        expr: max by (namespace, policy, reason) (kopiur_notice{condition="BackupFaithful"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The newest backup of policy {{ $labels.namespace }}/{{ $labels.policy }} would not give back all that the volume holds.'
          description: The condition BackupFaithful of that Snapshot says what is missing.
      - alert: KopiurKopiaArgsRefused
        expr: max by (namespace, name, reason) (kopiur_notice{condition="UnsupportedKopiaArgs"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Policy {{ $labels.namespace }}/{{ $labels.name }} has extraArgs that are not passed to kopia.'
          description: The condition UnsupportedKopiaArgs names them.
      - alert: KopiurRestoreHeld
        expr: max by (namespace, name, reason) (kopiur_notice{kind="Restore", condition="Stalled"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Restore {{ $labels.namespace }}/{{ $labels.name }} waits for a person: {{ $labels.reason }}.'
          description: Its Ready condition has the command that goes on.
      - alert: KopiurVolumeHalfWritten
        expr: max by (namespace, name) (kopiur_notice{condition="VolumeWhole"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: 'Rollback {{ $labels.namespace }}/{{ $labels.name }} left a volume half written, and its app is stopped.'
          description: The condition VolumeWhole of the Restore says how to make it whole.
      - alert: KopiurRestoreIncomplete
        expr: max by (namespace, name, reason) (kopiur_notice{condition="RestoredInFull"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Restore {{ $labels.namespace }}/{{ $labels.name }} did not give back all that was backed up.'
          description: Its condition RestoredInFull says what is missing. Delete it to clear the alert.
      - alert: KopiurCopyProtected
        expr: >-
          max by (kind, namespace, name) (kopiur_notice{reason="MirrorProtected"} or kopiur_notice{condition="CopiesHeld"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} did not pass a loss on to the second copy.'
          description: That copy may be the only one left. Check the source before you run the command in its condition.
      - alert: KopiurReconcileErrorsHigh
        expr: sum by (kind) (max by (kind, class) (rate(kopiur_controller_reconcile_errors_total[10m]))) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Many objects of kind {{ $labels.kind }} cannot be reconciled.'
          description: The log of the last pass names each.
      - alert: KopiurPassIncomplete
        expr: >-
          max(kopiur_pass_faults) > 0 or max(kopiur_unreadable_objects) > 0 or max(kopiur_metrics_dropped_series) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Every pass leaves some objects unhandled, or some series unpublished.
          description: See which of kopiur_pass_faults, kopiur_unreadable_objects and kopiur_metrics_dropped_series is above 0, and run kopiur doctor.
