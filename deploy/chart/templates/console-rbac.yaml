{{/* All that the console's own account may do. Names are listed wherever the values tell them. */}}
{{- define "kopiur.consoleRules" -}}
{{- $auth := .Values.ui.auth -}}
- apiGroups: ['']
  resources: [users]
  verbs: [impersonate]
  {{- if not $auth.userHeader }}
  resourceNames: [{{ quote $auth.anonymous.user }}]
  {{- end }}
- apiGroups: ['']
  resources: [groups]
  verbs: [impersonate]
  {{- if or $auth.allowedGroups (not $auth.userHeader) (not $auth.groupsHeader) }}
  resourceNames: {{ concat (empty $auth.userHeader | ternary list $auth.allowedGroups) $auth.anonymous.groups (list "system:authenticated") | uniq | toJson }}
  {{- end }}
{{- if $auth.impersonateExtraKeys }}
- apiGroups: [authentication.k8s.io]
  resources: [userextras/email]
  verbs: [impersonate]
{{- end }}
{{- end -}}

{{- define "kopiur.viewerRules" -}}
- apiGroups: [kopiur.home-operations.com]
  resources: {{ include "kopiur.resources" . }}
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list]
- apiGroups: ['', events.k8s.io]
  resources: [events]
  verbs: [list]
- apiGroups: ['']
  resources: [persistentvolumeclaims]
  verbs: [list]
{{- end -}}

{{- define "kopiur.editorRules" -}}
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshots]
  verbs: [create, delete]
- apiGroups: [kopiur.home-operations.com]
  resources: [restores]
  verbs: [create]
- apiGroups: [kopiur.home-operations.com]
  resources: {{ without (include "kopiur.resources" . | fromJsonArray) "snapshots" "restores" | toJson }}
  verbs: [patch]
- apiGroups: ['']
  resources: [persistentvolumeclaims]
  verbs: [list]
{{- end -}}

{{- define "kopiur.doctorRules" -}}
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "kopiur.fullname" . }}-controller]
  verbs: [get]
{{- end -}}

{{- if include "kopiur.hasConsole" . }}
{{- include "kopiur.checkConsole" . }}
{{- $ui := .Values.ui }}
{{- $name := printf "%s-ui" (include "kopiur.fullname" .) }}
{{- $labels := include "kopiur.labels" (list . "ui") }}
{{- $account := include "kopiur.consoleAccount" . }}
{{- if $ui.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- merge (include "kopiur.metadata" (list . "ui" $account) | fromYaml) (pick $ui.serviceAccount "annotations") | toYaml | nindent 2 }}
automountServiceAccountToken: {{ $ui.serviceAccount.automount }}
{{- end }}
{{ include "kopiur.grant" (dict "root" . "component" "ui" "name" $name "clusterWide" true "account" $account "rules" (include "kopiur.consoleRules" .)) }}
{{- if $ui.rbac.browseRole }}
{{ include "kopiur.grant" (dict "root" . "component" "ui" "name" (printf "%s-browse" $name) "clusterWide" true "rules" (include "kopiur.browseRules" .)) }}
{{- end }}
{{- if $ui.rbac.userRoles }}
{{ include "kopiur.grant" (dict "root" . "component" "ui" "name" (printf "%s-doctor" $name) "clusterWide" false "rules" (include "kopiur.doctorRules" .)) }}
{{- range list "viewer" "editor" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-{{ . }}
  labels: {{- $labels | nindent 4 }}
    rbac.kopiur.home-operations.com/aggregate-to-ui-user: 'true'
rules: {{- include (printf "kopiur.%sRules" .) $ | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-user
  labels: {{- $labels | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.kopiur.home-operations.com/aggregate-to-ui-user: 'true'
{{- end }}
{{- $everyone := list }}
{{- range $index, $binding := $ui.rbac.bindings }}
{{- $subjects := list }}
{{- range $kind, $names := dict "Group" .groups "User" .users }}
{{- range $names }}{{ $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" $kind "name" .) }}{{ end }}
{{- end }}
{{- $everyone = concat $everyone $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name | default (printf "%s-%s-%d" $name .role $index) | quote }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-{{ .role }}}
subjects: {{- toYaml $subjects | nindent 2 }}
{{- end }}
{{- with $everyone }}
---
# Without it, nobody could be told whether passes run.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "kopiur.metadata" (list $ "ui" (printf "%s-doctor" $name)) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-doctor}
subjects: {{- uniq . | toYaml | nindent 2 }}
{{- end }}
{{- end }}
