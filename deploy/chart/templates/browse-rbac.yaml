{{- define "kopiur.browseRules" -}}
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshots, snapshotpolicies, repositories{{ if eq .Values.installScope "cluster" }}, clusterrepositories{{ end }}]
  verbs: [get, list]
# The session runs the mover image, which the controller's CronJob names.
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, create, delete]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list]
- apiGroups: ['']
  resources: [pods/log, configmaps]
  verbs: [get]
- apiGroups: ['']
  resources: [pods/exec]
  verbs: [get, create]
{{- end -}}

{{- if .Values.rbac.browseRole }}
{{ include "kopiur.grant" (dict "root" . "component" "browse" "name" (printf "%s-browse" (include "kopiur.fullname" .)) "clusterWide" (eq .Values.installScope "cluster") "rules" (include "kopiur.browseRules" .)) }}
{{- end }}
