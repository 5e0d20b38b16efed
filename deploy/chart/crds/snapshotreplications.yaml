# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: snapshotreplications.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: SnapshotReplication
    plural: snapshotreplications
    singular: snapshotreplication
    shortNames:
      - kopiasrepl
    categories:
      - kopiur
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Source
          type: string
          jsonPath: .spec.sourceRef.name
        - name: Destination
          type: string
          jsonPath: .spec.destinationRef.name
        - name: Schedule
          type: string
          jsonPath: .spec.schedule.cron
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Last
          type: date
          jsonPath: .status.lastReplicated
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Copies chosen snapshots from one repository into another, on a cron.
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
                - sourceRef
                - schedule
                - destinationRef
              properties:
                sourceRef:
                  description: The repository to copy from.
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
                schedule:
                  description: When to copy.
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
                suspend:
                  nullable: true
                  description: Start no runs.
                  type: boolean
                destinationRef:
                  description: The repository to copy to. It must be on other storage.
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
                  description: "Which snapshots to copy. Default: all."
                  type: object
                  properties:
                    identities:
                      nullable: true
                      type: object
                      properties:
                        include:
                          nullable: true
                          description: "Patterns with * and ?. Default: everything."
                          type: array
                          items:
                            type: object
                            properties:
                              username:
                                nullable: true
                                description: A pattern for the whole username.
                                type: string
                              hostname:
                                nullable: true
                                description: A pattern for the whole hostname.
                                type: string
                              sourcePath:
                                nullable: true
                                description: A pattern for the whole path. * also matches slashes.
                                type: string
                        exclude:
                          nullable: true
                          description: Wins over include.
                          type: array
                          items:
                            type: object
                            properties:
                              username:
                                nullable: true
                                description: A pattern for the whole username.
                                type: string
                              hostname:
                                nullable: true
                                description: A pattern for the whole hostname.
                                type: string
                              sourcePath:
                                nullable: true
                                description: A pattern for the whole path. * also matches slashes.
                                type: string
                    latestOnly:
                      nullable: true
                      description: Only the newest snapshot of each identity.
                      type: boolean
                migrate:
                  nullable: true
                  description: How they are copied.
                  type: object
                  properties:
                    parallel:
                      nullable: true
                      description: "Default: 1."
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    policies:
                      description: Whether kopia's own policies are copied.
                      enum:
                        - none
                        - copy
                        - copyOverwrite
                      type: string
                      default: none
                    throttle:
                      nullable: true
                      description: Overrides each repository's throttle, field by field.
                      type: object
                      properties:
                        source:
                          nullable: true
                          description: For the repository that is read.
                          type: object
                          properties:
                            uploadBytesPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            downloadBytesPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            readOpsPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            writeOpsPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                        destination:
                          nullable: true
                          description: For the repository that is written.
                          type: object
                          properties:
                            uploadBytesPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            downloadBytesPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            readOpsPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                            writeOpsPerSecond:
                              nullable: true
                              description: "Default: no limit."
                              type: integer
                              format: int64
                pruning:
                  nullable: true
                  description: "Which of its own copies this object deletes. Default: none. Set exactly one of: none, mirrorSource, retention."
                  type: object
                  properties:
                    none:
                      type: object
                    mirrorSource:
                      description: Drop a copy once its original was deleted through its Snapshot. A copy whose original vanished is kept.
                      type: object
                    retention:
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
                  x-kubernetes-validations:
                    - rule: (has(self.none)?1:0)+(has(self.mirrorSource)?1:0)+(has(self.retention)?1:0)==1
                      message: must set exactly one of none, mirrorSource, retention
                credentialProjection:
                  nullable: true
                  description: For the Secrets of both repositories.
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
                  description: "One of: Pending, Replicating, Succeeded, Failed, Suspended."
                lastReplicated:
                  nullable: true
                  description: When the last successful run ended.
                  type: string
                manualRun:
                  nullable: true
                  description: The answer to the run-requested annotation.
                  type: object
                  properties:
                    requestedAt:
                      nullable: true
                      description: The annotation's value.
                      type: string
                    completedAt:
                      nullable: true
                      description: When that run ended.
                      type: string
                    phase:
                      nullable: true
                      type: string
                      description: "One of: Pending, Running, Succeeded, Failed."
                lastRun:
                  nullable: true
                  type: object
                  properties:
                    identitiesSelected:
                      nullable: true
                      description: How many identities matched.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    snapshotsCopied:
                      nullable: true
                      description: Copied by this run.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    alreadyPresent:
                      nullable: true
                      description: Found at the destination.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    failed:
                      nullable: true
                      description: Could not be copied.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    pruned:
                      nullable: true
                      description: Copies that pruning deleted.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    incompleteSkipped:
                      nullable: true
                      description: Left out, as their backup never finished.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
