{{- if eq (include "kopiur.hosting" .) "knative" }}
{{- $webhook := .Values.webhook }}
{{- $name := printf "%s-webhook" (include "kopiur.fullname" .) }}
{{- $metadata := include "kopiur.podMetadata" (list . "webhook" $webhook) | fromYaml }}
{{- $scale := dict "autoscaling.knative.dev/min-scale" (int $webhook.knative.minScale | toString) "autoscaling.knative.dev/max-scale" (int $webhook.knative.maxScale | toString) }}
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  template:
    metadata: {{- merge (dict "annotations" $scale) $metadata | toYaml | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      timeoutSeconds: 30
      {{- with include "kopiur.placement" (list . $webhook) }}{{ nindent 6 . }}{{ end }}
      containers:
        - {{ include "kopiur.webhookContainer" . | indent 10 | trim }}
          # Knative ends TLS, and passes this port as $PORT.
          ports:
            - containerPort: {{ int $webhook.port }}
          readinessProbe:
            httpGet: {path: /readyz}
          # Knative takes a pod's security context only behind a feature flag, so it goes on the container.
          {{- $inherited := pick (include "kopiur.podSecurityContext" (list . $webhook) | fromYaml) "runAsNonRoot" "runAsUser" "runAsGroup" "seccompProfile" }}
          securityContext: {{- mergeOverwrite (deepCopy $inherited) $webhook.securityContext | toYaml | nindent 12 }}
{{- else if eq (include "kopiur.hosting" .) "standalone" }}
{{- include "kopiur.checkLeftKnative" (list . "webhook") }}
{{- end }}
