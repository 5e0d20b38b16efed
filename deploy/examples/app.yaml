# A claim that is backed up every hour, and that refills from its newest backup whenever it is created.
apiVersion: kopiur.home-operations.com/v1alpha1
kind: SnapshotPolicy
metadata:
  name: wiki
spec:
  repository:
    name: main
  sources:
    - pvc:
        name: wiki
  retention:
    keepLatest: 3
    keepHourly: 24
    keepDaily: 7
    keepWeekly: 4
  mover:
    podSecurityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
---
apiVersion: kopiur.home-operations.com/v1alpha1
kind: SnapshotSchedule
metadata:
  name: wiki
spec:
  policyRef:
    name: wiki
  schedule:
    cron: H * * * *
---
apiVersion: kopiur.home-operations.com/v1alpha1
kind: Restore
metadata:
  name: wiki
spec:
  source:
    fromPolicy:
      name: wiki
  target:
    populator: {}
  # The files belong to whoever restores them, so this is the app's uid too.
  mover:
    podSecurityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: wiki
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
  dataSourceRef:
    apiGroup: kopiur.home-operations.com
    kind: Restore
    name: wiki
