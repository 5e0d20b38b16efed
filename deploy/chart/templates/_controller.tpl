{{- define "kopiur.periodSeconds" -}}
{{- $schedule := regexSplit "\\s+" (trim .Values.pass.schedule) -1 | join " " -}}
{{- if .Values.pass.periodSeconds -}}
{{ int .Values.pass.periodSeconds }}
{{- else if regexMatch "^\\*(/[1-9][0-9]?)? \\* \\* \\* \\*$" $schedule -}}
{{ regexFind "[0-9]+" $schedule | default "1" | atoi | mul 60 }}
{{- else -}}
{{ fail (printf "pass.schedule is %q, whose period the chart cannot tell. Set pass.periodSeconds to the longest time between two ticks." $schedule) }}
{{- end -}}
{{- end -}}

{{/* A deadline that was set cuts the default short, so that it does not kill a pass that only waits. */}}
{{- define "kopiur.staySeconds" -}}
{{- $most := ternary (sub .Values.pass.deadlineSeconds 30 | max 0) 86400 (gt (int .Values.pass.deadlineSeconds) 0) -}}
{{- if kindIs "invalid" .Values.pass.staySeconds -}}
{{ include "kopiur.periodSeconds" . | atoi | add 30 | min $most }}
{{- else if gt (int .Values.pass.staySeconds) (int $most) -}}
{{ fail "pass.staySeconds must be at most a day, and 30 seconds below pass.deadlineSeconds. Lower it, or leave it out." }}
{{- else -}}
{{ int .Values.pass.staySeconds }}
{{- end -}}
{{- end -}}

{{- define "kopiur.deadlineSeconds" -}}
{{- $usual := include "kopiur.staySeconds" . | atoi | add 60 | max (add .Values.pass.budgetSeconds 250) -}}
{{- $deadline := .Values.pass.deadlineSeconds | default $usual | int -}}
{{- if le $deadline (int .Values.pass.budgetSeconds) -}}
{{ fail "pass.deadlineSeconds must be above pass.budgetSeconds, or every busy pass would be killed. Raise it, or leave it 0." }}
{{- end -}}
{{ $deadline }}
{{- end -}}

{{/* logging.level may be a filter, such as "info,kopia=debug". Its last bare level counts, and the target kopia. */}}
{{- define "kopiur.logging" -}}
{{- $logging := dict "level" "info" "format" .Values.logging.format -}}
{{- range .Values.logging.level | nospace | splitList "," | compact -}}
{{- if not (contains "=" .) }}{{ $_ := set $logging "level" . }}{{ end -}}
{{- if has . (list "kopia=debug" "kopia=trace") }}{{ $_ := set $logging "kopia" true }}{{ end -}}
{{- end -}}
{{- toJson $logging -}}
{{- end -}}

{{/* What controller/src/settings.ts reads. */}}
{{- define "kopiur.settings" -}}
{{- $name := include "kopiur.fullname" . -}}
namespace: {{ .Release.Namespace | quote }}
scope: {{ .Values.installScope }}
leaseName: {{ $name }}-controller
budgetSeconds: {{ int .Values.pass.budgetSeconds }}
periodSeconds: {{ include "kopiur.periodSeconds" . }}
staySeconds: {{ include "kopiur.staySeconds" . }}
{{- /* An upgrade with --reuse-values has none of a later release's defaults. */}}
warmSeconds: {{ ternary 300 (int .Values.pass.warmSeconds) (kindIs "invalid" .Values.pass.warmSeconds) }}
standby: {{ .Values.pass.standby | default false }}
mover:
  image: {{ include "kopiur.image" (list . .Values.mover.image) | quote }}
  imagePullPolicy: {{ (.Values.mover.image).pullPolicy | default .Values.image.pullPolicy }}
  imagePullSecrets: {{ include "kopiur.imagePullSecrets" . }}
  extraVolumes: {{ .Values.mover.extraVolumes | default list | toJson }}
  extraVolumeMounts: {{ .Values.mover.extraVolumeMounts | default list | toJson }}
  {{- if .Values.openShift }}
  omitDefaultIds: true
  {{- end }}
hookServiceAccount: {{ $name }}-hook
features:
  credentialProjection: {{ .Values.features.credentialProjection.enabled }}
  kopiaUi: {{ .Values.features.kopiaUi.enabled }}
  stopApps: {{ (.Values.features.stopApps).enabled | default false }}
{{- if kindIs "invalid" .Values.maxConcurrentJobs }}
maxConcurrentJobs: 16
maxJobsPerNamespace: 8
{{- else }}
maxConcurrentJobs: {{ int .Values.maxConcurrentJobs }}
{{- end }}
maxConcurrentDeleteJobs: {{ int .Values.maxConcurrentDeleteJobs }}
logging: {{ include "kopiur.logging" . }}
{{- if eq (include "kopiur.tlsMode" .) "self" }}
webhookCertificate:
  secretName: {{ include "kopiur.tlsSecretName" . | quote }}
  configurationName: {{ include "kopiur.clusterName" . }}-validating
  dnsNames: {{ include "kopiur.webhookDnsNames" . }}
{{- end }}
metrics:
  configMapName: {{ $name }}-metrics
  {{- with .Values.metrics.pushUrl }}
  pushUrl: {{ quote . }}
  {{- end }}
{{- end -}}

{{/* The pod of one pass. Takes the root, and whether it is the first. */}}
{{- define "kopiur.passPod" -}}
{{- $first := index . 1 -}}
{{- with index . 0 -}}
metadata: {{- include "kopiur.podMetadata" (list . "controller" .Values) | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "kopiur.serviceAccountName" . }}
  # Whatever the account says: a pass can do nothing without its token.
  automountServiceAccountToken: true
  enableServiceLinks: false
  securityContext: {{- include "kopiur.podSecurityContext" (list . .Values) | nindent 4 }}
  {{- with include "kopiur.placement" (list . .Values) }}{{ nindent 2 . }}{{ end }}
  containers:
    - name: controller
      image: {{ include "kopiur.image" (list . dict) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      {{- /* Left to itself, Node sizes its young generation by the node's memory, which doubles the peak. */}}
      command: [node, --max-semi-space-size=8, /app/dist/controller.js]
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        {{- /* The kubelet rewrites $(X) and $$ in a value, so the JSON spells the dollar sign as an escape. */}}
        - name: KOPIUR_SETTINGS
          value: {{ include "kopiur.settings" . | fromYaml | toJson | replace "$" "\\u0024" | quote }}
        {{- if $first }}
        # Helm or a GitOps tool may be waiting for its end.
        - name: KOPIUR_WARM_LIMIT_SECONDS
          value: '60'
        {{- end }}
        {{- with include "kopiur.heartbeatEnv" . }}{{ nindent 8 . }}{{ end }}
        {{- with .Values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext: {{- toYaml .Values.securityContext | nindent 8 }}
{{- end -}}
{{- end -}}
