# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: repositories.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: Repository
    plural: repositories
    singular: repository
    shortNames:
      - kopiarepo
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
        - name: Backend
          type: string
          jsonPath: .status.backend
        - name: Server
          type: string
          jsonPath: .status.server.endpoint
        - name: IndexBlobs
          type: integer
          jsonPath: .status.storageStats.indexBlobCount
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A kopia repository that belongs to one namespace.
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
                - backend
                - encryption
              properties:
                backend:
                  description: "Where the repository is stored. Set exactly one of: s3, azure, gcs, b2, filesystem, sftp, webDav, rclone, gdrive."
                  type: object
                  properties:
                    s3:
                      type: object
                      required:
                        - bucket
                      properties:
                        bucket:
                          type: string
                        prefix:
                          nullable: true
                          description: Put in front of every object name as it is, so end it with a slash.
                          type: string
                        endpoint:
                          nullable: true
                          description: "Host and port, without a scheme. Default: AWS."
                          type: string
                        region:
                          nullable: true
                          description: The bucket's region.
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                            workloadIdentity:
                              nullable: true
                              description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                              type: object
                              required:
                                - serviceAccountName
                              properties:
                                serviceAccountName:
                                  description: Names a ServiceAccount. It must exist in each mover's namespace.
                                  type: string
                        tls:
                          nullable: true
                          description: "Default: HTTPS, checked against the public authorities."
                          type: object
                          properties:
                            caBundleRef:
                              nullable: true
                              description: PEM certificates to trust, in the Repository's namespace or, for a ClusterRepository, the operator's.
                              type: object
                              properties:
                                configMapName:
                                  nullable: true
                                  description: Names a ConfigMap.
                                  type: string
                                key:
                                  nullable: true
                                  description: "Default: ca.crt."
                                  type: string
                            insecureSkipVerify:
                              nullable: true
                              description: Use TLS without checking the certificate.
                              type: boolean
                            disableTls:
                              nullable: true
                              description: Use plain HTTP.
                              type: boolean
                    azure:
                      type: object
                      required:
                        - container
                      properties:
                        container:
                          type: string
                        prefix:
                          nullable: true
                          description: Put in front of every object name as it is, so end it with a slash.
                          type: string
                        storageAccount:
                          nullable: true
                          description: Needed with workloadIdentity.
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                            workloadIdentity:
                              nullable: true
                              description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                              type: object
                              required:
                                - serviceAccountName
                              properties:
                                serviceAccountName:
                                  description: Names a ServiceAccount. It must exist in each mover's namespace.
                                  type: string
                    gcs:
                      type: object
                      required:
                        - bucket
                      properties:
                        bucket:
                          type: string
                        prefix:
                          nullable: true
                          description: Put in front of every object name as it is, so end it with a slash.
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                            workloadIdentity:
                              nullable: true
                              description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                              type: object
                              required:
                                - serviceAccountName
                              properties:
                                serviceAccountName:
                                  description: Names a ServiceAccount. It must exist in each mover's namespace.
                                  type: string
                    b2:
                      type: object
                      required:
                        - bucket
                      properties:
                        bucket:
                          type: string
                        prefix:
                          nullable: true
                          description: Put in front of every object name as it is, so end it with a slash.
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                    filesystem:
                      type: object
                      required:
                        - path
                      properties:
                        path:
                          description: Where movers mount the repository.
                          type: string
                        volume:
                          nullable: true
                          description: "What is mounted there. Without it, the chart's mover.extraVolumeMounts must cover the path. Set exactly one of: pvc, nfs."
                          type: object
                          properties:
                            pvc:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a PersistentVolumeClaim.
                                  type: string
                            nfs:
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
                          x-kubernetes-validations:
                            - rule: (has(self.pvc)?1:0)+(has(self.nfs)?1:0)==1
                              message: must set exactly one of pvc, nfs
                    sftp:
                      type: object
                      required:
                        - host
                        - path
                      properties:
                        host:
                          type: string
                        path:
                          type: string
                        port:
                          nullable: true
                          description: "Default: 22."
                          type: integer
                          minimum: 0
                          maximum: 65535
                        username:
                          nullable: true
                          description: The user to log in as.
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                    webDav:
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                        auth:
                          nullable: true
                          type: object
                          properties:
                            secretRef:
                              nullable: true
                              description: "The Secret with the backend's keys. Default: the password Secret."
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  description: Names a Secret.
                                  type: string
                                namespace:
                                  nullable: true
                                  description: "Names a Namespace. Default: the referring object's own."
                                  type: string
                    rclone:
                      type: object
                      required:
                        - remotePath
                      properties:
                        remotePath:
                          description: remote:path
                          type: string
                        configSecretRef:
                          nullable: true
                          description: The Secret with rclone.conf under KOPIA_RCLONE_CONFIG.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: Names a Secret.
                              type: string
                            namespace:
                              nullable: true
                              description: "Names a Namespace. Default: the referring object's own."
                              type: string
                        startupTimeout:
                          nullable: true
                          description: "How long rclone may take to start. Default: 15s."
                          type: string
                    gdrive:
                      type: object
                      required:
                        - folderId
                      properties:
                        folderId:
                          type: string
                        credentialsSecretRef:
                          nullable: true
                          description: "Default: the pod's ambient Google credentials."
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: Names a Secret.
                              type: string
                            namespace:
                              nullable: true
                              description: "Names a Namespace. Default: the referring object's own."
                              type: string
                  x-kubernetes-validations:
                    - rule: (has(self.s3)?1:0)+(has(self.azure)?1:0)+(has(self.gcs)?1:0)+(has(self.b2)?1:0)+(has(self.filesystem)?1:0)+(has(self.sftp)?1:0)+(has(self.webDav)?1:0)+(has(self.rclone)?1:0)+(has(self.gdrive)?1:0)==1
                      message: must set exactly one of s3, azure, gcs, b2, filesystem, sftp, webDav, rclone, gdrive
                encryption:
                  type: object
                  required:
                    - passwordSecretRef
                  properties:
                    passwordSecretRef:
                      description: The repository's password.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a Secret.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
                        key:
                          nullable: true
                          description: "Default: KOPIA_PASSWORD."
                          type: string
                create:
                  nullable: true
                  description: How a new repository is made.
                  type: object
                  properties:
                    enabled:
                      description: Create the repository if the storage is empty and this object was never Ready.
                      type: boolean
                      default: true
                    encryption:
                      nullable: true
                      description: kopia's cipher. Cannot change.
                      type: string
                    hash:
                      nullable: true
                      description: kopia's hash. Cannot change.
                      type: string
                    splitter:
                      nullable: true
                      description: kopia's splitter. Cannot change.
                      type: string
                    ecc:
                      nullable: true
                      description: Error correction. Cannot change.
                      type: object
                      properties:
                        algorithm:
                          nullable: true
                          description: Such as REED-SOLOMON-CRC32.
                          type: string
                        overheadPercent:
                          nullable: true
                          description: The extra space that it may take.
                          type: integer
                          format: int64
                mode:
                  description: ReadOnly serves restores and discovery only.
                  enum:
                    - ReadWrite
                    - ReadOnly
                  type: string
                  default: ReadWrite
                suspend:
                  nullable: true
                  description: Start no new work on this repository. Deletions go on.
                  type: boolean
                onNamespaceDelete:
                  description: "When a namespace is deleted: keep its snapshots, or follow each one's deletionPolicy."
                  enum:
                    - Orphan
                    - Delete
                  type: string
                  default: Orphan
                bootstrap:
                  nullable: true
                  type: object
                  properties:
                    failurePolicy:
                      nullable: true
                      description: The deadline defaults to 120 seconds.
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
                moverDefaults:
                  nullable: true
                  description: For every mover of this repository.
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
                    scratch:
                      nullable: true
                      description: "The volume that deep verification restores into. Default: an emptyDir."
                      type: object
                      properties:
                        capacity:
                          nullable: true
                          description: The size of the volume.
                          type: string
                        storageClassName:
                          nullable: true
                          description: "Names a StorageClass. Used only with a capacity. Default: the cluster's."
                          type: string
                    nodeSelector:
                      nullable: true
                      description: A pod's nodeSelector.
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      nullable: true
                      description: A pod's tolerations.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            nullable: true
                            type: string
                          operator:
                            nullable: true
                            type: string
                          value:
                            nullable: true
                            type: string
                          effect:
                            nullable: true
                            type: string
                          tolerationSeconds:
                            nullable: true
                            type: integer
                            format: int64
                    affinity:
                      nullable: true
                      description: A pod's affinity.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    podLabels:
                      nullable: true
                      description: Put on the Job and its pod.
                      type: object
                      additionalProperties:
                        type: string
                    podAnnotations:
                      nullable: true
                      description: Put on the pod.
                      type: object
                      additionalProperties:
                        type: string
                    sourceColocation:
                      nullable: true
                      description: Whether a mover goes to the node that holds a ReadWriteOnce volume. Required waits if that node is unknown.
                      type: object
                      properties:
                        mode:
                          description: "Default: Auto."
                          enum:
                            - Auto
                            - Required
                            - Disabled
                          type: string
                    throttle:
                      nullable: true
                      description: Limits for each connection to the backend.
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
                    noProgressSeconds:
                      nullable: true
                      description: "A mover fails once kopia has done nothing for so long, or for a fifth of it while it opens the repository. 0 is no limit. Default: 300."
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                scheduleDefaults:
                  nullable: true
                  description: For every cron that targets it.
                  type: object
                  properties:
                    timezone:
                      nullable: true
                      description: "An IANA zone name. Default: UTC."
                      type: string
                    jitter:
                      nullable: true
                      description: "A duration, at most 24h. Default: none."
                      type: string
                identityDefaults:
                  nullable: true
                  description: How policies name their snapshots in kopia.
                  type: object
                  properties:
                    cluster:
                      nullable: true
                      description: "Names this cluster in a shared repository: hostnames become <namespace>.<cluster>."
                      type: string
                    hostnameExpr:
                      nullable: true
                      description: CEL over namespace, policyName, labels, annotations and cluster.
                      type: string
                    usernameExpr:
                      nullable: true
                      description: CEL over the same variables.
                      type: string
                concurrency:
                  nullable: true
                  type: object
                  properties:
                    maxConcurrentJobs:
                      nullable: true
                      description: "Backups, restores and replications at once. Default: 0, no limit."
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                    maxConcurrentDeleteJobs:
                      nullable: true
                      description: "Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 4294967295
                deletionProtection:
                  nullable: true
                  type: object
                  properties:
                    threshold:
                      description: This many pending deletions are held until acknowledged. 0 never holds.
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                      default: 10
                catalog:
                  nullable: true
                  description: How kopia snapshots without a Snapshot object are discovered.
                  type: object
                  properties:
                    periodicRefresh:
                      nullable: true
                      description: Scan on a timer too, not only after a change of spec and on request.
                      type: boolean
                    refreshInterval:
                      description: At least 30s.
                      type: string
                      default: 1h
                    retain:
                      nullable: true
                      description: Limits the discovered Snapshot objects. It never deletes data.
                      type: object
                      properties:
                        perIdentity:
                          nullable: true
                          description: The newest this many.
                          type: integer
                          format: int64
                        maxAgeDays:
                          nullable: true
                          description: Only those younger than this.
                          type: integer
                          format: int64
                    adoption:
                      description: "Whether a policy takes over discovered snapshots of its identity. Default: Adopt."
                      enum:
                        - Adopt
                        - Ignore
                      type: string
                    fallbackNamespace:
                      nullable: true
                      description: "Names a Namespace. ClusterRepository only: for snapshots that map to no allowed namespace."
                      type: string
                    foreignSnapshots:
                      description: "What to do with other clusters' snapshots. Default: Ignore."
                      enum:
                        - Ignore
                        - Fallback
                      type: string
                health:
                  nullable: true
                  description: Checks of the backend and of the index.
                  type: object
                  properties:
                    indexBlobWarnThreshold:
                      description: Warn above this many index blobs. 0 never warns.
                      type: integer
                      default: 1000
                      format: int64
                    probe:
                      nullable: true
                      type: object
                      properties:
                        enabled:
                          type: boolean
                          default: true
                        interval:
                          description: At least 30s.
                          type: string
                          default: 30m
                        failureThreshold:
                          description: Failures in a row before onFailure applies.
                          type: integer
                          default: 3
                          format: int64
                        onFailure:
                          description: Degrade holds all work; Alert only reports.
                          enum:
                            - Degrade
                            - Alert
                          type: string
                          default: Degrade
                notify:
                  nullable: true
                  description: Who is told how the backups of every policy that uses it go.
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
                parameters:
                  nullable: true
                  description: kopia's repository-wide settings. What is left out stays as it is.
                  type: object
                  properties:
                    epoch:
                      nullable: true
                      description: kopia's index epochs.
                      type: object
                      properties:
                        minDuration:
                          nullable: true
                          description: "The shortest life of an epoch. kopia's default: 24h."
                          type: string
                        refreshFrequency:
                          nullable: true
                          description: "How often clients look for a new one. kopia's default: 20m."
                          type: string
                        advanceOnCount:
                          nullable: true
                          description: "Start a new one at this many index blobs. kopia's default: 20."
                          type: integer
                          format: int64
                        advanceOnSizeMiB:
                          nullable: true
                          description: "Or at this size of them. kopia's default: 10."
                          type: integer
                          format: int64
                        checkpointFrequency:
                          nullable: true
                          description: "Epochs between full checkpoints. kopia's default: 7."
                          type: integer
                          format: int64
                        deleteParallelism:
                          nullable: true
                          description: "Parallel deletions in clean-up. kopia's default: 4."
                          type: integer
                          format: int64
                    blobRetention:
                      nullable: true
                      description: "Object lock. Set exactly one of: governance, compliance, disabled."
                      type: object
                      properties:
                        governance:
                          type: object
                          required:
                            - period
                          properties:
                            period:
                              description: At least 24h.
                              type: string
                        compliance:
                          type: object
                          required:
                            - period
                          properties:
                            period:
                              description: At least 24h.
                              type: string
                        disabled:
                          type: boolean
                      x-kubernetes-validations:
                        - rule: (has(self.governance)?1:0)+(has(self.compliance)?1:0)+(has(self.disabled)?1:0)==1
                          message: must set exactly one of governance, compliance, disabled
                maintenance:
                  nullable: true
                  description: The Maintenance that the operator keeps for this repository.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                      default: true
                    schedule:
                      nullable: true
                      description: "Default: quick every six hours, full daily at 03:00."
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
                    takeoverPolicy:
                      description: "Default: Never."
                      enum:
                        - Never
                        - PromptCondition
                        - Force
                      type: string
                    namespace:
                      nullable: true
                      description: "Names a Namespace. ClusterRepository only. Default: the operator's."
                      type: string
                seed:
                  nullable: true
                  description: Fill a new repository from a copy, once, before it is Ready.
                  type: object
                  required:
                    - from
                  properties:
                    from:
                      description: "Set exactly one of: backend, repository."
                      type: object
                      properties:
                        backend:
                          description: "A mirror, copied blob by blob. It brings its format and password. Set exactly one of: s3, azure, gcs, b2, filesystem, sftp, webDav, rclone, gdrive."
                          type: object
                          properties:
                            s3:
                              type: object
                              required:
                                - bucket
                              properties:
                                bucket:
                                  type: string
                                prefix:
                                  nullable: true
                                  description: Put in front of every object name as it is, so end it with a slash.
                                  type: string
                                endpoint:
                                  nullable: true
                                  description: "Host and port, without a scheme. Default: AWS."
                                  type: string
                                region:
                                  nullable: true
                                  description: The bucket's region.
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                                    workloadIdentity:
                                      nullable: true
                                      description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                                      type: object
                                      required:
                                        - serviceAccountName
                                      properties:
                                        serviceAccountName:
                                          description: Names a ServiceAccount. It must exist in each mover's namespace.
                                          type: string
                                tls:
                                  nullable: true
                                  description: "Default: HTTPS, checked against the public authorities."
                                  type: object
                                  properties:
                                    caBundleRef:
                                      nullable: true
                                      description: PEM certificates to trust, in the Repository's namespace or, for a ClusterRepository, the operator's.
                                      type: object
                                      properties:
                                        configMapName:
                                          nullable: true
                                          description: Names a ConfigMap.
                                          type: string
                                        key:
                                          nullable: true
                                          description: "Default: ca.crt."
                                          type: string
                                    insecureSkipVerify:
                                      nullable: true
                                      description: Use TLS without checking the certificate.
                                      type: boolean
                                    disableTls:
                                      nullable: true
                                      description: Use plain HTTP.
                                      type: boolean
                            azure:
                              type: object
                              required:
                                - container
                              properties:
                                container:
                                  type: string
                                prefix:
                                  nullable: true
                                  description: Put in front of every object name as it is, so end it with a slash.
                                  type: string
                                storageAccount:
                                  nullable: true
                                  description: Needed with workloadIdentity.
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                                    workloadIdentity:
                                      nullable: true
                                      description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                                      type: object
                                      required:
                                        - serviceAccountName
                                      properties:
                                        serviceAccountName:
                                          description: Names a ServiceAccount. It must exist in each mover's namespace.
                                          type: string
                            gcs:
                              type: object
                              required:
                                - bucket
                              properties:
                                bucket:
                                  type: string
                                prefix:
                                  nullable: true
                                  description: Put in front of every object name as it is, so end it with a slash.
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                                    workloadIdentity:
                                      nullable: true
                                      description: Use the cloud's own credentials for a ServiceAccount, in place of keys.
                                      type: object
                                      required:
                                        - serviceAccountName
                                      properties:
                                        serviceAccountName:
                                          description: Names a ServiceAccount. It must exist in each mover's namespace.
                                          type: string
                            b2:
                              type: object
                              required:
                                - bucket
                              properties:
                                bucket:
                                  type: string
                                prefix:
                                  nullable: true
                                  description: Put in front of every object name as it is, so end it with a slash.
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                            filesystem:
                              type: object
                              required:
                                - path
                              properties:
                                path:
                                  description: Where movers mount the repository.
                                  type: string
                                volume:
                                  nullable: true
                                  description: "What is mounted there. Without it, the chart's mover.extraVolumeMounts must cover the path. Set exactly one of: pvc, nfs."
                                  type: object
                                  properties:
                                    pvc:
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a PersistentVolumeClaim.
                                          type: string
                                    nfs:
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
                                  x-kubernetes-validations:
                                    - rule: (has(self.pvc)?1:0)+(has(self.nfs)?1:0)==1
                                      message: must set exactly one of pvc, nfs
                            sftp:
                              type: object
                              required:
                                - host
                                - path
                              properties:
                                host:
                                  type: string
                                path:
                                  type: string
                                port:
                                  nullable: true
                                  description: "Default: 22."
                                  type: integer
                                  minimum: 0
                                  maximum: 65535
                                username:
                                  nullable: true
                                  description: The user to log in as.
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                            webDav:
                              type: object
                              required:
                                - url
                              properties:
                                url:
                                  type: string
                                auth:
                                  nullable: true
                                  type: object
                                  properties:
                                    secretRef:
                                      nullable: true
                                      description: "The Secret with the backend's keys. Default: the password Secret."
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          description: Names a Secret.
                                          type: string
                                        namespace:
                                          nullable: true
                                          description: "Names a Namespace. Default: the referring object's own."
                                          type: string
                            rclone:
                              type: object
                              required:
                                - remotePath
                              properties:
                                remotePath:
                                  description: remote:path
                                  type: string
                                configSecretRef:
                                  nullable: true
                                  description: The Secret with rclone.conf under KOPIA_RCLONE_CONFIG.
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: Names a Secret.
                                      type: string
                                    namespace:
                                      nullable: true
                                      description: "Names a Namespace. Default: the referring object's own."
                                      type: string
                                startupTimeout:
                                  nullable: true
                                  description: "How long rclone may take to start. Default: 15s."
                                  type: string
                            gdrive:
                              type: object
                              required:
                                - folderId
                              properties:
                                folderId:
                                  type: string
                                credentialsSecretRef:
                                  nullable: true
                                  description: "Default: the pod's ambient Google credentials."
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      description: Names a Secret.
                                      type: string
                                    namespace:
                                      nullable: true
                                      description: "Names a Namespace. Default: the referring object's own."
                                      type: string
                          x-kubernetes-validations:
                            - rule: (has(self.s3)?1:0)+(has(self.azure)?1:0)+(has(self.gcs)?1:0)+(has(self.b2)?1:0)+(has(self.filesystem)?1:0)+(has(self.sftp)?1:0)+(has(self.webDav)?1:0)+(has(self.rclone)?1:0)+(has(self.gdrive)?1:0)==1
                              message: must set exactly one of s3, azure, gcs, b2, filesystem, sftp, webDav, rclone, gdrive
                        repository:
                          description: Another repository, copied snapshot by snapshot.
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
                      x-kubernetes-validations:
                        - rule: (has(self.backend)?1:0)+(has(self.repository)?1:0)==1
                          message: must set exactly one of backend, repository
                    allowEmptySource:
                      nullable: true
                      description: Accept a source that has no snapshots.
                      type: boolean
                    sync:
                      nullable: true
                      description: Only with from.backend.
                      type: object
                      properties:
                        parallel:
                          nullable: true
                          description: "Default: 1."
                          type: integer
                          minimum: 0
                          maximum: 4294967295
                        maxDownloadSpeedBytesPerSecond:
                          nullable: true
                          description: "Default: no limit."
                          type: integer
                          format: int64
                        maxUploadSpeedBytesPerSecond:
                          nullable: true
                          description: "Default: no limit."
                          type: integer
                          format: int64
                    migrate:
                      nullable: true
                      description: Only with from.repository.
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
                        latestOnly:
                          nullable: true
                          description: Only the newest snapshot of each identity.
                          type: boolean
                    credentialProjection:
                      nullable: true
                      description: For the source's Secrets. Only with from.repository.
                      type: object
                      properties:
                        enabled:
                          description: Copy the repository's Secrets into the mover's namespace for each run.
                          type: boolean
                          default: false
                    failurePolicy:
                      nullable: true
                      description: The deadline defaults to 24 hours.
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
                server:
                  nullable: true
                  description: kopia's web UI. It is on if this block is present.
                  type: object
                  properties:
                    auth:
                      nullable: true
                      description: "Default: a generated password. Set exactly one of: generate, secretRef, insecure."
                      type: object
                      properties:
                        generate:
                          type: object
                          properties:
                            username:
                              nullable: true
                              description: "Default: kopia."
                              type: string
                        secretRef:
                          type: object
                          required:
                            - name
                            - usernameKey
                            - passwordKey
                          properties:
                            name:
                              description: Names a Secret.
                              type: string
                            usernameKey:
                              type: string
                            passwordKey:
                              type: string
                        insecure:
                          type: object
                          properties:
                            acknowledgeInsecure:
                              description: Must be true.
                              type: boolean
                              default: false
                      x-kubernetes-validations:
                        - rule: (has(self.generate)?1:0)+(has(self.secretRef)?1:0)+(has(self.insecure)?1:0)==1
                          message: must set exactly one of generate, secretRef, insecure
                    readOnly:
                      nullable: true
                      description: Forbid changes through the UI. It is always so in mode ReadOnly.
                      type: boolean
                    service:
                      nullable: true
                      type: object
                      properties:
                        type:
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                          type: string
                          default: ClusterIP
                        port:
                          type: integer
                          minimum: 0
                          maximum: 65535
                          default: 51515
                        annotations:
                          nullable: true
                          description: Put on the Service.
                          type: object
                          additionalProperties:
                            type: string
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
              x-kubernetes-validations:
                - rule: "!has(self.create) || !has(oldSelf.create) || (has(self.create.splitter) ? has(oldSelf.create.splitter) && self.create.splitter == oldSelf.create.splitter : !has(oldSelf.create.splitter))"
                  message: spec.create.splitter cannot change, as it is part of the repository's format. Put the old value back, or make a new repository
                  fieldPath: .create.splitter
                - rule: "!has(self.create) || !has(oldSelf.create) || (has(self.create.hash) ? has(oldSelf.create.hash) && self.create.hash == oldSelf.create.hash : !has(oldSelf.create.hash))"
                  message: spec.create.hash cannot change, as it is part of the repository's format. Put the old value back, or make a new repository
                  fieldPath: .create.hash
                - rule: "!has(self.create) || !has(oldSelf.create) || (has(self.create.encryption) ? has(oldSelf.create.encryption) && self.create.encryption == oldSelf.create.encryption : !has(oldSelf.create.encryption))"
                  message: spec.create.encryption cannot change, as it is part of the repository's format. Put the old value back, or make a new repository
                  fieldPath: .create.encryption
                - rule: "!has(self.create) || !has(oldSelf.create) || (has(self.create.ecc) ? has(oldSelf.create.ecc) && self.create.ecc == oldSelf.create.ecc : !has(oldSelf.create.ecc))"
                  message: spec.create.ecc cannot change, as it is part of the repository's format. Put the old value back, or make a new repository
                  fieldPath: .create.ecc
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
                  description: "One of: Pending, Initializing, Ready, Degraded, Failed."
                backend:
                  nullable: true
                  description: The kind of storage.
                  type: string
                uniqueId:
                  nullable: true
                  description: kopia's id of the repository. Once it is set, the repository is never created again.
                  type: string
                resolvedCredentialVersion:
                  nullable: true
                  description: The resourceVersion of the password Secret at the last connect.
                  type: string
                passwordChangedAt:
                  nullable: true
                  description: When a change of the password was last seen to be complete.
                  type: string
                lastReverifyAt:
                  nullable: true
                  description: The last reverify-requested-at value that was acted on.
                  type: string
                storageStats:
                  nullable: true
                  description: The size is the sum of each source's newest snapshot, before deduplication.
                  type: object
                  properties:
                    snapshotCount:
                      nullable: true
                      description: How many snapshots it holds.
                      type: integer
                      format: int64
                    totalSizeBytes:
                      nullable: true
                      description: In bytes.
                      type: integer
                      format: int64
                    indexBlobCount:
                      nullable: true
                      description: Grows if maintenance does not run.
                      type: integer
                      format: int64
                    totalSize:
                      nullable: true
                      description: The same size, for people.
                      type: string
                    lastObservedAt:
                      nullable: true
                      description: When these were measured.
                      type: string
                    indexBlobCountAt:
                      nullable: true
                      description: When the index blobs were counted.
                      type: string
                catalog:
                  nullable: true
                  type: object
                  properties:
                    discoveredBackupCount:
                      nullable: true
                      description: Snapshots that the scan discovered.
                      type: integer
                      format: int64
                    foreignSnapshotCount:
                      nullable: true
                      description: Snapshots of other clusters.
                      type: integer
                      format: int64
                    lastRefreshAt:
                      nullable: true
                      description: When the last scan ended.
                      type: string
                    scanRequestHonored:
                      nullable: true
                      description: The last catalog-scan-requested-at value that was served.
                      type: string
                    scanRequestAttemptAt:
                      nullable: true
                      description: When a requested scan was last tried.
                      type: string
                    coverage:
                      nullable: true
                      description: "How much of the repository the last scan covered. One of: Complete, Capped, Partial."
                      type: string
                health:
                  nullable: true
                  type: object
                  properties:
                    lastProbeAt:
                      nullable: true
                      description: When the last probe ended.
                      type: string
                    probeAttemptAt:
                      nullable: true
                      description: When the running probe began.
                      type: string
                    lastHealthyAt:
                      nullable: true
                      description: When the backend last answered.
                      type: string
                    firstFailureAt:
                      nullable: true
                      description: When the present run of failures began.
                      type: string
                    consecutiveProbeFailures:
                      nullable: true
                      description: Failed probes since the last success.
                      type: integer
                      format: int64
                parameters:
                  nullable: true
                  description: As kopia reports them.
                  type: object
                  properties:
                    epoch:
                      nullable: true
                      type: object
                      required:
                        - enabled
                        - minDuration
                        - refreshFrequency
                        - cleanupSafetyMargin
                        - advanceOnCount
                        - advanceOnSizeMiB
                        - checkpointFrequency
                        - deleteParallelism
                      properties:
                        enabled:
                          type: boolean
                        minDuration:
                          type: string
                        refreshFrequency:
                          type: string
                        cleanupSafetyMargin:
                          type: string
                        advanceOnCount:
                          type: integer
                          format: int64
                        advanceOnSizeMiB:
                          type: integer
                          format: int64
                        checkpointFrequency:
                          type: integer
                          format: int64
                        deleteParallelism:
                          type: integer
                          format: int64
                    blobRetention:
                      nullable: true
                      type: object
                      required:
                        - enabled
                        - mode
                        - period
                      properties:
                        enabled:
                          type: boolean
                        mode:
                          type: string
                        period:
                          type: string
                seed:
                  nullable: true
                  type: object
                  properties:
                    mode:
                      nullable: true
                      type: string
                      description: "One of: blob, migrate."
                    source:
                      nullable: true
                      description: What was copied.
                      type: string
                    startedAt:
                      nullable: true
                      description: When the copy began.
                      type: string
                    seededAt:
                      nullable: true
                      description: When it was complete.
                      type: string
                    snapshotCount:
                      nullable: true
                      description: How many snapshots the source held.
                      type: integer
                      format: int64
                    snapshotsCopied:
                      nullable: true
                      description: Over all attempts.
                      type: integer
                      format: int64
                server:
                  nullable: true
                  type: object
                  properties:
                    endpoint:
                      nullable: true
                      description: The Service's host and port.
                      type: string
                    namespace:
                      nullable: true
                      description: Where the UI runs.
                      type: string
                    authMode:
                      nullable: true
                      description: Generate, SecretRef or Insecure.
                      type: string
                    readOnly:
                      nullable: true
                      description: Whether the UI forbids changes.
                      type: boolean
                    generatedSecretRef:
                      nullable: true
                      description: The Secret with the generated username and password.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Names a Secret.
                          type: string
                        namespace:
                          nullable: true
                          description: "Names a Namespace. Default: the referring object's own."
                          type: string
