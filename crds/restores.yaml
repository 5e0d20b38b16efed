# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: restores.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: Restore
    plural: restores
    singular: restore
    shortNames:
      - kopiarestore
    categories:
      - kopiur
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Source
          type: string
          jsonPath: .status.sourceKind
        - name: Policy
          type: string
          jsonPath: .spec.source.fromPolicy.name
        - name: Result
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Writes the files of a kopia snapshot to a claim.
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
              required:
                - source
                - target
              properties:
                source:
                  description: "Which snapshot to restore. Set exactly one of: snapshotRef, fromPolicy, identity."
                  type: object
                  properties:
                    snapshotRef:
                      description: The kopia snapshot of a Snapshot object.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a Snapshot.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
                    fromPolicy:
                      description: From the repository, under a policy's identity. It needs no Snapshot object.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a SnapshotPolicy.
                          type: string
                        namespace:
                          nullable: true
                          description: Names a Namespace.
                          type: string
                        offset:
                          description: 0 is the newest, 1 the one before it.
                          type: integer
                          default: 0
                          format: int64
                        asOf:
                          nullable: true
                          description: Consider only snapshots that ended by this RFC 3339 time.
                          type: string
                        sourcePath:
                          nullable: true
                          description: "Default: the path that the policy gives the target claim."
                          type: string
                          maxLength: 4096
                    identity:
                      description: From the repository, under any kopia identity. It needs spec.repository.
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
                          description: "Default: any path."
                          type: string
                        snapshotID:
                          nullable: true
                          description: Exactly this kopia snapshot.
                          type: string
                        offset:
                          nullable: true
                          description: 0 is the newest, 1 the one before it.
                          type: integer
                          format: int64
                        asOf:
                          nullable: true
                          description: Consider only snapshots that ended by this RFC 3339 time.
                          type: string
                  x-kubernetes-validations:
                    - rule: (has(self.snapshotRef)?1:0)+(has(self.fromPolicy)?1:0)+(has(self.identity)?1:0)==1
                      message: must set exactly one of snapshotRef, fromPolicy, identity
                target:
                  description: "Where its files go. Set exactly one of: pvc, pvcRef, populator, streamExec."
                  type: object
                  properties:
                    pvc:
                      description: A claim to create. It outlives the Restore. One that exists and holds data is not overwritten unasked.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                        capacity:
                          nullable: true
                          description: Required.
                          type: string
                        storageClassName:
                          nullable: true
                          description: "Names a StorageClass. Default: the cluster's."
                          type: string
                        accessModes:
                          nullable: true
                          description: "Default: ReadWriteOnce."
                          type: array
                          items:
                            type: string
                            enum:
                              - ReadWriteOnce
                              - ReadOnlyMany
                              - ReadWriteMany
                              - ReadWriteOncePod
                        volumeMode:
                          description: "Default: the backup's, or Filesystem with a selection."
                          enum:
                            - Filesystem
                            - Block
                          type: string
                    pvcRef:
                      description: A claim that exists, in the Restore's namespace.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a PersistentVolumeClaim.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
                    populator:
                      description: Every claim whose dataSourceRef names this Restore.
                      type: object
                    streamExec:
                      description: A command in one of your pods, which reads one file on stdin.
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
                  x-kubernetes-validations:
                    - rule: (has(self.pvc)?1:0)+(has(self.pvcRef)?1:0)+(has(self.populator)?1:0)+(has(self.streamExec)?1:0)==1
                      message: must set exactly one of pvc, pvcRef, populator, streamExec
                repository:
                  nullable: true
                  description: "Default: the source's."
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
                selection:
                  nullable: true
                  description: Restore only these relative paths.
                  type: object
                  required:
                    - paths
                  properties:
                    paths:
                      type: array
                      minItems: 1
                      maxItems: 64
                      items:
                        type: string
                options:
                  nullable: true
                  description: How the files are written.
                  type: object
                  properties:
                    enableFileDeletion:
                      nullable: true
                      description: Remove whatever the snapshot does not hold.
                      type: boolean
                    ignorePermissionErrors:
                      nullable: true
                      description: "Go on if an owner or a mode cannot be set. Default: true."
                      type: boolean
                    writeFilesAtomically:
                      nullable: true
                      description: Write each file under another name, then rename it. Such a file has no holes.
                      type: boolean
                    writeSparseFiles:
                      nullable: true
                      description: "Leave holes for runs of zeros. Default: true."
                      type: boolean
                    ignoreErrors:
                      nullable: true
                      description: Go on after any error.
                      type: boolean
                    overwriteFiles:
                      nullable: true
                      description: "With false, one that exists fails the restore. Default: true."
                      type: boolean
                    overwriteDirectories:
                      nullable: true
                      description: "With false, one that exists fails the restore. Default: true."
                      type: boolean
                    overwriteSymlinks:
                      nullable: true
                      description: "With false, one that exists fails the restore. Default: true."
                      type: boolean
                    skipExisting:
                      nullable: true
                      description: Leave alone a file that exists already.
                      type: boolean
                    skipOwners:
                      nullable: true
                      description: Do not set owners.
                      type: boolean
                    skipPermissions:
                      nullable: true
                      description: Do not set modes. New files get 0600, and new folders 0700.
                      type: boolean
                    skipTimes:
                      nullable: true
                      description: Do not set modification times.
                      type: boolean
                    parallel:
                      nullable: true
                      description: "Default: 8."
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                rollback:
                  nullable: true
                  description: Stop the app, take a pinned safety backup, make target.pvcRef exactly the snapshot, and start the app again.
                  type: object
                  properties:
                    safetyPolicy:
                      nullable: true
                      description: "Names a SnapshotPolicy. The policy that takes the safety backup. Default: the source's, or the only one that backs up the claim."
                      type: string
                hooks:
                  nullable: true
                  description: Each list runs in order. Only with target.pvc or target.pvcRef, and not with rollback.
                  type: object
                  properties:
                    beforeRestore:
                      nullable: true
                      description: Run once the snapshot is chosen, before anything is written.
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
                    afterRestore:
                      nullable: true
                      description: Run afterwards, even if the restore failed or was deleted.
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
                policy:
                  nullable: true
                  type: object
                  properties:
                    onMissingSnapshot:
                      description: "Continue provides an empty volume. Default: Continue for fromPolicy, else Fail."
                      enum:
                        - Fail
                        - Continue
                      type: string
                    waitTimeout:
                      nullable: true
                      description: How long to wait for a snapshot to appear.
                      type: string
                mover:
                  nullable: true
                  description: Laid over the repository's moverDefaults and the user that the backup recorded.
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
                failurePolicy:
                  nullable: true
                  description: Retries and deadlines of the Job.
                  type: object
                  properties:
                    backoffLimit:
                      nullable: true
                      description: "How often a failed pod is tried again. Default: 2."
                      type: integer
                      format: int32
                    activeDeadlineSeconds:
                      nullable: true
                      description: "The limit for the whole run. Default: 48 hours."
                      type: integer
                      format: int64
                    podStartupDeadlineSeconds:
                      nullable: true
                      description: "The limit for a pod that cannot start. Default: 300."
                      type: integer
                      format: int64
                credentialProjection:
                  nullable: true
                  description: "For a repository whose Secrets are in another namespace. Default: the policy's."
                  type: object
                  properties:
                    enabled:
                      description: Copy the repository's Secrets into the mover's namespace for each run.
                      type: boolean
                      default: false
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
                phase:
                  nullable: true
                  type: string
                  description: "One of: Pending, Resolving, Restoring, Completed, Failed."
                sourceKind:
                  nullable: true
                  description: SnapshotRef, FromPolicy or Identity.
                  type: string
                resolved:
                  nullable: true
                  description: The choice of snapshot, made once and before anything is written.
                  type: object
                  properties:
                    resolution:
                      nullable: true
                      type: string
                      description: "One of: Snapshot, NoSnapshot."
                    kopiaSnapshotID:
                      nullable: true
                      description: The chosen kopia snapshot.
                      type: string
                    pinnedAt:
                      nullable: true
                      description: When it was chosen.
                      type: string
                    snapshotRef:
                      nullable: true
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a Snapshot.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
                    repository:
                      nullable: true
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
                target:
                  nullable: true
                  type: object
                  properties:
                    pvcRef:
                      nullable: true
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a PersistentVolumeClaim.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
                    pvcPrime:
                      nullable: true
                      description: The temporary claim that a populator fills.
                      type: string
                execution:
                  nullable: true
                  type: object
                  properties:
                    namespace:
                      nullable: true
                      description: Where its Jobs ran, if not here. Only the Rust operator sets it.
                      type: string
                timing:
                  nullable: true
                  type: object
                  properties:
                    startTime:
                      nullable: true
                      type: string
                    endTime:
                      nullable: true
                      type: string
                hooks:
                  nullable: true
                  type: object
                  properties:
                    preCompletedAt:
                      nullable: true
                      description: When the beforeRestore hooks ended.
                      type: string
                    postCompletedAt:
                      nullable: true
                      description: When the afterRestore hooks ended.
                      type: string
                progress:
                  nullable: true
                  type: object
                  properties:
                    bytesRestored:
                      nullable: true
                      type: integer
                      format: int64
                    filesRestored:
                      nullable: true
                      type: integer
                      format: int64
                waitStartedAt:
                  nullable: true
                  description: waitTimeout counts from here.
                  type: string
                waitPausedAt:
                  nullable: true
                  description: Since when the wait is paused for a suspended repository.
                  type: string
                logTail:
                  nullable: true
                  description: The end of the mover's log.
                  type: string
                failure:
                  nullable: true
                  description: Why it failed.
                  type: object
                  required:
                    - kopiaErrorClass
                    - message
                    - retryRecommended
                  properties:
                    kopiaErrorClass:
                      description: Such as AuthFailure, RepositoryUnavailable or PermissionDenied.
                      type: string
                    message:
                      type: string
                    retryRecommended:
                      type: boolean
                    exitCode:
                      nullable: true
                      description: kopia's exit code.
                      type: integer
                      format: int32
                    op:
                      nullable: true
                      description: The step that failed.
                      type: string
                    stderrTail:
                      nullable: true
                      description: The end of kopia's messages.
                      type: string
                rollback:
                  nullable: true
                  description: How far a rollback has come.
                  type: object
                  properties:
                    stage:
                      nullable: true
                      type: string
                      description: "One of: Preparing, Stopping, Saving, Writing, PuttingBack, Starting, Done."
                    fencedClaim:
                      nullable: true
                      description: While this is set, no pod that mounts the claim can be created.
                      type: string
                    safetySnapshot:
                      nullable: true
                      description: The Snapshot of the volume as it was before.
                      type: string
                    safetySnapshotID:
                      nullable: true
                      description: Its kopia snapshot.
                      type: string
                    putBackRestore:
                      nullable: true
                      description: The Restore that puts the safety backup back, after a failure.
                      type: string
                claims:
                  nullable: true
                  description: A populator's record of each claim, by name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      phase:
                        nullable: true
                        type: string
                        description: "One of: Pending, Populating, Rebinding, Populated, AlreadyBound, Failed."
                      uid:
                        nullable: true
                        description: The claim's. A claim with a new UID starts over.
                        type: string
                      reason:
                        nullable: true
                        description: One word for its state.
                        type: string
                      message:
                        nullable: true
                        description: The same, for people.
                        type: string
                      sourcePath:
                        nullable: true
                        description: The kopia path that it is filled from.
                        type: string
                      pvcPrime:
                        nullable: true
                        description: The temporary claim that a populator fills.
                        type: string
                      job:
                        nullable: true
                        description: The mover's Job.
                        type: string
                      waitStartedAt:
                        nullable: true
                        description: waitTimeout counts from here.
                        type: string
                      observedAt:
                        nullable: true
                        description: When this record was written. Only the Rust operator sets it.
                        type: string
                      logTail:
                        nullable: true
                        description: The end of the mover's log.
                        type: string
                      resolved:
                        nullable: true
                        type: object
                        properties:
                          resolution:
                            nullable: true
                            type: string
                            description: "One of: Snapshot, NoSnapshot."
                          kopiaSnapshotID:
                            nullable: true
                            description: The chosen kopia snapshot.
                            type: string
                          pinnedAt:
                            nullable: true
                            description: When it was chosen.
                            type: string
                          snapshotRef:
                            nullable: true
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                description: Names a Snapshot.
                                type: string
                              namespace:
                                nullable: true
                                description: "Names a Namespace. Default: the referring object's own."
                                type: string
                          repository:
                            nullable: true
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
                      failure:
                        nullable: true
                        description: Why it failed.
                        type: object
                        required:
                          - kopiaErrorClass
                          - message
                          - retryRecommended
                        properties:
                          kopiaErrorClass:
                            description: Such as AuthFailure, RepositoryUnavailable or PermissionDenied.
                            type: string
                          message:
                            type: string
                          retryRecommended:
                            type: boolean
                          exitCode:
                            nullable: true
                            description: kopia's exit code.
                            type: integer
                            format: int32
                          op:
                            nullable: true
                            description: The step that failed.
                            type: string
                          stderrTail:
                            nullable: true
                            description: The end of kopia's messages.
                            type: string
