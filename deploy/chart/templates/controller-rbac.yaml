{{- define "kopiur.controllerRules" -}}
{{- $resources := include "kopiur.resources" . | fromJsonArray -}}
- apiGroups: [kopiur.home-operations.com]
  resources: {{- toYaml $resources | nindent 4 }}
  verbs: [get, list, patch]
- apiGroups: [kopiur.home-operations.com]
  resources:
    {{- range $resources }}
    - {{ . }}/status
    {{- end }}
  verbs: [patch]
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshots, maintenances]
  verbs: [create, delete]
# For one second at a time, to learn what has changed.
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshots]
  verbs: [watch]
# Some clusters require this of whoever sets blockOwnerDeletion.
- apiGroups: [kopiur.home-operations.com]
  resources: [snapshots/finalizers]
  verbs: [update]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, create, patch, delete]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, delete]
- apiGroups: ['']
  resources: [pods/log, secrets, configmaps, serviceaccounts]
  verbs: [get]
- apiGroups: ['']
  resources: [persistentvolumeclaims]
  verbs: [get, list, create, patch, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- if or .Values.features.credentialProjection.enabled .Values.features.kopiaUi.enabled }}
- apiGroups: ['']
  resources: [secrets]
  verbs: [list, create, patch, delete]
{{- end }}
{{- if .Values.features.kopiaUi.enabled }}
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, create, patch, delete]
- apiGroups: ['']
  resources: [services]
  verbs: [get, list, create, patch, delete]
{{- end }}
{{- if (.Values.features.stopApps).enabled }}
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [patch]
# A safety backup is put back by a Restore of its own.
- apiGroups: [kopiur.home-operations.com]
  resources: [restores]
  verbs: [create, delete]
{{- end }}
{{- if eq .Values.installScope "cluster" }}
- apiGroups: ['']
  resources: [namespaces]
  verbs: [get, list]
- apiGroups: ['']
  resources: [persistentvolumes]
  verbs: [get, list, patch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, volumeattachments]
  verbs: [get, list]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshotclasses, volumesnapshotcontents]
  verbs: [get, list]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshots]
  verbs: [get, list, create, delete]
- apiGroups: [groupsnapshot.storage.k8s.io]
  resources: [volumegroupsnapshotclasses]
  verbs: [get, list]
- apiGroups: [groupsnapshot.storage.k8s.io]
  resources: [volumegroupsnapshots]
  verbs: [get, list, create, delete]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    {{- range $resources }}
    - {{ . }}.kopiur.home-operations.com
    {{- end }}
  verbs: [get, list]
{{- end }}
{{- end -}}

{{/* RBAC cannot limit `create` to a name. */}}
{{- define "kopiur.controllerStateRules" -}}
{{- $name := include "kopiur.fullname" . -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $name }}-controller]
  verbs: [get, patch]
- apiGroups: ['']
  resources: [configmaps]
  verbs: [create]
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [{{ $name }}-metrics]
  verbs: [patch]
{{- if eq (include "kopiur.tlsMode" .) "self" }}
- apiGroups: ['']
  resources: [secrets]
  verbs: [create]
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [{{ include "kopiur.tlsSecretName" . | quote }}]
  verbs: [patch]
{{- end }}
{{- end -}}

{{- define "kopiur.namespaceRules" -}}
- apiGroups: ['']
  resources: [namespaces]
  resourceNames: [{{ quote .Release.Namespace }}]
  verbs: [get]
{{- end -}}

{{- define "kopiur.caInjectionRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [{{ include "kopiur.clusterName" . }}-validating]
  verbs: [get, patch]
{{- end -}}

{{- $name := include "kopiur.fullname" . -}}
{{- $account := include "kopiur.serviceAccountName" . -}}
{{- $controller := dict "root" . "component" "controller" "account" $account -}}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kopiur.metadata" (list . "controller" $account) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: {{ ne (toString .Values.serviceAccount.automount) "false" }}
{{- end }}
{{ include "kopiur.grant" (merge (dict "name" (printf "%s-controller" $name) "clusterWide" (eq .Values.installScope "cluster") "rules" (include "kopiur.controllerRules" .)) $controller) }}
{{ include "kopiur.grant" (merge (dict "name" (printf "%s-controller-state" $name) "clusterWide" false "rules" (include "kopiur.controllerStateRules" .)) $controller) }}
{{- if eq (include "kopiur.tlsMode" .) "self" }}
{{ include "kopiur.grant" (merge (dict "name" (printf "%s-ca-injection" (include "kopiur.clusterName" .)) "clusterWide" true "rules" (include "kopiur.caInjectionRules" .)) $controller) }}
{{- end }}
{{- if and .Values.rbacNamespaceReadForStreamSources (ne .Values.installScope "cluster") }}
{{ include "kopiur.grant" (merge (dict "name" (printf "%s-namespace-read" (include "kopiur.clusterName" .)) "clusterWide" true "rules" (include "kopiur.namespaceRules" .)) $controller) }}
{{- end }}
