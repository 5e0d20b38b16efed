{{/*
Takes (list $ component), of one that is standalone. Knative makes a plain Service of the same name, and copies Helm's
marks to it. Helm would take that for its own, and it would then be collected with the Knative Service.
*/}}
{{- define "kopiur.checkLeftKnative" -}}
{{- $ := first . -}}
{{- $name := printf "%s-%s" (include "kopiur.fullname" $) (last .) -}}
{{- if lookup "v1" "Service" $.Release.Namespace $name | dig "metadata" "labels" "serving.knative.dev/route" "" -}}
{{- fail (printf "The Service %s still belongs to Knative, which would delete it after this upgrade. Upgrade once with %s.enabled: false, and then turn it on again." $name (last .)) -}}
{{- end -}}
{{- end -}}
