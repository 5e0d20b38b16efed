{{- /*
Helm never upgrades crds/. As templates, CRDs would be refused where no release owns them yet, and a rollback would drop
fields. So this hook applies them, only when they differ. Its rights go when it ends.
*/}}
{{- $crds := dict }}
{{- if include "kopiur.upgradesCrds" . }}{{ $crds = include "kopiur.outdatedCrds" . | fromJson }}{{ end }}
{{- if $crds }}
{{- $rule := dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") "resourceNames" (keys $crds | sortAlpha) "verbs" (list "create" "patch") }}
{{ include "kopiur.scriptHook" (dict "root" . "component" "crds" "events" "pre-install,pre-upgrade" "script" "apply-crds.mjs" "rules" (list $rule) "clusterWide" true "files" $crds) }}
{{- end }}
