{{/*
A role and its binding. Takes a dict of root, component, name, rules and clusterWide, and the ServiceAccount to
bind as account. Without an account the role is left unbound.
*/}}
{{- define "kopiur.grant" -}}
{{- $kind := .clusterWide | ternary "ClusterRole" "Role" -}}
{{- $metadata := include "kopiur.metadata" (list .root .component .name) | fromYaml -}}
{{- if .clusterWide }}{{ $metadata = omit $metadata "namespace" }}{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- trim .rules | nindent 2 }}
{{- if .account }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
{{- end -}}
