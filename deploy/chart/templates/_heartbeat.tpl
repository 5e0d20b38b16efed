{{/* A Secret that is missing must stop no pass. The reference then stays unexpanded, and the pass says so. */}}
{{- define "kopiur.heartbeatEnv" -}}
{{- $url := (.Values.heartbeat).url -}}
{{- $ref := (.Values.heartbeat).urlSecretRef | default dict -}}
{{- if and $url $ref.name -}}
{{ fail "heartbeat has both url and urlSecretRef.name. Keep one of them." }}
{{- else if $url -}}
- name: KOPIUR_HEARTBEAT_URL
  value: {{ $url | replace "$" "$$" | quote }}
{{- else if $ref.name -}}
- name: KOPIUR_HEARTBEAT_SECRET
  valueFrom:
    secretKeyRef: {name: {{ quote $ref.name }}, key: {{ $ref.key | default "url" | quote }}, optional: true}
- name: KOPIUR_HEARTBEAT_URL
  value: $(KOPIUR_HEARTBEAT_SECRET)
{{- end -}}
{{- end -}}
