{{- define "kopiur.hookRules" -}}
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list]
# An exec over WebSocket is a GET.
- apiGroups: ['']
  resources: [pods/exec]
  verbs: [get, create]
{{- end -}}

{{- $name := printf "%s-hook" (include "kopiur.fullname" .) -}}
# The only account that may exec into pods. Only the Jobs of workloadExec hooks and the relays of streams run as it.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "kopiur.metadata" (list . "hook" $name) | nindent 2 }}
{{ include "kopiur.grant" (dict "root" . "component" "hook" "name" $name "account" $name "clusterWide" (eq .Values.installScope "cluster") "rules" (include "kopiur.hookRules" .)) }}
