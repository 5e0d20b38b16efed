{{/* What the webhook's container has in both kinds of hosting. It ends inside `env`, for the caller to add to. */}}
{{- define "kopiur.webhookContainer" -}}
{{- $webhook := .Values.webhook -}}
name: webhook
image: {{ include "kopiur.image" (list . $webhook.image) | quote }}
imagePullPolicy: {{ ($webhook.image).pullPolicy | default .Values.image.pullPolicy }}
# Without the flag, V8 lets garbage pile up past a small memory limit before it collects.
command: [node, --optimize-for-size, /app/dist/webhook.js]
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml $webhook.resources | nindent 2 }}
env:
  - name: KOPIUR_LOG_LEVEL
    value: {{ .Values.logging.level }}
  - name: KOPIUR_LOG_FORMAT
    value: {{ .Values.logging.format }}
  - name: KOPIUR_NAMESPACE
    value: {{ quote .Release.Namespace }}
  - name: KOPIUR_SCOPE
    value: {{ .Values.installScope }}
  {{- with $webhook.bearerToken.secretName }}
  - name: KOPIUR_WEBHOOK_TOKEN
    valueFrom:
      secretKeyRef:
        name: {{ quote . }}
        key: {{ quote $webhook.bearerToken.key }}
  {{- end }}
  {{- with $webhook.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
