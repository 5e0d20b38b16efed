# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: repositoryreplications.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: RepositoryReplication
    plural: repositoryreplications
    singular: repositoryreplication
    shortNames:
      - kopiarepl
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
          jsonPath: .status.destinationBackend
        - name: Schedule
          type: string
          jsonPath: .spec.schedule.cron
        - name: Last
          type: date
          jsonPath: .status.lastReplicated
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Keeps a blob-for-blob mirror of a repository on other storage.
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
                - destination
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
                destination:
                  description: "Where the mirror goes. It has the source's format and password. Set exactly one of: s3, azure, gcs, b2, filesystem, sftp, webDav, rclone, gdrive."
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
                sync:
                  nullable: true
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
                    deleteExtra:
                      nullable: true
                      description: Remove what the source no longer holds. A run is refused if the source has lost data or is behind the mirror.
                      type: boolean
                    mustExist:
                      nullable: true
                      description: Fail if the destination is not a mirror already.
                      type: boolean
                    times:
                      nullable: true
                      description: Copy modification times.
                      type: boolean
                    update:
                      nullable: true
                      description: "Replace blobs that are newer at the source. Default: true."
                      type: boolean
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
                destinationBackend:
                  nullable: true
                  description: The kind of storage.
                  type: string
                nextScheduledAt:
                  nullable: true
                  description: When the next run is due.
                  type: string
                lastReplicatedBytes:
                  nullable: true
                  description: Copied by the last run, if known.
                  type: integer
                  format: int64
                lastReplicatedBlobs:
                  nullable: true
                  description: Copied by the last run, if known.
                  type: integer
                  format: int64
