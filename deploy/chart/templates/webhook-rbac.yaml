{{- define "kopiur.webhookRules" -}}
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshotpolicies, repositories{{ if eq .Values.installScope "cluster" }}, clusterrepositories{{ end }}]
  verbs: [get, list]
- apiGroups: ['']
  resources: [pods, persistentvolumeclaims]
  verbs: [list]
{{- if eq .Values.installScope "cluster" }}
- apiGroups: ['']
  resources: [namespaces]
  verbs: [get]
{{- end }}
{{- end -}}

{{- define "kopiur.metricsRelayRules" -}}
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [{{ include "kopiur.fullname" . }}-metrics]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "kopiur.fullname" . }}-controller]
  verbs: [get]
{{- end -}}

{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "kopiur.fullname" .) }}
{{- $webhook := dict "root" . "component" "webhook" "account" $name }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
{{ include "kopiur.grant" (merge (dict "name" $name "clusterWide" (eq .Values.installScope "cluster") "rules" (include "kopiur.webhookRules" .)) $webhook) }}
{{- if eq .Values.webhook.hosting "standalone" }}
{{ include "kopiur.grant" (merge (dict "name" (printf "%s-metrics" $name) "clusterWide" false "rules" (include "kopiur.metricsRelayRules" .)) $webhook) }}
{{- end }}
{{- end }}
