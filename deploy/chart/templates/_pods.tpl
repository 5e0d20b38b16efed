{{/* Takes (list $ overrides). The root's digest names one image, so it is not inherited by another. */}}
{{- define "kopiur.image" -}}
{{- $ := first . -}}
{{- $own := last . | default dict -}}
{{- $repository := $own.repository | default $.Values.image.repository | required "image.repository is empty. Name your copy of the image." -}}
{{- if regexMatch "/home-operations/kopiur(-(controller|webhook|mover|ui))?$" (printf "/%s" $repository) -}}
{{- fail (printf "%s is an image of the Rust operator, which this chart cannot run. Remove image, webhook.image, mover.image and ui.image from your values." $repository) -}}
{{- end -}}
{{- $digest := $own.digest | default (and (not $own.repository) (not $own.tag) $.Values.image.digest) -}}
{{- if $digest -}}
{{ $repository }}@{{ $digest }}
{{- else -}}
{{- $tag := $own.tag | default $.Values.image.tag | default $.Chart.AppVersion -}}
{{- $named := printf "%s:%v" $repository (kindIs "string" $tag | ternary $tag (int64 $tag)) -}}
{{- /* A released chart knows the digest of its own image. */ -}}
{{- $released := $.Chart.Annotations.image | default "" -}}
{{ hasPrefix (printf "%s@" $named) $released | ternary $released $named }}
{{- end -}}
{{- end -}}

{{- define "kopiur.imagePullSecrets" -}}
{{- concat (.Values.global.imagePullSecrets | default list) (.Values.imagePullSecrets | default list) | uniq | default list | toJson -}}
{{- end -}}

{{/* Takes (list $ values). OpenShift assigns ids from the namespace's range, and refuses the image's own. */}}
{{- define "kopiur.podSecurityContext" -}}
{{- $context := (last .).podSecurityContext | default dict -}}
{{- if (first .).Values.openShift -}}
{{- range list "runAsUser" "runAsGroup" -}}
{{- if eq (get $context . | int) 65532 }}{{ $context = omit $context . }}{{ end -}}
{{- end -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* Takes (list $ component values). The chart's own labels win, since selectors depend on them. */}}
{{- define "kopiur.podMetadata" -}}
{{- $global := (first .).Values.global -}}
{{- $own := last . -}}
labels:
  {{- merge (include "kopiur.labels" (initial .) | fromYaml) ($own.podLabels | default dict) ($global.podLabels | default dict) | toYaml | nindent 2 }}
{{- with merge dict ($own.podAnnotations | default dict) ($global.podAnnotations | default dict) }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Takes (list $ values): where a pod may run, and how it pulls. */}}
{{- define "kopiur.placement" -}}
{{- $ := first . -}}
{{- $own := last . -}}
{{- $fields := dict -}}
{{- range list "nodeSelector" "affinity" "priorityClassName" -}}
{{- $value := get $own . | default (get $.Values.global .) -}}
{{- if $value }}{{ $_ := set $fields . $value }}{{ end -}}
{{- end -}}
{{- with concat ($.Values.global.tolerations | default list) ($own.tolerations | default list) | uniq }}{{ $_ := set $fields "tolerations" . }}{{ end -}}
{{- /* The API server refuses two constraints with the same key and action, so there the component's wins. */ -}}
{{- $spread := dict -}}
{{- range concat ($.Values.global.topologySpreadConstraints | default list) ($own.topologySpreadConstraints | default list) -}}
{{- $_ := set $spread (cat .topologyKey .whenUnsatisfiable) . -}}
{{- end -}}
{{- range $spread }}{{ $_ := set $fields "topologySpreadConstraints" (append ($fields.topologySpreadConstraints | default list) .) }}{{ end -}}
{{- with include "kopiur.imagePullSecrets" $ | fromJsonArray }}{{ $_ := set $fields "imagePullSecrets" . }}{{ end -}}
{{- with $fields }}{{ toYaml . }}{{ end -}}
{{- end -}}
