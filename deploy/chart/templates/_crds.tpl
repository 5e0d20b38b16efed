{{/* Empty if the chart leaves the CRDs alone. Whoever makes a namespaced install may have no right to read them. */}}
{{- define "kopiur.upgradesCrds" -}}
{{- $wanted := (.Values.crds).upgrade -}}
{{- if kindIs "bool" $wanted | ternary $wanted (eq .Values.installScope "cluster") }}true{{ end -}}
{{- end -}}

{{/*
Those of the chart's CRDs that the cluster lacks or has in another form, as a JSON object by name. One of a later revision
is left alone, since ours would drop its fields. With no cluster to ask, as under `helm template`, there are none.
*/}}
{{- define "kopiur.outdatedCrds" -}}
{{- $revision := "kopiur.home-operations.com/schema-revision" -}}
{{- $outdated := dict -}}
{{- $isAnyThere := false -}}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" -}}
{{- $ours := $.Files.Get $path | fromYaml -}}
{{- $live := lookup $ours.apiVersion $ours.kind "" $ours.metadata.name -}}
{{- if $live }}{{ $isAnyThere = true }}{{ end -}}
{{- $wanted := $ours.metadata.annotations -}}
{{- $found := dig "metadata" "annotations" dict $live -}}
{{- $isSame := and (eq (toJson $ours.spec.versions) (toJson ($live.spec).versions)) (eq (toJson $found) (toJson (merge dict $wanted $found))) -}}
{{- if and (not $isSame) (le (get $found $revision | atoi) (get $wanted $revision | atoi)) -}}
{{- $_ := set $outdated $ours.metadata.name $ours -}}
{{- end -}}
{{- end -}}
{{- $isAnyThere | ternary $outdated dict | toJson -}}
{{- end -}}
