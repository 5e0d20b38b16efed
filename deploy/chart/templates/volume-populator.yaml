{{- /* Where this kind is served, a validator warns on every claim whose dataSourceRef names a kind that has none. */ -}}
{{- if and (eq .Values.installScope "cluster") (.Capabilities.APIVersions.Has "populator.storage.k8s.io/v1beta1") }}
apiVersion: populator.storage.k8s.io/v1beta1
kind: VolumePopulator
metadata:
  name: {{ include "kopiur.fullname" . }}-restore
  labels: {{- include "kopiur.labels" (list . "controller") | nindent 4 }}
sourceKind:
  group: kopiur.home-operations.com
  kind: Restore
{{- end }}
