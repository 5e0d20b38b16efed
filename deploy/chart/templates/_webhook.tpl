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
    value: {{ (include "kopiur.logging" . | fromJson).level }}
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

{{/*
Takes (list values key default): the user's probe of that name, or else the default. An empty one drops the probe. The Rust
operator's chart merges a probe over its own, so values written for it may leave out the handler, or the handler's port.
*/}}
{{- define "kopiur.probe" -}}
{{- $own := first . -}}
{{- $key := index . 1 -}}
{{- $default := last . -}}
{{- with hasKey $own $key | ternary (get $own $key) $default -}}
{{- $probe := deepCopy . -}}
{{- if not (pick $probe "httpGet" "tcpSocket" "exec" "grpc") -}}
{{- $_ := set $probe "httpGet" $default.httpGet -}}
{{- else if and (hasKey $probe "httpGet") (not $probe.httpGet.port) -}}
{{- $_ := set $probe "httpGet" (merge $probe.httpGet (hasKey $own "opsPort" | ternary $default.httpGet (dict "path" $default.httpGet.path "port" "https" "scheme" "HTTPS"))) -}}
{{- end -}}
{{ dict $key $probe | toYaml }}
{{- end -}}
{{- end -}}
