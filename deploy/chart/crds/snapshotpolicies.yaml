# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: snapshotpolicies.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: SnapshotPolicy
    plural: snapshotpolicies
    singular: snapshotpolicy
    shortNames:
      - kopiasp
    categories:
      - kopiur
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Repository
          type: string
          jsonPath: .spec.repository.name
        - name: Repositories
          type: string
          jsonPath: .status.repositorySummary
        - name: Last-Snapshot
          type: date
          jsonPath: .status.lastSuccessfulSnapshot
        - name: Last-Verified
          type: date
          jsonPath: .status.lastVerified
        - name: Suspended
          type: boolean
          jsonPath: .spec.suspend
        - name: Last-Result
          type: string
          jsonPath: .status.lastResult
        - name: Size
          type: string
          jsonPath: .status.lastSize
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Which volumes to back up, where to, and how long to keep them. Schedules and Snapshots run it.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                repository:
                  nullable: true
                  description: Set this or repositories.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      description: Names a Repository.
                      type: string
                    kind:
                      enum:
                        - Repository
                        - ClusterRepository
                      type: string
                      default: Repository
                    namespace:
                      nullable: true
                      description: "Names a Namespace. Default: the referring object's own. Leave it out for a ClusterRepository."
                      type: string
                repositories:
                  nullable: true
                  description: A backup of its own goes into each.
                  type: array
                  minItems: 1
                  maxItems: 8
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: Names a Repository.
                        type: string
                      kind:
                        enum:
                          - Repository
                          - ClusterRepository
                        type: string
                        default: Repository
                      namespace:
                        nullable: true
                        description: "Names a Namespace. Default: the referring object's own. Leave it out for a ClusterRepository."
                        type: string
                identity:
                  nullable: true
                  description: The username@hostname under which kopia files the backups.
                  type: object
                  properties:
                    username:
                      nullable: true
                      description: "Default: the repository's usernameExpr, else the policy's name."
                      type: string
                    hostname:
                      nullable: true
                      description: "Default: the repository's hostnameExpr, else the namespace, followed by the cluster's name if it has one."
                      type: string
                sources:
                  nullable: true
                  description: What to back up. Each sets one of pvc, pvcSelector and nfs.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    properties:
                      pvc:
                        nullable: true
                        description: A claim in the policy's namespace.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Names a PersistentVolumeClaim.
                            type: string
                      pvcSelector:
                        nullable: true
                        description: One Snapshot for each claim that matches.
                        type: object
                        properties:
                          labelSelector:
                            nullable: true
                            description: "Default: every claim."
                            type: object
                            properties:
                              matchLabels:
                                nullable: true
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                nullable: true
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      nullable: true
                                      type: array
                                      items:
                                        type: string
                          namespaceSelector:
                            nullable: true
                            type: object
                            properties:
                              matchNames:
                                nullable: true
                                description: Only the policy's own is supported.
                                type: array
                                items:
                                  type: string
                      nfs:
                        nullable: true
                        description: An NFS export, mounted directly.
                        type: object
                        required:
                          - server
                          - path
                        properties:
                          server:
                            description: Host name or address.
                            type: string
                          path:
                            description: The absolute path of the export.
                            type: string
                      stream:
                        nullable: true
                        description: What a command in one of your pods writes to stdout. It must be the policy's only source.
                        type: object
                        required:
                          - fileName
                          - workloadExec
                        properties:
                          fileName:
                            description: The file in the snapshot's top folder.
                            type: string
                            maxLength: 255
                            minLength: 1
                          workloadExec:
                            type: object
                            required:
                              - podSelector
                              - command
                            properties:
                              podSelector:
                                description: It must match exactly one running pod.
                                type: object
                                properties:
                                  matchLabels:
                                    nullable: true
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    nullable: true
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          nullable: true
                                          type: array
                                          items:
                                            type: string
                              command:
                                description: It runs without a shell. Others can read it, so put no password here.
                                type: array
                                minItems: 1
                                items:
                                  type: string
                              container:
                                nullable: true
                                description: "Default: the pod's default container."
                                type: string
                              timeout:
                                description: How long the command may take.
                                type: string
                                default: 1h
                      sourcePathOverride:
                        nullable: true
                        description: "The path under which kopia files it. Default: /pvc/<name>, /stream/<fileName>, or the NFS path."
                        type: string
                        maxLength: 4096
                      sourcePathStrategy:
                        description: For pvcSelector.
                        enum:
                          - PvcName
                          - PvcNamespacedName
                        type: string
                        default: PvcName
                      readOnly:
                        description: false lets the kubelet apply the mover's fsGroup to the volume.
                        type: boolean
                        default: true
                      acknowledgeLiveMutation:
                        nullable: true
                        description: "Needed for readOnly: false with copyMethod: Direct."
                        type: boolean
                    x-kubernetes-validations:
                      - rule: (has(self.pvc)?1:0)+(has(self.pvcSelector)?1:0)+(has(self.nfs)?1:0)+(has(self.stream)?1:0)==1
                        message: must set exactly one of pvc, pvcSelector, nfs, stream
                copyMethod:
                  description: Read a CSI snapshot, a clone or the live volume.
                  enum:
                    - Snapshot
                    - Clone
                    - Direct
                  type: string
                  default: Snapshot
                volumeSnapshotClassName:
                  nullable: true
                  description: "Names a VolumeSnapshotClass. Default: the driver's only or default class."
                  type: string
                groupBy:
                  description: Capture a selector's claims at one instant.
                  enum:
                    - VolumeGroupSnapshot
                    - None
                  type: string
                  default: VolumeGroupSnapshot
                staging:
                  nullable: true
                  description: The temporary claim that Snapshot and Clone read.
                  type: object
                  properties:
                    timeout:
                      nullable: true
                      description: "For each of: the snapshot, binding its claim, and attaching that. Default: 10m. 0 waits for ever."
                      type: string
                    storageClassName:
                      nullable: true
                      description: "Names a StorageClass. Default: the source's, or else one of its driver's."
                      type: string
                    accessModes:
                      nullable: true
                      description: "Default: the source's."
                      type: array
                      items:
                        type: string
                        enum:
                          - ReadWriteOnce
                          - ReadOnlyMany
                          - ReadWriteMany
                          - ReadWriteOncePod
                retention:
                  nullable: true
                  description: Counted for each identity in each repository. Without it nothing is pruned.
                  type: object
                  properties:
                    keepLatest:
                      nullable: true
                      description: Keep this many of the newest.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    keepHourly:
                      nullable: true
                      description: Keep the newest of each UTC hour, for this many hours that have one.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    keepDaily:
                      nullable: true
                      description: The same, by day.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    keepWeekly:
                      nullable: true
                      description: The same, by ISO week.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    keepMonthly:
                      nullable: true
                      description: The same, by month.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    keepAnnual:
                      nullable: true
                      description: The same, by year.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                collapseGuard:
                  nullable: true
                  description: "Default: true. Keep the last backup before the volume shrank to under a tenth, and restore no empty one as the latest."
                  type: boolean
                defaultDeletionPolicy:
                  description: For this policy's Snapshots.
                  enum:
                    - Delete
                    - Retain
                    - Orphan
                  type: string
                  default: Delete
                deletion:
                  nullable: true
                  type: object
                  properties:
                    onPolicyDelete:
                      description: Whether deleting the policy may erase its kopia snapshots.
                      enum:
                        - Retain
                        - Delete
                      type: string
                      default: Retain
                adoption:
                  description: "Default: the repository's catalog.adoption."
                  enum:
                    - Adopt
                    - Ignore
                  type: string
                kopiaArgs:
                  nullable: true
                  description: Further flags for kopia, from a list of those that are safe.
                  type: object
                  properties:
                    policySet:
                      nullable: true
                      description: Flags of `kopia policy set`. extraArgs is its old name.
                      type: array
                      items:
                        type: string
                    snapshotCreate:
                      nullable: true
                      description: Flags of `kopia snapshot create`.
                      type: array
                      items:
                        type: string
                compression:
                  nullable: true
                  type: object
                  properties:
                    compressor:
                      nullable: true
                      description: kopia's name for it, such as zstd.
                      type: string
                    neverCompress:
                      nullable: true
                      description: Extensions of files to store uncompressed, such as *.mp4.
                      type: array
                      items:
                        type: string
                files:
                  nullable: true
                  type: object
                  properties:
                    ignoreRules:
                      description: A list replaces the default. [] ignores nothing.
                      type: array
                      default:
                        - /lost+found
                        - System Volume Information
                        - $RECYCLE.BIN
                        - "@eaDir"
                        - .snapshot
                      items:
                        type: string
                    ignoreCacheDirs:
                      nullable: true
                      description: Skip folders that hold a CACHEDIR.TAG.
                      type: boolean
                    ignoreIdenticalSnapshots:
                      nullable: true
                      description: If nothing changed, end Unchanged and keep no snapshot.
                      type: boolean
                errorHandling:
                  nullable: true
                  type: object
                  properties:
                    ignoreFileErrors:
                      nullable: true
                      description: Leave out a file that cannot be read, and still succeed.
                      type: boolean
                    ignoreDirErrors:
                      nullable: true
                      description: The same for a folder.
                      type: boolean
                    ignoreUnknownTypes:
                      nullable: true
                      description: "Default: true. With false, a socket, a device or a pipe fails the backup."
                      type: boolean
                    failFast:
                      nullable: true
                      description: Stop at the first error.
                      type: boolean
                upload:
                  nullable: true
                  type: object
                  properties:
                    maxParallelSnapshots:
                      nullable: true
                      description: "Stored for a kopia server. No effect on backups: each mover has one source."
                      type: integer
                      format: int64
                    maxParallelFileReads:
                      nullable: true
                      description: How many files kopia reads at once.
                      type: integer
                      format: int64
                    limitMb:
                      nullable: true
                      description: Fail a backup that reads more than this many MiB of new and changed files.
                      type: integer
                      format: int64
                    forceHashPercent:
                      nullable: true
                      description: The share of files to read although they look unchanged.
                      type: integer
                      minimum: 0
                      maximum: 100
                extraArgs:
                  nullable: true
                  description: Some more flags of `kopia policy set`, from a list of allowed ones.
                  type: array
                  items:
                    type: string
                verification:
                  nullable: true
                  description: Regular checks that the backups can be read.
                  type: object
                  properties:
                    quick:
                      nullable: true
                      description: Check that the data of each snapshot is there.
                      type: object
                      properties:
                        schedule:
                          nullable: true
                          description: Required.
                          type: object
                          required:
                            - cron
                          properties:
                            cron:
                              description: Five fields, or a macro such as @daily. A field that is just H gets a stable value of its own.
                              type: string
                            jitter:
                              nullable: true
                              description: "A stable delay of up to this duration, at most 24h. Default: the repository's scheduleDefaults."
                              type: string
                            timezone:
                              nullable: true
                              description: "An IANA zone name. Default: the repository's scheduleDefaults, else UTC."
                              type: string
                        parallel:
                          nullable: true
                          description: "Parallel workers. Default: 8."
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                        fileParallelism:
                          nullable: true
                          description: How many files are read at once.
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                        fileQueueLength:
                          nullable: true
                          description: "How many files may wait to be read. Default: 20000."
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                        maxErrors:
                          nullable: true
                          description: "Stop after this many errors. Default: 0, at the first."
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                    deep:
                      nullable: true
                      description: Restore the newest snapshot to a scratch volume.
                      type: object
                      required:
                        - schedule
                      properties:
                        schedule:
                          type: object
                          required:
                            - cron
                          properties:
                            cron:
                              description: Five fields, or a macro such as @daily. A field that is just H gets a stable value of its own.
                              type: string
                            jitter:
                              nullable: true
                              description: "A stable delay of up to this duration, at most 24h. Default: the repository's scheduleDefaults."
                              type: string
                            timezone:
                              nullable: true
                              description: "An IANA zone name. Default: the repository's scheduleDefaults, else UTC."
                              type: string
                        capacity:
                          nullable: true
                          description: "The scratch volume's size. Default: the repository's moverDefaults.scratch."
                          type: string
                        storageClassName:
                          nullable: true
                          description: "Names a StorageClass. Default: the repository's moverDefaults.scratch."
                          type: string
                        parallel:
                          nullable: true
                          description: Parallel workers of the restore.
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                        drill:
                          nullable: true
                          description: A pod of your own that tries the restored files. The run passes only if it does.
                          type: object
                          required:
                            - podSpec
                          properties:
                            podSpec:
                              description: A pod's spec. It passes if every container exits with 0.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            mountPath:
                              description: Where each container finds the restored files. With several sources, each is under its own path there.
                              type: string
                              default: /data
                            timeout:
                              nullable: true
                              description: "For the pod, without the restore. Default: 10m."
                              type: string
                    verifyFilesPercent:
                      nullable: true
                      description: The share of files that a quick run reads in full.
                      type: integer
                      minimum: 0
                      maximum: 255
                    successExpr:
                      nullable: true
                      description: CEL over tier, stats, snapshot and, in a deep run, restored. false fails the run.
                      type: string
                preflight:
                  nullable: true
                  description: Conditions to meet before a backup starts.
                  type: object
                  properties:
                    checks:
                      nullable: true
                      type: array
                      maxItems: 50
                      items:
                        type: object
                        required:
                          - name
                          - expr
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            minLength: 1
                          expr:
                            description: CEL over repository and maintenance.
                            type: string
                          message:
                            nullable: true
                            description: Shown while the check is false.
                            type: string
                    timeout:
                      nullable: true
                      description: "How long a backup waits for its checks. Default: 10m. 0 waits for ever."
                      type: string
                hooks:
                  nullable: true
                  description: Each list runs in order.
                  type: object
                  properties:
                    beforeSnapshot:
                      nullable: true
                      description: Run before the volume is captured.
                      type: array
                      items:
                        description: "Set exactly one of: workloadExec, runJob, httpRequest."
                        type: object
                        properties:
                          workloadExec:
                            type: object
                            required:
                              - podSelector
                            properties:
                              podSelector:
                                type: object
                                properties:
                                  matchLabels:
                                    nullable: true
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    nullable: true
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          nullable: true
                                          type: array
                                          items:
                                            type: string
                              container:
                                nullable: true
                                description: "Default: the first container."
                                type: string
                              command:
                                nullable: true
                                description: Run without a shell.
                                type: array
                                items:
                                  type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          runJob:
                            type: object
                            required:
                              - jobSpec
                            properties:
                              jobSpec:
                                description: A Job's spec.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          httpRequest:
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                              method:
                                nullable: true
                                description: "Default: POST."
                                type: string
                              body:
                                nullable: true
                                description: Sent as it is, with no Content-Type unless headers has one.
                                type: string
                              headers:
                                nullable: true
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                    - value
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                        x-kubernetes-validations:
                          - rule: (has(self.workloadExec)?1:0)+(has(self.runJob)?1:0)+(has(self.httpRequest)?1:0)==1
                            message: must set exactly one of workloadExec, runJob, httpRequest
                    afterCapture:
                      nullable: true
                      description: Run once the CSI snapshot is taken, or else when the backup ends, even if it failed.
                      type: array
                      items:
                        description: "Set exactly one of: workloadExec, runJob, httpRequest."
                        type: object
                        properties:
                          workloadExec:
                            type: object
                            required:
                              - podSelector
                            properties:
                              podSelector:
                                type: object
                                properties:
                                  matchLabels:
                                    nullable: true
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    nullable: true
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          nullable: true
                                          type: array
                                          items:
                                            type: string
                              container:
                                nullable: true
                                description: "Default: the first container."
                                type: string
                              command:
                                nullable: true
                                description: Run without a shell.
                                type: array
                                items:
                                  type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          runJob:
                            type: object
                            required:
                              - jobSpec
                            properties:
                              jobSpec:
                                description: A Job's spec.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          httpRequest:
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                              method:
                                nullable: true
                                description: "Default: POST."
                                type: string
                              body:
                                nullable: true
                                description: Sent as it is, with no Content-Type unless headers has one.
                                type: string
                              headers:
                                nullable: true
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                    - value
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                        x-kubernetes-validations:
                          - rule: (has(self.workloadExec)?1:0)+(has(self.runJob)?1:0)+(has(self.httpRequest)?1:0)==1
                            message: must set exactly one of workloadExec, runJob, httpRequest
                    afterSnapshot:
                      nullable: true
                      description: Run afterwards, even if the backup failed.
                      type: array
                      items:
                        description: "Set exactly one of: workloadExec, runJob, httpRequest."
                        type: object
                        properties:
                          workloadExec:
                            type: object
                            required:
                              - podSelector
                            properties:
                              podSelector:
                                type: object
                                properties:
                                  matchLabels:
                                    nullable: true
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    nullable: true
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          nullable: true
                                          type: array
                                          items:
                                            type: string
                              container:
                                nullable: true
                                description: "Default: the first container."
                                type: string
                              command:
                                nullable: true
                                description: Run without a shell.
                                type: array
                                items:
                                  type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          runJob:
                            type: object
                            required:
                              - jobSpec
                            properties:
                              jobSpec:
                                description: A Job's spec.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                          httpRequest:
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                              method:
                                nullable: true
                                description: "Default: POST."
                                type: string
                              body:
                                nullable: true
                                description: Sent as it is, with no Content-Type unless headers has one.
                                type: string
                              headers:
                                nullable: true
                                type: array
                                items:
                                  type: object
                                  required:
                                    - name
                                    - value
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                              timeout:
                                nullable: true
                                description: "Default: 5m."
                                type: string
                              continueOnFailure:
                                nullable: true
                                description: Go on if this hook fails.
                                type: boolean
                        x-kubernetes-validations:
                          - rule: (has(self.workloadExec)?1:0)+(has(self.runJob)?1:0)+(has(self.httpRequest)?1:0)==1
                            message: must set exactly one of workloadExec, runJob, httpRequest
                notify:
                  nullable: true
                  description: Who is told how its backups go.
                  type: array
                  maxItems: 8
                  items:
                    type: object
                    properties:
                      url:
                        nullable: true
                        description: Where to post. Whoever can read this object can read it.
                        type: string
                        maxLength: 2048
                      urlSecretRef:
                        nullable: true
                        description: A Secret that holds the URL.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Names a Secret.
                            type: string
                          key:
                            type: string
                            default: url
                          namespace:
                            nullable: true
                            description: "Names a Namespace. ClusterRepository only. Default: that of its password's Secret."
                            type: string
                      format:
                        description: What the receiver understands.
                        enum:
                          - json
                          - healthchecks
                          - ntfy
                          - slack
                          - discord
                        type: string
                        default: json
                      events:
                        nullable: true
                        description: "Default: all but Success. For the format healthchecks, all."
                        type: array
                        minItems: 1
                        items:
                          enum:
                            - Success
                            - Failure
                            - Recovery
                            - Overdue
                            - Lost
                            - Held
                          type: string
                      overdueAfter:
                        nullable: true
                        description: "A backup is overdue when the last success is this old. Default: when a slot of its schedule has brought none in time."
                        type: string
                    x-kubernetes-validations:
                      - rule: has(self.url) || has(self.urlSecretRef)
                        message: must set exactly one of url, urlSecretRef
                        fieldPath: .url
                      - rule: "!(has(self.url) && has(self.urlSecretRef))"
                        message: must set exactly one of url, urlSecretRef
                        fieldPath: .urlSecretRef
                mover:
                  nullable: true
                  description: Laid over the repository's moverDefaults.
                  type: object
                  properties:
                    securityContext:
                      nullable: true
                      description: Merged field by field over the hardened default.
                      type: object
                      properties:
                        runAsUser:
                          nullable: true
                          type: integer
                          format: int64
                        runAsGroup:
                          nullable: true
                          type: integer
                          format: int64
                        runAsNonRoot:
                          nullable: true
                          type: boolean
                        seccompProfile:
                          nullable: true
                          type: object
                          required:
                            - type
                          properties:
                            type:
                              type: string
                            localhostProfile:
                              nullable: true
                              type: string
                        appArmorProfile:
                          nullable: true
                          type: object
                          required:
                            - type
                          properties:
                            type:
                              type: string
                            localhostProfile:
                              nullable: true
                              type: string
                        seLinuxOptions:
                          nullable: true
                          type: object
                          properties:
                            level:
                              nullable: true
                              type: string
                            role:
                              nullable: true
                              type: string
                            type:
                              nullable: true
                              type: string
                            user:
                              nullable: true
                              type: string
                        windowsOptions:
                          nullable: true
                          type: object
                          properties:
                            gmsaCredentialSpec:
                              nullable: true
                              type: string
                            gmsaCredentialSpecName:
                              nullable: true
                              type: string
                            runAsUserName:
                              nullable: true
                              type: string
                            hostProcess:
                              nullable: true
                              type: boolean
                        allowPrivilegeEscalation:
                          nullable: true
                          type: boolean
                        privileged:
                          nullable: true
                          type: boolean
                        readOnlyRootFilesystem:
                          nullable: true
                          type: boolean
                        capabilities:
                          nullable: true
                          type: object
                          properties:
                            add:
                              nullable: true
                              type: array
                              items:
                                type: string
                            drop:
                              nullable: true
                              type: array
                              items:
                                type: string
                        procMount:
                          nullable: true
                          type: string
                    podSecurityContext:
                      nullable: true
                      description: Merged field by field over the hardened default.
                      type: object
                      properties:
                        runAsUser:
                          nullable: true
                          type: integer
                          format: int64
                        runAsGroup:
                          nullable: true
                          type: integer
                          format: int64
                        runAsNonRoot:
                          nullable: true
                          type: boolean
                        seccompProfile:
                          nullable: true
                          type: object
                          required:
                            - type
                          properties:
                            type:
                              type: string
                            localhostProfile:
                              nullable: true
                              type: string
                        appArmorProfile:
                          nullable: true
                          type: object
                          required:
                            - type
                          properties:
                            type:
                              type: string
                            localhostProfile:
                              nullable: true
                              type: string
                        seLinuxOptions:
                          nullable: true
                          type: object
                          properties:
                            level:
                              nullable: true
                              type: string
                            role:
                              nullable: true
                              type: string
                            type:
                              nullable: true
                              type: string
                            user:
                              nullable: true
                              type: string
                        windowsOptions:
                          nullable: true
                          type: object
                          properties:
                            gmsaCredentialSpec:
                              nullable: true
                              type: string
                            gmsaCredentialSpecName:
                              nullable: true
                              type: string
                            runAsUserName:
                              nullable: true
                              type: string
                            hostProcess:
                              nullable: true
                              type: boolean
                        fsGroup:
                          nullable: true
                          type: integer
                          format: int64
                        supplementalGroups:
                          nullable: true
                          type: array
                          items:
                            type: integer
                            format: int64
                        fsGroupChangePolicy:
                          nullable: true
                          type: string
                        seLinuxChangePolicy:
                          nullable: true
                          type: string
                        supplementalGroupsPolicy:
                          nullable: true
                          type: string
                        sysctls:
                          nullable: true
                          type: array
                          items:
                            type: object
                            required:
                              - name
                              - value
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                    resources:
                      nullable: true
                      description: The container's requests and limits.
                      type: object
                      properties:
                        requests:
                          nullable: true
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          nullable: true
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        claims:
                          nullable: true
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                              request:
                                nullable: true
                                type: string
                    cache:
                      nullable: true
                      description: kopia's local cache.
                      type: object
                      properties:
                        mode:
                          description: "Persistent keeps the cache claim between runs, but not for verification or replication. Default: Ephemeral."
                          enum:
                            - Ephemeral
                            - Persistent
                          type: string
                        capacity:
                          nullable: true
                          description: "The size of the cache volume. Default: an emptyDir."
                          type: string
                        storageClassName:
                          nullable: true
                          description: "Names a StorageClass. Used only with a capacity. Default: the cluster's."
                          type: string
                        contentCacheSizeMb:
                          nullable: true
                          description: kopia's content cache, in MiB.
                          type: integer
                          format: int64
                        metadataCacheSizeMb:
                          nullable: true
                          description: kopia's metadata cache, in MiB.
                          type: integer
                          format: int64
                        contentCacheSize:
                          nullable: true
                          description: "In place of contentCacheSizeMb. Default: 60% of the capacity. Set exactly one of: percent, size."
                          type: object
                          properties:
                            percent:
                              description: A share of the capacity, 1 to 100.
                              type: integer
                              minimum: 0
                              maximum: 4294967295
                            size:
                              type: string
                          x-kubernetes-validations:
                            - rule: (has(self.percent)?1:0)+(has(self.size)?1:0)==1
                              message: must set exactly one of percent, size
                        metadataCacheSize:
                          nullable: true
                          description: "In place of metadataCacheSizeMb. Default: 15% of the capacity. Set exactly one of: percent, size."
                          type: object
                          properties:
                            percent:
                              description: A share of the capacity, 1 to 100.
                              type: integer
                              minimum: 0
                              maximum: 4294967295
                            size:
                              type: string
                          x-kubernetes-validations:
                            - rule: (has(self.percent)?1:0)+(has(self.size)?1:0)==1
                              message: must set exactly one of percent, size
                    ttlSecondsAfterFinished:
                      nullable: true
                      description: "How long a finished Job stays, for its log. Default: 3600."
                      type: integer
                      format: int64
                    privilegedMode:
                      nullable: true
                      description: Gives a root mover the capabilities to read and own every file. The namespace must opt in.
                      type: boolean
                    inheritSecurityContextFrom:
                      nullable: true
                      description: "Set exactly one of: workloadSelector, pvcConsumer, snapshot."
                      type: object
                      properties:
                        workloadSelector:
                          description: From a pod chosen by label.
                          type: object
                          required:
                            - podSelector
                          properties:
                            podSelector:
                              type: object
                              properties:
                                matchLabels:
                                  nullable: true
                                  type: object
                                  additionalProperties:
                                    type: string
                                matchExpressions:
                                  nullable: true
                                  type: array
                                  items:
                                    type: object
                                    required:
                                      - key
                                      - operator
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        nullable: true
                                        type: array
                                        items:
                                          type: string
                            container:
                              nullable: true
                              description: "Default: the first container."
                              type: string
                        pvcConsumer:
                          description: From the pod that mounts the source. Backups only.
                          type: object
                          properties:
                            container:
                              nullable: true
                              description: "Default: the first container."
                              type: string
                        snapshot:
                          description: From what the backup recorded. Restores only.
                          type: object
                      x-kubernetes-validations:
                        - rule: (has(self.workloadSelector)?1:0)+(has(self.pvcConsumer)?1:0)+(has(self.snapshot)?1:0)==1
                          message: must set exactly one of workloadSelector, pvcConsumer, snapshot
                credentialProjection:
                  nullable: true
                  description: For a repository whose Secrets are in another namespace.
                  type: object
                  properties:
                    enabled:
                      description: Copy the repository's Secrets into the mover's namespace for each run.
                      type: boolean
                      default: false
                suspend:
                  nullable: true
                  description: Stop scheduled backups, retention, adoption and verification.
                  type: boolean
              x-kubernetes-validations:
                - rule: has(self.repository) || has(self.repositories)
                  message: must set exactly one of repository, repositories
                  fieldPath: .repository
                - rule: "!(has(self.repository) && has(self.repositories))"
                  message: must set exactly one of repository, repositories
                  fieldPath: .repositories
            status:
              nullable: true
              default:
                observedGeneration: -1
              type: object
              properties:
                observedGeneration:
                  nullable: true
                  description: The metadata.generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  nullable: true
                  description: Exactly one of Ready, Reconciling and Stalled is True.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                      observedGeneration:
                        nullable: true
                        type: integer
                        format: int64
                pass:
                  nullable: true
                  description: What the controller must remember from one pass to the next. Not for users.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                holds:
                  nullable: true
                  description: Backups that retention leaves alone, or that are lost, and why.
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - history
                      - count
                      - sizeBytes
                      - message
                    properties:
                      reason:
                        type: string
                        description: "One of: BackupsLost, BackupCollapsed, SecondWriter, ClockSkew, PruningHeld, AdoptedHistoryHeld, HistoryDormant."
                      history:
                        description: The identity, and the repository that it is in.
                        type: string
                      count:
                        description: How many backups it concerns.
                        type: integer
                        format: int64
                      sizeBytes:
                        description: Their sizes added up, before deduplication.
                        type: integer
                        format: int64
                      message:
                        description: What was found, and the command that goes on.
                        type: string
                resolved:
                  nullable: true
                  description: The identity that the next backup gets.
                  type: object
                  properties:
                    identity:
                      nullable: true
                      type: object
                      required:
                        - username
                        - hostname
                      properties:
                        username:
                          type: string
                        hostname:
                          type: string
                        sourcePath:
                          nullable: true
                          description: The path under which kopia files the volume.
                          type: string
                    sources:
                      nullable: true
                      type: array
                      items:
                        type: object
                        properties:
                          pvc:
                            nullable: true
                            description: namespace/name
                            type: string
                          sourcePath:
                            nullable: true
                            description: The path under which kopia files the volume.
                            type: string
                    repositories:
                      nullable: true
                      type: array
                      items:
                        type: object
                        required:
                          - repository
                        properties:
                          repository:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: Names a Repository.
                                type: string
                              kind:
                                enum:
                                  - Repository
                                  - ClusterRepository
                                type: string
                                default: Repository
                              namespace:
                                nullable: true
                                description: "Names a Namespace. Default: the referring object's own. Leave it out for a ClusterRepository."
                                type: string
                          identity:
                            nullable: true
                            type: object
                            required:
                              - username
                              - hostname
                            properties:
                              username:
                                type: string
                              hostname:
                                type: string
                              sourcePath:
                                nullable: true
                                description: The path under which kopia files the volume.
                                type: string
                repositorySummary:
                  nullable: true
                  description: The names of its repositories.
                  type: string
                lastSuccessfulSnapshot:
                  nullable: true
                  description: When it last succeeded.
                  type: string
                lastResult:
                  nullable: true
                  description: "How its last run ended: Succeeded, Unchanged, Failed or Lost. Of several volumes, the worst."
                  type: string
                lastSize:
                  nullable: true
                  description: The size of each volume's newest backup together, for people.
                  type: string
                lastVerified:
                  nullable: true
                  description: When it was last verified. With several repositories, the oldest of those times.
                  type: string
                lastProven:
                  nullable: true
                  description: When a drill last passed. With several repositories, the oldest of those times.
                  type: string
                lastRestoreSeconds:
                  nullable: true
                  description: How long the restore of the last deep verification that passed took.
                  type: integer
                  format: int64
                verification:
                  nullable: true
                  type: array
                  items:
                    type: object
                    required:
                      - repository
                    properties:
                      repository:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Names a Repository.
                            type: string
                          kind:
                            enum:
                              - Repository
                              - ClusterRepository
                            type: string
                            default: Repository
                          namespace:
                            nullable: true
                            description: "Names a Namespace. Default: the referring object's own. Leave it out for a ClusterRepository."
                            type: string
                      lastVerified:
                        nullable: true
                        type: string
                cache:
                  nullable: true
                  type: object
                  properties:
                    resetRequestHonored:
                      nullable: true
                      description: The last cache-reset-requested-at that was carried out.
                      type: string
                verificationStamps:
                  nullable: true
                  description: When each repository and volume was last verified.
                  type: object
                  additionalProperties:
                    type: string
                retention:
                  nullable: true
                  type: object
                  properties:
                    activeSnapshotCount:
                      nullable: true
                      description: How many Snapshots retention keeps.
                      type: integer
                      format: int64
                    lastPruneDeleted:
                      nullable: true
                      description: How many the last prune deleted.
                      type: integer
                      format: int64
                    lastPruneAt:
                      nullable: true
                      description: When it last pruned.
                      type: string
                adoption:
                  nullable: true
                  type: object
                  properties:
                    lastAdoptionAt:
                      nullable: true
                      description: When it last adopted a Snapshot.
                      type: string
                    scanRequestedAt:
                      nullable: true
                      description: The catalog scan that it waits for.
                      type: string
                    scanRequestedIdentity:
                      nullable: true
                      description: The identity that it asked that scan for.
                      type: string
                    lastAdoptedCount:
                      nullable: true
                      description: How many it adopted then.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    totalAdopted:
                      nullable: true
                      description: How many it has adopted in all.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    skippedByRetention:
                      nullable: true
                      description: Not adopted, as retention would prune them at once.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    lastScanMatched:
                      nullable: true
                      description: Discovered Snapshots of its identity.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    lastScanUnmatched:
                      nullable: true
                      description: Discovered Snapshots of other identities.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
