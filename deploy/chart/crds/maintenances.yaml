# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: maintenances.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: Maintenance
    plural: maintenances
    singular: maintenance
    shortNames:
      - kopiamaint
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
        - name: Owner
          type: string
          jsonPath: .status.ownership.owner
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Runs kopia's maintenance on a repository, on a cron.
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
                - repository
                - schedule
                - ownership
              properties:
                repository:
                  description: The repository to maintain.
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
                  type: object
                  required:
                    - quick
                    - full
                  properties:
                    quick:
                      description: When to compact the indexes.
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
                    full:
                      description: When to free storage too.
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
                    timezone:
                      nullable: true
                      description: The zone for both, unless they name their own.
                      type: string
                ownership:
                  type: object
                  required:
                    - owner
                  properties:
                    owner:
                      description: The name under which this object holds the maintenance lease.
                      type: string
                    ownerAliases:
                      nullable: true
                      description: Earlier names that count as this one.
                      type: array
                      items:
                        type: string
                    takeoverPolicy:
                      description: "If another holds the lease: yield, yield and ask, or take it."
                      enum:
                        - Never
                        - PromptCondition
                        - Force
                      type: string
                      default: Never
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
                  description: For a repository whose Secrets are in another namespace.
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
                ownership:
                  nullable: true
                  type: object
                  properties:
                    owner:
                      nullable: true
                      description: Who holds the lease.
                      type: string
                    claimedAt:
                      nullable: true
                      description: Since when.
                      type: string
                quick:
                  nullable: true
                  description: The record of quick maintenance.
                  type: object
                  properties:
                    lastRunAt:
                      nullable: true
                      description: When it last ran.
                      type: string
                    nextScheduledAt:
                      nullable: true
                      description: When it is due.
                      type: string
                    lastHandledAt:
                      nullable: true
                      description: When a slot was last served, even if the run only yielded the lease.
                      type: string
                    consecutiveFailures:
                      nullable: true
                      description: Failed runs since the last success.
                      type: integer
                      format: int64
                    lastContentReclaimedBytes:
                      nullable: true
                      description: The storage that the last run freed, if measured.
                      type: integer
                      format: int64
                full:
                  nullable: true
                  description: The record of full maintenance.
                  type: object
                  properties:
                    lastRunAt:
                      nullable: true
                      description: When it last ran.
                      type: string
                    nextScheduledAt:
                      nullable: true
                      description: When it is due.
                      type: string
                    lastHandledAt:
                      nullable: true
                      description: When a slot was last served, even if the run only yielded the lease.
                      type: string
                    consecutiveFailures:
                      nullable: true
                      description: Failed runs since the last success.
                      type: integer
                      format: int64
                    lastContentReclaimedBytes:
                      nullable: true
                      description: The storage that the last run freed, if measured.
                      type: integer
                      format: int64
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
                    mode:
                      nullable: true
                      type: string
                      description: "One of: quick, full."
                    phase:
                      nullable: true
                      type: string
                      description: "One of: Running, Succeeded, Failed."
                observedIndexBlobs:
                  nullable: true
                  type: object
                  properties:
                    count:
                      type: integer
                      default: 0
                      format: int64
                    observedAt:
                      type: string
                      default: ""
