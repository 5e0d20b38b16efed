{{- /*
Helm never upgrades crds/. As templates, CRDs would be refused where no release owns them yet, and a rollback would drop
fields. So this hook applies them, only when they differ. Its rights go when it ends.
*/}}
{{- $crds := dict }}
{{- if include "kopiur.upgradesCrds" . }}{{ $crds = include "kopiur.outdatedCrds" . | fromJson }}{{ end }}
{{- if $crds }}
{{- $metadata := include "kopiur.crdHookMetadata" (list . 0) }}
{{- $name := (fromYaml $metadata).name }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- nindent 2 $metadata }}
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- nindent 2 $metadata }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ keys $crds | sortAlpha | toJson }}
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "kopiur.crdHookMetadata" (list . 1) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- nindent 2 $metadata }}
  namespace: {{ quote .Release.Namespace }}
data:
  apply-crds.mjs: {{ .Files.Get "hooks/apply-crds.mjs" | toJson }}
  {{- range $crd, $definition := $crds }}
  {{ $crd }}.json: {{ toJson $definition | toJson }}
  {{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "kopiur.crdHookMetadata" (list . 2) | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ include "kopiur.deadlineSeconds" . }}
  template:
    metadata: {{- include "kopiur.podMetadata" (list . "crds" .Values) | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      securityContext: {{- include "kopiur.podSecurityContext" (list . .Values) | nindent 8 }}
      {{- with include "kopiur.placement" (list . .Values) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: apply
          image: {{ include "kopiur.image" (list . dict) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, /crds/apply-crds.mjs]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: TOKEN_FILE
              value: /var/run/secrets/kubernetes.io/serviceaccount/token
            - name: NODE_EXTRA_CA_CERTS
              value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - name: crds
              mountPath: /crds
      volumes:
        - name: crds
          configMap:
            name: {{ $name }}
{{- end }}
