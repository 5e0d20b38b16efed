{{/* Takes (list hook weight), where hook is the dict of kopiur.scriptHook. */}}
{{- define "kopiur.hookMetadata" -}}
{{- $hook := first . -}}
name: {{ include "kopiur.clusterName" $hook.root | trunc (sub 62 (len $hook.component) | int) | trimSuffix "-" }}-{{ $hook.component }}
labels: {{- include "kopiur.labels" (list $hook.root $hook.component) | nindent 2 }}
annotations:
  helm.sh/hook: {{ $hook.events }}
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}

{{/*
A Helm hook that runs a script of hooks/ in a Job, with rights that go when it ends. Takes a dict of root, component, events,
script, rules and clusterWide, and as files a dict of values to put beside the script as JSON.
*/}}
{{- define "kopiur.scriptHook" -}}
{{- $ := .root -}}
{{- $metadata := include "kopiur.hookMetadata" (list . 0) -}}
{{- $name := (fromYaml $metadata).name -}}
{{- $role := .clusterWide | ternary "ClusterRole" "Role" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- nindent 2 $metadata }}
  namespace: {{ quote $.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata: {{- nindent 2 $metadata }}
  {{- if not .clusterWide }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata: {{- include "kopiur.hookMetadata" (list . 1) | nindent 2 }}
  {{- if not .clusterWide }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ quote $.Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- nindent 2 $metadata }}
  namespace: {{ quote $.Release.Namespace }}
data:
  {{- range list "api.mjs" .script }}
  {{ . }}: {{ printf "hooks/%s" . | $.Files.Get | toJson }}
  {{- end }}
  {{- range $file, $value := .files }}
  {{ $file }}.json: {{ toJson $value | toJson }}
  {{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "kopiur.hookMetadata" (list . 2) | nindent 2 }}
  namespace: {{ quote $.Release.Namespace }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ include "kopiur.deadlineSeconds" $ }}
  template:
    metadata: {{- include "kopiur.podMetadata" (list $ .component $.Values) | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      securityContext: {{- include "kopiur.podSecurityContext" (list $ $.Values) | nindent 8 }}
      {{- with include "kopiur.placement" (list $ $.Values) }}{{ nindent 6 . }}{{ end }}
      containers:
        - name: {{ .component }}
          image: {{ include "kopiur.image" (list $ dict) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [node, /hook/{{ .script }}]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: TOKEN_FILE
              value: /var/run/secrets/kubernetes.io/serviceaccount/token
            - name: NODE_EXTRA_CA_CERTS
              value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
            {{- range $.Values.extraEnv }}
            {{- if not (has .name (list "TOKEN_FILE" "NODE_EXTRA_CA_CERTS")) }}{{ list . | toYaml | nindent 12 }}{{ end }}
            {{- end }}
          resources: {{- toYaml $.Values.resources | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts:
            - name: hook
              mountPath: /hook
      volumes:
        - name: hook
          configMap:
            name: {{ $name }}
{{- end -}}
