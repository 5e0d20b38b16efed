# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: snapshots.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: Snapshot
    plural: snapshots
    singular: snapshot
    shortNames:
      - kopiasnap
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
        - name: Origin
          type: string
          jsonPath: .status.origin
        - name: Snapshot
          type: string
          jsonPath: .status.snapshot.kopiaSnapshotID
        - name: Source
          type: string
          jsonPath: .spec.source.target.pvc.name
        - name: Policy
          type: string
          jsonPath: .spec.policyRef.name
        - name: Size
          type: integer
          jsonPath: .status.stats.sizeBytes
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .status.phase
        - jsonPath: .spec.policyRef.name
      schema:
        openAPIV3Schema:
          description: A request for one backup, which then stands for the result in the repository.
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
                policyRef:
                  nullable: true
                  description: The policy to run. It must be in the Snapshot's namespace.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      description: Names a SnapshotPolicy.
                      type: string
                    namespace:
                      nullable: true
                      description: "Names a Namespace. Default: the referring object's own."
                      type: string
                repository:
                  nullable: true
                  description: Needed if the policy has several.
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
                source:
                  nullable: true
                  description: Which of the policy's volumes. Needed if it has a pvcSelector.
                  type: object
                  required:
                    - sourceIndex
                    - target
                  properties:
                    sourceIndex:
                      description: The position in the policy's sources.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    target:
                      description: "Set exactly one of: pvc."
                      type: object
                      properties:
                        pvc:
                          type: object
                          required:
                            - namespace
                            - name
                          properties:
                            namespace:
                              type: string
                            name:
                              description: Names a PersistentVolumeClaim.
                              type: string
                      x-kubernetes-validations:
                        - rule: (has(self.pvc)?1:0)==1
                          message: must set exactly one of pvc
                    group:
                      nullable: true
                      type: object
                      required:
                        - namespace
                        - volumeGroupSnapshotName
                      properties:
                        namespace:
                          type: string
                        volumeGroupSnapshotName:
                          type: string
                tags:
                  nullable: true
                  description: Up to 10, stored with the kopia snapshot.
                  type: object
                  additionalProperties:
                    type: string
                description:
                  nullable: true
                  description: Stored with the kopia snapshot.
                  type: string
                  maxLength: 1024
                pin:
                  nullable: true
                  description: Keep it whatever the retention says.
                  type: boolean
                deletionPolicy:
                  description: "What deleting this object does to the kopia snapshot. Default: the policy's."
                  enum:
                    - Delete
                    - Retain
                    - Orphan
                  type: string
                onScheduleDelete:
                  description: "Whether deleting its schedule may erase the kopia snapshot. Default: Retain."
                  enum:
                    - Retain
                    - Delete
                  type: string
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
                mover:
                  nullable: true
                  description: Laid over the policy's mover.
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
                  description: "One of: Pending, Running, Succeeded, Failed, Deleting, Discovered, Unchanged."
                origin:
                  nullable: true
                  type: string
                  description: "One of: scheduled, manual, discovered, adopted, replicated."
                snapshot:
                  nullable: true
                  description: The kopia snapshot that this object owns.
                  type: object
                  required:
                    - kopiaSnapshotID
                    - identity
                  properties:
                    kopiaSnapshotID:
                      type: string
                    identity:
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
                    description:
                      nullable: true
                      description: Stored with the kopia snapshot.
                      type: string
                    writer:
                      nullable: true
                      description: The installation that made it.
                      type: string
                    pins:
                      nullable: true
                      description: Its kopia pins, whoever set them. Any pin holds against retention.
                      type: array
                      items:
                        type: string
                timing:
                  nullable: true
                  type: object
                  properties:
                    startTime:
                      nullable: true
                      description: When the backup began.
                      type: string
                    endTime:
                      nullable: true
                      description: When it ended.
                      type: string
                    orderTime:
                      nullable: true
                      description: Its place in the history, if an earlier backup bears a later time.
                      type: string
                    durationSeconds:
                      nullable: true
                      type: integer
                      format: int64
                stats:
                  nullable: true
                  type: object
                  properties:
                    sizeBytes:
                      nullable: true
                      description: The size of the files, before deduplication.
                      type: integer
                      format: int64
                    bytesNew:
                      nullable: true
                      description: What this run uploaded, if known.
                      type: integer
                      format: int64
                    filesNew:
                      nullable: true
                      description: Every file in the snapshot, despite the name.
                      type: integer
                      format: int64
                    filesModified:
                      nullable: true
                      description: Changed since the last snapshot, if known.
                      type: integer
                      format: int64
                    filesUnchanged:
                      nullable: true
                      description: The same as in the last snapshot, if known.
                      type: integer
                      format: int64
                    filesFailed:
                      nullable: true
                      description: Entries that could not be read, and were left out.
                      type: integer
                      format: int64
                    filesExcluded:
                      nullable: true
                      description: Files that the policy's rules left out.
                      type: integer
                      format: int64
                    dirsExcluded:
                      nullable: true
                      description: Folders that the policy's rules left out, with all that is in them.
                      type: integer
                      format: int64
                job:
                  nullable: true
                  type: object
                  properties:
                    name:
                      nullable: true
                      type: string
                    namespace:
                      nullable: true
                      type: string
                    attempts:
                      nullable: true
                      type: integer
                      format: int32
                resolved:
                  nullable: true
                  description: Fixed at launch, so that deletion works without the policy.
                  type: object
                  properties:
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
                    credentialProjection:
                      nullable: true
                      type: object
                      properties:
                        enabled:
                          description: Copy the repository's Secrets into the mover's namespace for each run.
                          type: boolean
                          default: false
                    cache:
                      nullable: true
                      type: object
                      properties:
                        capacity:
                          nullable: true
                          type: string
                        contentCacheSizeMb:
                          nullable: true
                          type: integer
                          format: int64
                        metadataCacheSizeMb:
                          nullable: true
                          type: integer
                          format: int64
                        claim:
                          nullable: true
                          description: The persistent cache that the run mounted.
                          type: object
                          properties:
                            name:
                              nullable: true
                              type: string
                            namespace:
                              nullable: true
                              type: string
                staged:
                  nullable: true
                  type: object
                  properties:
                    copyMethod:
                      nullable: true
                      type: string
                    volumeSnapshotName:
                      nullable: true
                      type: string
                    volumeGroupSnapshotName:
                      nullable: true
                      type: string
                    pvcName:
                      nullable: true
                      type: string
                    storageClassName:
                      nullable: true
                      type: string
                    stagingTimeoutSeconds:
                      nullable: true
                      type: integer
                      format: int64
                    ready:
                      nullable: true
                      type: boolean
                recorded:
                  nullable: true
                  description: Who the mover ran as, and what it read.
                  type: object
                  required:
                    - schema
                    - src
                  properties:
                    schema:
                      type: integer
                      format: int64
                    src:
                      type: string
                      description: "One of: inherited, explicit, defaults, unknown."
                    uid:
                      nullable: true
                      type: integer
                      format: int64
                    gid:
                      nullable: true
                      type: integer
                      format: int64
                    fsGroup:
                      nullable: true
                      type: integer
                      format: int64
                    volumeMode:
                      nullable: true
                      description: "Set for the backup of a raw block device. One of: Block."
                      type: string
                copiedFrom:
                  nullable: true
                  type: object
                  required:
                    - repository
                    - sourceManifestId
                    - startTime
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
                    sourceManifestId:
                      type: string
                    startTime:
                      type: string
                hooks:
                  nullable: true
                  type: object
                  properties:
                    preCompletedAt:
                      nullable: true
                      description: When the beforeSnapshot hooks ended.
                      type: string
                    captureCompletedAt:
                      nullable: true
                      description: When the afterCapture hooks ended.
                      type: string
                    postCompletedAt:
                      nullable: true
                      description: When the afterSnapshot hooks ended.
                      type: string
                pinned:
                  nullable: true
                  description: Whether the kopia snapshot carries the pin.
                  type: boolean
                preflightSince:
                  nullable: true
                  description: The preflight timeout counts from here.
                  type: string
                cleanup:
                  nullable: true
                  type: object
                  properties:
                    credsReapedAt:
                      nullable: true
                      description: When the projected Secrets were removed. Only the Rust operator sets it.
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
                logTail:
                  nullable: true
                  description: The end of the mover's log.
                  type: string
