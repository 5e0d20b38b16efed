{{- /*
Takes our finalizers off once the operator is gone, or their namespaces could never be deleted. Before that, a pass would put
them back. With no cluster to ask it is left out, since whoever applies the output of `helm template` would run it at once.
*/}}
{{- if lookup "v1" "ConfigMap" .Release.Namespace "" }}
{{- $clusterWide := eq .Values.installScope "cluster" }}
{{- $resources := list "snapshots" "snapshotpolicies" "restores" }}
{{- if $clusterWide }}{{ $resources = append $resources "clusterrepositories" }}{{ end }}
{{- $rules := list (dict "apiGroups" (list "kopiur.home-operations.com") "resources" $resources "verbs" (list "list" "patch")) }}
{{- $scope := dict "resources" $resources "namespace" ($clusterWide | ternary "" .Release.Namespace) }}
{{ include "kopiur.scriptHook" (dict "root" . "component" "uninstall" "events" "post-delete" "script" "release-finalizers.mjs" "rules" $rules "clusterWide" $clusterWide "files" (dict "scope" $scope)) }}
{{- end }}
