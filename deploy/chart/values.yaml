# Keys at the root configure the controller's pods. The webhook and the movers have sections of their own.

# cluster: manage every namespace. namespaced: manage only the release's, and read no cluster-scoped kind.
installScope: cluster

# Lets a namespaced install read its own Namespace, where the opt-in for streams is.
rbacNamespaceReadForStreamSources: false

# Leaves user and group ids to OpenShift, as its restricted-v2 policy demands. It covers the movers too.
openShift: false

nameOverride: ''
fullnameOverride: ''

# One image holds the controller, the webhook and the mover. A released chart names its own, and pins it by digest.
# With the chart of a checkout, build deploy/Dockerfile and name your copy here.
image:
  repository: localhost/kopiur-ts
  # Defaults to the chart's appVersion.
  tag: ''
  # Wins over the tag.
  digest: ''
  pullPolicy: IfNotPresent

# Movers use these too, so each Secret must also exist wherever a mover runs.
imagePullSecrets: []

crds:
  # Whether Helm brings the CRDs up to date, with a hook that runs only when they differ. Unset, it does for
  # installScope: cluster. They are never deleted, nor taken back to an earlier revision.
  upgrade: null

pass:
  # When the CronJob starts a pass.
  schedule: '* * * * *'
  # The time between two ticks. Needed only if the schedule is not "* * * * *" or "*/N * * * *".
  periodSeconds: 0
  # How long a pass lingers for work in flight. An idle pass exits at once.
  budgetSeconds: 50
  # For this long after an install, or after a person makes or edits an object, passes are warm: each stays until the
  # next, so that new work starts within seconds. 0 turns that off.
  warmSeconds: 300
  # Keeps them warm always. docs/performance.md has the cost.
  standby: false
  # How long a pass may stay for the next one, when it is warm, a thaw is owed or a restore runs. Without a number, the
  # period plus 30 seconds. 0 holds it to its budget.
  staySeconds: null
  # Kubernetes ends a pass that is older than this. 0 means the budget plus 250 seconds, or a minute beyond its stay.
  deadlineSeconds: 0
  # Stops the ticks, and with them every schedule.
  suspend: false

# Caps on Jobs across the cluster. 0 means no cap. Without a number, 16 backups run at once, at most 8 in one namespace.
maxConcurrentJobs: null
maxConcurrentDeleteJobs: 0

# For the controller, the webhook and the movers.
logging:
  # trace, debug, info, warn or error. Add ",kopia=debug" for kopia's own output in the movers' logs.
  level: info
  # text or json
  format: text

# Each of these lets the controller write Secrets.
features:
  credentialProjection:
    enabled: false
  kopiaUi:
    enabled: false
  # Rollbacks. The controller may then scale Deployments and StatefulSets, and an admission policy keeps new pods off
  # a claim while it is rolled back. Whoever may create a Restore in a namespace can then stop its apps for a while.
  stopApps:
    enabled: false

rbac:
  # An unbound role, <release>-browse, with what `kopiur ls`, `cat`, `download` and `browse` need.
  browseRole: false

serviceAccount:
  create: true
  # For other pods that use the account. A pass always mounts its token.
  automount: true
  name: ''
  annotations: {}

# Enough for some 2,000 Snapshots; add 5Mi for each 1,000 more. There is no limit, because a pass that outgrows one
# is killed every minute, and then no backup starts. docs/performance.md has the figures.
resources:
  requests:
    cpu: 50m
    memory: 96Mi
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ''
podLabels: {}
podAnnotations: {}
extraEnv: []

mover:
  # Keys left out come from `image`.
  image: {}
  # Mounted in every mover. A `filesystem` backend without a `volume` needs its path mounted here.
  extraVolumes: []
  extraVolumeMounts: []

webhook:
  # Without the webhook, the controller still validates every object before it acts.
  enabled: true
  # standalone: a Deployment. knative: a Knative Service that scales to zero. external: you host it.
  hosting: standalone
  # For knative and external: the https:// address of /validate, as the API server reaches it.
  url: ''
  # The base64 of the CA's PEM. For tls.mode manual, and for a url that no public CA vouches for.
  caBundle: ''
  failurePolicy: Fail
  timeoutSeconds: 10
  port: 8443
  replicaCount: 1
  tls:
    # For standalone hosting. self: the controller issues and renews it. Or cert-manager, or manual.
    mode: self
    # Defaults to <release>-webhook-tls.
    secretName: ''
  certManager:
    # Left empty, the chart adds a CA of its own.
    issuerRef: {}
  # Requires this token of every caller. The API server must be set up to send it.
  bearerToken:
    secretName: ''
    key: token
  knative:
    minScale: 0
    maxScale: 3
  # The same ServiceMonitor as monitoring.serviceMonitor. It also takes interval, scrapeTimeout and labels, which win.
  serviceMonitor:
    enabled: false
  # livenessProbe and readinessProbe replace those of a standalone webhook. {} drops one.
  podDisruptionBudget:
    enabled: false
    maxUnavailable: 1
  # Keys left out come from `image`.
  image: {}
  resources:
    requests:
      cpu: 10m
      memory: 48Mi
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ''
  podLabels: {}
  podAnnotations: {}
  extraEnv: []

# The web console. It has no login: your proxy signs people in, and it acts as them. See docs/console.md.
ui:
  enabled: false
  # standalone: a Deployment. knative: a cluster-local Knative Service that scales to zero.
  hosting: standalone
  replicaCount: 1
  port: 8090
  # /healthz, /readyz and /metrics.
  opsPort: 8091
  auth:
    # The headers in which the proxy names the user.
    userHeader: ''
    groupsHeader: ''
    emailHeader: ''
    # delimited, json or base64Json
    groupsFormat: delimited
    groupsSeparator: ','
    # If set, all other groups are dropped.
    allowedGroups: []
    # [email] passes the address on to the API server's audit log.
    impersonateExtraKeys: []
    # The proxy must send this Secret's value as X-Kopiur-Proxy-Token.
    proxySecret:
      existingSecret: ''
      key: token
    # Without the Secret, whoever reaches the port can be any user.
    acknowledgeNoProxySecret: false
    # One user for everybody. With a userHeader, only under fallback, for requests that lack that header.
    anonymous:
      enabled: false
      user: ''
      groups: []
      fallback: false
  # The pods that read backups. The limits count for each replica.
  session:
    ttl: 15m
    readyTimeout: 300s
    maxStarts: 4
    maxExecPerIdentity: 4
    maxExecGlobal: 64
  download:
    maxBytes: 1073741824
    chunkTimeout: 60s
  limits:
    maxManifestBytes: 67108864
    snapshotListCap: 5000
  rbac:
    # The roles <release>-ui-viewer, -editor, -user and -doctor.
    userRoles: true
    # An unbound role, <release>-ui-browse. It gives away a namespace's Secrets.
    browseRole: false
    # Across the cluster. Each is {role: user, viewer or editor, groups, users, name}.
    bindings: []
    # Lets these subjects, each {kind: User or Group, name}, exec only a session's own command.
    execPolicy:
      enabled: false
      subjects: []
      # They may run anything in pods whose names start with one of these.
      extraPodPrefixes: []
  # Each selector is {namespaceSelector, podSelector}.
  networkPolicy:
    enabled: false
    proxySelector: {}
    monitoringSelector: {}
  tls:
    # A kubernetes.io/tls Secret, to serve HTTPS on ui.port.
    existingSecret: ''
  service:
    type: ClusterIP
    annotations: {}
    labels: {}
  serviceAccount:
    create: true
    name: ''
    # For other pods that use the account. The console always mounts its token.
    automount: true
    annotations: {}
  knative:
    minScale: 0
    maxScale: 3
  # It also takes interval, scrapeTimeout and labels.
  serviceMonitor:
    enabled: false
  # livenessProbe and readinessProbe replace those of a standalone console. {} drops one.
  podDisruptionBudget:
    enabled: false
    maxUnavailable: 1
  # Keys left out come from `image`.
  image: {}
  resources:
    requests:
      cpu: 10m
      memory: 96Mi
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ''
  podLabels: {}
  podAnnotations: {}
  extraEnv: []

metrics:
  # The standalone webhook serves the last pass's metrics here.
  port: 8081
  # A Pushgateway-style URL that each pass pushes to, for installs with no resident webhook.
  pushUrl: ''

# Each pass that runs to its end calls this URL, so that a monitor outside the cluster notices when passes stop.
heartbeat:
  url: ''
  # In place of url: a Secret in the release's namespace.
  urlSecretRef:
    name: ''
    key: url

monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    scrapeTimeout: ''
    labels: {}
    relabelings: []
    metricRelabelings: []
  prometheusRule:
    enabled: false
    labels: {}
    backupStaleAfterSeconds: 172800
  dashboards:
    enabled: false
    # Defaults to the release's.
    namespace: ''
    # The label by which Grafana's sidecar finds the ConfigMap.
    label: grafana_dashboard
    labelValue: '1'
    labels: {}
    annotations: {}
    folderAnnotation: ''
    folder: ''
    grafanaOperator:
      enabled: false
      folder: ''
      resyncPeriod: 10m
      matchLabels: {}
      allowCrossNamespaceImport: true

# For the controller, the webhook and the console. imagePullSecrets, tolerations, topologySpreadConstraints, podLabels and
# podAnnotations are joined with their own. nodeSelector, affinity and priorityClassName are fallbacks.
# commonLabels go on every object.
global: {}
