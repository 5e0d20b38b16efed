{{- $name := include "kopiur.fullname" . }}
{{- $monitor := .Values.monitoring.serviceMonitor }}
{{- /* One pod serves all metrics, so there is one ServiceMonitor. */}}
{{- if .Values.webhook.serviceMonitor.enabled }}
{{- $monitor = merge (pick .Values.webhook.serviceMonitor "interval" "scrapeTimeout" "labels" | deepCopy) $monitor }}
{{- end }}
{{- $rule := .Values.monitoring.prometheusRule }}
{{- $dashboard := .Values.monitoring.dashboards }}
{{- $isScraped := and .Values.webhook.enabled (eq .Values.webhook.hosting "standalone") }}
{{- if or $monitor.enabled .Values.webhook.serviceMonitor.enabled }}
{{- if not $isScraped }}
{{- fail "A ServiceMonitor needs the standalone webhook, whose pod serves the metrics. Turn it off, and set metrics.pushUrl instead." }}
{{- end }}
{{- $metadata := include "kopiur.metadata" (list . "webhook" $name) | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge $metadata (dict "labels" $monitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "kopiur.selectorLabels" (list . "webhook") | nindent 6 }}
  endpoints:
    - port: metrics
      # A series' namespace is that of its object, not that of the pod which serves it.
      honorLabels: true
      {{- range $key := list "interval" "scrapeTimeout" "relabelings" "metricRelabelings" }}
      {{- with get $monitor $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
{{- if $rule.enabled }}
{{- $metadata := include "kopiur.metadata" (list . "controller" $name) | fromYaml }}
{{- $silent := include "kopiur.periodSeconds" . | atoi | mul 2 | add (include "kopiur.deadlineSeconds" . | atoi) }}
{{- $rules := .Files.Get "monitoring/rules.yaml" | replace "SILENT_SECONDS" (toString $silent) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- merge $metadata (dict "labels" $rule.labels) | toYaml | nindent 2 }}
spec: {{- $rules | replace "STALE_SECONDS" (toString (int $rule.backupStaleAfterSeconds)) | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if $dashboard.enabled }}
{{- $metadata := include "kopiur.metadata" (list . "controller" (printf "%s-dashboard" $name)) | fromYaml }}
{{- $metadata = merge $metadata (pick $dashboard "labels" "annotations" | deepCopy) }}
{{- with $dashboard.namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
{{- $json := .Files.Get "monitoring/dashboard.yaml" | fromYaml | toJson }}
---
{{- if $dashboard.grafanaOperator.enabled }}
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  instanceSelector:
    matchLabels: {{ toJson $dashboard.grafanaOperator.matchLabels }}
  allowCrossNamespaceImport: {{ $dashboard.grafanaOperator.allowCrossNamespaceImport }}
  {{- with $dashboard.grafanaOperator.resyncPeriod }}
  resyncPeriod: {{ quote . }}
  {{- end }}
  {{- with $dashboard.grafanaOperator.folder | default $dashboard.folder }}
  folder: {{ quote . }}
  {{- end }}
  json: {{ toJson $json }}
{{- else }}
{{- $metadata = merge $metadata (dict "labels" (dict $dashboard.label (toString $dashboard.labelValue))) }}
{{- with $dashboard.folder }}
{{- $metadata = merge $metadata (dict "annotations" (dict ($dashboard.folderAnnotation | default "grafana_folder") .)) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
data:
  kopiur.json: {{ toJson $json }}
{{- end }}
{{- end }}
