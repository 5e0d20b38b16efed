# Generated from deploy/chart. To update it: npx vitest run --project api chart.test -u
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kopiur-controller
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
automountServiceAccountToken: true
---
# The only account that may exec into pods. Only the Jobs of workloadExec hooks and the relays of streams run as it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kopiur-hook
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: hook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kopiur-webhook
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-controller
rules:
  - apiGroups: [kopiur.home-operations.com]
    resources:
      - clusterrepositories
      - repositories
      - snapshotpolicies
      - snapshots
      - snapshotschedules
      - restores
      - maintenances
      - repositoryreplications
      - snapshotreplications
    verbs: [get, list, patch]
  - apiGroups: [kopiur.home-operations.com]
    resources:
      - clusterrepositories/status
      - repositories/status
      - snapshotpolicies/status
      - snapshots/status
      - snapshotschedules/status
      - restores/status
      - maintenances/status
      - repositoryreplications/status
      - snapshotreplications/status
    verbs: [patch]
  - apiGroups: [kopiur.home-operations.com]
    resources: [snapshots, maintenances]
    verbs: [create, delete]
  # For one second at a time, to learn what has changed.
  - apiGroups: [kopiur.home-operations.com]
    resources: [snapshots]
    verbs: [watch]
  # Some clusters require this of whoever sets blockOwnerDeletion.
  - apiGroups: [kopiur.home-operations.com]
    resources: [snapshots/finalizers]
    verbs: [update]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, delete]
  - apiGroups: ['']
    resources: [pods/log, secrets, configmaps, serviceaccounts]
    verbs: [get]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [get, list, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, volumeattachments]
    verbs: [get, list]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotclasses, volumesnapshotcontents]
    verbs: [get, list]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get, list, create, delete]
  - apiGroups: [groupsnapshot.storage.k8s.io]
    resources: [volumegroupsnapshotclasses]
    verbs: [get, list]
  - apiGroups: [groupsnapshot.storage.k8s.io]
    resources: [volumegroupsnapshots]
    verbs: [get, list, create, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - clusterrepositories.kopiur.home-operations.com
      - repositories.kopiur.home-operations.com
      - snapshotpolicies.kopiur.home-operations.com
      - snapshots.kopiur.home-operations.com
      - snapshotschedules.kopiur.home-operations.com
      - restores.kopiur.home-operations.com
      - maintenances.kopiur.home-operations.com
      - repositoryreplications.kopiur.home-operations.com
      - snapshotreplications.kopiur.home-operations.com
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-ca-injection
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [kopiur-validating]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: hook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-hook
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  # An exec over WebSocket is a GET.
  - apiGroups: ['']
    resources: [pods/exec]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-webhook
rules:
  - apiGroups: [kopiur.home-operations.com]
    resources: [snapshotpolicies, repositories, clusterrepositories]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [pods, persistentvolumeclaims]
    verbs: [list]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kopiur-controller
subjects:
  - kind: ServiceAccount
    name: kopiur-controller
    namespace: "kopiur-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-ca-injection
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kopiur-ca-injection
subjects:
  - kind: ServiceAccount
    name: kopiur-controller
    namespace: "kopiur-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: hook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-hook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kopiur-hook
subjects:
  - kind: ServiceAccount
    name: kopiur-hook
    namespace: "kopiur-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kopiur-webhook
subjects:
  - kind: ServiceAccount
    name: kopiur-webhook
    namespace: "kopiur-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-controller-state
  namespace: kopiur-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kopiur-controller]
    verbs: [get, patch]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [kopiur-metrics]
    verbs: [patch]
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: ["kopiur-webhook-tls"]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-webhook-metrics
  namespace: kopiur-system
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [kopiur-metrics]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kopiur-controller]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-controller-state
  namespace: kopiur-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kopiur-controller-state
subjects:
  - kind: ServiceAccount
    name: kopiur-controller
    namespace: "kopiur-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
  name: kopiur-webhook-metrics
  namespace: kopiur-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kopiur-webhook-metrics
subjects:
  - kind: ServiceAccount
    name: kopiur-webhook
    namespace: "kopiur-system"
---
apiVersion: v1
kind: Service
metadata:
  name: kopiur-webhook
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/instance: "kopiur"
    app.kubernetes.io/component: webhook
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8081, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kopiur-webhook
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: kopiur
      app.kubernetes.io/instance: "kopiur"
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/instance: kopiur
        app.kubernetes.io/name: kopiur
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: kopiur-webhook
      enableServiceLinks: false
      # The sleep before the stop, and then the longest that the API server waits for an answer.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: webhook
          image: "localhost/kopiur-ts:0.1.0"
          imagePullPolicy: IfNotPresent
          # Without the flag, V8 lets garbage pile up past a small memory limit before it collects.
          command: [node, --optimize-for-size, /app/dist/webhook.js]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 10m
              memory: 48Mi
          env:
            - name: KOPIUR_LOG_LEVEL
              value: info
            - name: KOPIUR_LOG_FORMAT
              value: text
            - name: KOPIUR_NAMESPACE
              value: "kopiur-system"
            - name: KOPIUR_SCOPE
              value: cluster
            - name: PORT
              value: "8443"
            - name: KOPIUR_TLS_CERT_FILE
              value: /tls/tls.crt
            - name: KOPIUR_TLS_KEY_FILE
              value: /tls/tls.key
            - name: KOPIUR_METRICS_PORT
              value: "8081"
            - name: KOPIUR_METRICS_CONFIGMAP
              value: kopiur-metrics
            - name: KOPIUR_LEASE
              value: kopiur-controller
          ports:
            - name: https
              containerPort: 8443
            - name: metrics
              containerPort: 8081
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 10
          lifecycle:
            # Requests keep coming until every node has learnt that this pod is going.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: "kopiur-webhook-tls"
            # Not the CA's key, which the Secret also holds in the self mode.
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
---
# The first pass issues the webhook's certificate. As a post-install hook it would deadlock `helm install --wait`.
# A Job cannot be changed, and `helm template` always says revision 1, so the name also has a digest of the spec.
apiVersion: batch/v1
kind: Job
metadata:
  name: kopiur-first-pass-1-3acf
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
spec:
  backoffLimit: 4
  activeDeadlineSeconds: 300
  template:
    metadata:
      labels:
        app.kubernetes.io/component: controller
        app.kubernetes.io/instance: kopiur
        app.kubernetes.io/name: kopiur
        app.kubernetes.io/version: 0.1.0
    spec:
      restartPolicy: Never
      serviceAccountName: kopiur-controller
      # Whatever the account says: a pass can do nothing without its token.
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "localhost/kopiur-ts:0.1.0"
          imagePullPolicy: IfNotPresent
          command: [node, --max-semi-space-size=8, /app/dist/controller.js]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: KOPIUR_SETTINGS
              value: "{\"budgetSeconds\":50,\"features\":{\"credentialProjection\":false,\"kopiaUi\":false,\"stopApps\":false},\"hookServiceAccount\":\"kopiur-hook\",\"leaseName\":\"kopiur-controller\",\"logging\":{\"format\":\"text\",\"level\":\"info\"},\"maxConcurrentDeleteJobs\":0,\"maxConcurrentJobs\":16,\"maxJobsPerNamespace\":8,\"metrics\":{\"configMapName\":\"kopiur-metrics\"},\"mover\":{\"extraVolumeMounts\":[],\"extraVolumes\":[],\"image\":\"localhost/kopiur-ts:0.1.0\",\"imagePullPolicy\":\"IfNotPresent\",\"imagePullSecrets\":[]},\"namespace\":\"kopiur-system\",\"periodSeconds\":60,\"scope\":\"cluster\",\"standby\":false,\"staySeconds\":90,\"warmSeconds\":300,\"webhookCertificate\":{\"configurationName\":\"kopiur-validating\",\"dnsNames\":[\"kopiur-webhook.kopiur-system.svc\",\"kopiur-webhook.kopiur-system.svc.cluster.local\"],\"secretName\":\"kopiur-webhook-tls\"}}"
            # Helm or a GitOps tool may be waiting for its end.
            - name: KOPIUR_WARM_LIMIT_SECONDS
              value: '60'
          resources:
            requests:
              cpu: 50m
              memory: 96Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: kopiur-controller
  namespace: "kopiur-system"
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
spec:
  schedule: "* * * * *"
  suspend: false
  # The Lease keeps passes apart. Under Forbid, a pass on a dead node, whose Job never ends, would stop every backup.
  concurrencyPolicy: Allow
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 2
  jobTemplate:
    metadata:
      labels:
        app.kubernetes.io/component: controller
        app.kubernetes.io/instance: kopiur
        app.kubernetes.io/name: kopiur
        app.kubernetes.io/version: 0.1.0
    spec:
      # The next tick is the retry. The deadline also bounds how many passes that cannot start wait at once.
      backoffLimit: 0
      activeDeadlineSeconds: 300
      # A failed Job keeps KubeJobFailed firing. This leaves the last one to look at, however rare the ticks are.
      ttlSecondsAfterFinished: 600
      template:
        metadata:
          labels:
            app.kubernetes.io/component: controller
            app.kubernetes.io/instance: kopiur
            app.kubernetes.io/name: kopiur
            app.kubernetes.io/version: 0.1.0
        spec:
          restartPolicy: Never
          serviceAccountName: kopiur-controller
          # Whatever the account says: a pass can do nothing without its token.
          automountServiceAccountToken: true
          enableServiceLinks: false
          securityContext:
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: controller
              image: "localhost/kopiur-ts:0.1.0"
              imagePullPolicy: IfNotPresent
              command: [node, --max-semi-space-size=8, /app/dist/controller.js]
              terminationMessagePolicy: FallbackToLogsOnError
              env:
                - name: KOPIUR_SETTINGS
                  value: "{\"budgetSeconds\":50,\"features\":{\"credentialProjection\":false,\"kopiaUi\":false,\"stopApps\":false},\"hookServiceAccount\":\"kopiur-hook\",\"leaseName\":\"kopiur-controller\",\"logging\":{\"format\":\"text\",\"level\":\"info\"},\"maxConcurrentDeleteJobs\":0,\"maxConcurrentJobs\":16,\"maxJobsPerNamespace\":8,\"metrics\":{\"configMapName\":\"kopiur-metrics\"},\"mover\":{\"extraVolumeMounts\":[],\"extraVolumes\":[],\"image\":\"localhost/kopiur-ts:0.1.0\",\"imagePullPolicy\":\"IfNotPresent\",\"imagePullSecrets\":[]},\"namespace\":\"kopiur-system\",\"periodSeconds\":60,\"scope\":\"cluster\",\"standby\":false,\"staySeconds\":90,\"warmSeconds\":300,\"webhookCertificate\":{\"configurationName\":\"kopiur-validating\",\"dnsNames\":[\"kopiur-webhook.kopiur-system.svc\",\"kopiur-webhook.kopiur-system.svc.cluster.local\"],\"secretName\":\"kopiur-webhook-tls\"}}"
              resources:
                requests:
                  cpu: 50m
                  memory: 96Mi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kopiur-validating
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: kopiur
    app.kubernetes.io/name: kopiur
    app.kubernetes.io/version: 0.1.0
webhooks:
  - name: validate.kopiur.home-operations.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        name: kopiur-webhook
        namespace: "kopiur-system"
        path: /validate
    rules:
      - apiGroups: [kopiur.home-operations.com]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources:
          - clusterrepositories
          - repositories
          - snapshotpolicies
          - snapshots
          - snapshotschedules
          - restores
          - maintenances
          - repositoryreplications
          - snapshotreplications
    # With these, a webhook that is down stops no backup and no finalizer.
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:kopiur-system:kopiur-controller'
      - name: changes-what-is-validated
        expression: >-
          request.operation != 'UPDATE'
          || object.?spec != oldObject.?spec
          || object.metadata.?labels != oldObject.metadata.?labels
          || object.metadata.?annotations != oldObject.metadata.?annotations
