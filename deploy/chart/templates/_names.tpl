{{/* The prefix of every name. A CronJob's name may have 52 characters, and "-controller" takes 11. */}}
{{- define "kopiur.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $derived := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 41 | trimSuffix "-" -}}
{{- end -}}

{{/* The prefix of cluster-scoped names, which namespaced installs in several namespaces must not share. */}}
{{- define "kopiur.clusterName" -}}
{{- include "kopiur.fullname" . }}{{ if eq .Values.installScope "namespaced" }}-{{ .Release.Namespace }}{{ end -}}
{{- end -}}

{{- define "kopiur.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (printf "%s-controller" (include "kopiur.fullname" .)) -}}
{{- end -}}

{{- define "kopiur.tlsSecretName" -}}
{{- .Values.webhook.tls.secretName | default (printf "%s-webhook-tls" (include "kopiur.fullname" .)) -}}
{{- end -}}

{{/* standalone, knative, external or off. */}}
{{- define "kopiur.hosting" -}}
{{- .Values.webhook.enabled | ternary .Values.webhook.hosting "off" -}}
{{- end -}}

{{/* self, cert-manager or manual. Empty unless the chart's own pod ends TLS. */}}
{{- define "kopiur.tlsMode" -}}
{{- if eq (include "kopiur.hosting" .) "standalone" }}{{ .Values.webhook.tls.mode }}{{ end -}}
{{- end -}}

{{- define "kopiur.webhookDnsNames" -}}
{{- $host := printf "%s-webhook.%s.svc" (include "kopiur.fullname" .) .Release.Namespace -}}
{{- list $host (printf "%s.cluster.local" $host) | toJson -}}
{{- end -}}

{{/* The resources of the API that this install manages. */}}
{{- define "kopiur.resources" -}}
{{- $all := list "repositories" "snapshotpolicies" "snapshots" "snapshotschedules" "restores" "maintenances" "repositoryreplications" "snapshotreplications" -}}
{{- eq .Values.installScope "cluster" | ternary (prepend $all "clusterrepositories") $all | toJson -}}
{{- end -}}

{{/* Takes (list $ component). The CLI finds the install by the first and last of these, so they are fixed. */}}
{{- define "kopiur.selectorLabels" -}}
app.kubernetes.io/name: kopiur
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes (list $ component). */}}
{{- define "kopiur.labels" -}}
{{- $ := first . -}}
{{- $own := include "kopiur.selectorLabels" . | fromYaml -}}
{{- $release := dict "app.kubernetes.io/version" $.Chart.AppVersion "app.kubernetes.io/managed-by" $.Release.Service -}}
{{- merge $own $release ($.Values.global.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{/* Takes (list $ component name): the name, namespace and labels of a namespaced object. */}}
{{- define "kopiur.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "kopiur.labels" (initial .) | nindent 2 }}
{{- end -}}
