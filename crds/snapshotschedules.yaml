# Generated from shared/src/api by `npm run generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: snapshotschedules.kopiur.home-operations.com
  annotations:
    kopiur.home-operations.com/schema-revision: "2"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: kopiur.home-operations.com
  scope: Namespaced
  names:
    kind: SnapshotSchedule
    plural: snapshotschedules
    singular: snapshotschedule
    shortNames:
      - kopiasched
    categories:
      - kopiur
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Config
          type: string
          jsonPath: .spec.policyRef.name
        - name: Schedule
          type: string
          jsonPath: .spec.schedule.cron
        - name: Suspended
          type: boolean
          jsonPath: .spec.schedule.suspend
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Creates Snapshots of one or more policies on a cron.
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
                - schedule
              properties:
                policyRef:
                  nullable: true
                  description: Set this or policySelector.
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
                policySelector:
                  nullable: true
                  description: Every matching policy in the schedule's namespace.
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
                    runOnCreate:
                      description: Also fire once when the schedule is created.
                      type: boolean
                      default: false
                    suspend:
                      nullable: true
                      description: Create no Snapshots.
                      type: boolean
                    concurrencyPolicy:
                      description: "If an earlier run is still going: wait for it, run beside it, or cancel it."
                      enum:
                        - Forbid
                        - Allow
                        - Replace
                      type: string
                      default: Forbid
                    startingDeadlineSeconds:
                      nullable: true
                      description: Skip a slot that is later than this.
                      type: integer
                      format: int64
                failedJobsHistoryLimit:
                  description: How many Failed Snapshots to keep.
                  type: integer
                  minimum: 0
                  maximum: 4294967295
                  default: 10
                deletion:
                  nullable: true
                  type: object
                  properties:
                    onScheduleDelete:
                      description: Whether deleting the schedule may erase its kopia snapshots.
                      enum:
                        - Retain
                        - Delete
                      type: string
                      default: Retain
              x-kubernetes-validations:
                - rule: has(self.policyRef) || has(self.policySelector)
                  message: must set exactly one of policyRef, policySelector
                  fieldPath: .policyRef
                - rule: "!(has(self.policyRef) && has(self.policySelector))"
                  message: must set exactly one of policyRef, policySelector
                  fieldPath: .policySelector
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
                lastSchedule:
                  nullable: true
                  description: The slot that fired last.
                  type: object
                  properties:
                    at:
                      nullable: true
                      description: When the slot fires, jitter included.
                      type: string
                    scheduledAt:
                      nullable: true
                      description: An older name of at.
                      type: string
                    timezone:
                      nullable: true
                      description: The zone that the slot was worked out in.
                      type: string
                    jitter:
                      nullable: true
                      description: The jitter that it was worked out with.
                      type: string
                    cron:
                      nullable: true
                      description: The cron that it was worked out from.
                      type: string
                    snapshotRef:
                      nullable: true
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                nextSchedule:
                  nullable: true
                  description: The slot that fires next.
                  type: object
                  properties:
                    at:
                      nullable: true
                      description: When the slot fires, jitter included.
                      type: string
                    scheduledAt:
                      nullable: true
                      description: An older name of at.
                      type: string
                    timezone:
                      nullable: true
                      description: The zone that the slot was worked out in.
                      type: string
                    jitter:
                      nullable: true
                      description: The jitter that it was worked out with.
                      type: string
                    cron:
                      nullable: true
                      description: The cron that it was worked out from.
                      type: string
                    snapshotRef:
                      nullable: true
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                lastSuccessfulSchedule:
                  nullable: true
                  description: The last slot that succeeded.
                  type: object
                  properties:
                    at:
                      nullable: true
                      description: When the slot fires, jitter included.
                      type: string
                    scheduledAt:
                      nullable: true
                      description: An older name of at.
                      type: string
                    timezone:
                      nullable: true
                      description: The zone that the slot was worked out in.
                      type: string
                    jitter:
                      nullable: true
                      description: The jitter that it was worked out with.
                      type: string
                    cron:
                      nullable: true
                      description: The cron that it was worked out from.
                      type: string
                    snapshotRef:
                      nullable: true
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                consecutiveFailures:
                  nullable: true
                  description: Failed runs since the last success.
                  type: integer
                  format: int64
