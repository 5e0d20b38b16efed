{{- if .Values.webhook.enabled }}
{{- $webhook := .Values.webhook }}
{{- $name := printf "%s-webhook" (include "kopiur.fullname" .) }}
{{- $configuration := printf "%s-validating" (include "kopiur.clusterName" .) }}
{{- $mode := include "kopiur.tlsMode" . }}
{{- if and (eq $mode "manual") (not $webhook.caBundle) }}
{{- fail "webhook.tls.mode is manual, so the API server must be told which CA to trust. Set webhook.caBundle to the base64 of its PEM." }}
{{- else if and $mode (ne $mode "manual") $webhook.caBundle }}
{{- fail (printf "webhook.caBundle would be overwritten, since webhook.tls.mode is %s. Remove it, or set the mode to manual." $mode) }}
{{- else if and $mode $webhook.url }}
{{- fail "webhook.url has no effect on a standalone webhook. Remove it, or set webhook.hosting to knative or external." }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $configuration }}
  labels: {{- include "kopiur.labels" (list . "webhook") | nindent 4 }}
  {{- if eq $mode "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: validate.kopiur.home-operations.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $webhook.failurePolicy }}
    timeoutSeconds: {{ int $webhook.timeoutSeconds }}
    clientConfig:
      {{- if $mode }}
      service:
        name: {{ $name }}
        namespace: {{ quote .Release.Namespace }}
        path: /validate
      {{- else }}
      url: {{ required (printf "webhook.hosting is %s, so the API server needs an address. Set webhook.url to https://HOST/validate." $webhook.hosting) $webhook.url | quote }}
      {{- end }}
      {{- with $webhook.caBundle }}
      caBundle: {{ nospace . | quote }}
      {{- else }}
      {{- /* A pass or cert-manager wrote the CA of a standalone webhook, so Helm would leave it, and no public one would be trusted. */}}
      {{- $live := and (not $mode) (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $configuration) }}
      {{- if and $live $live.webhooks (first $live.webhooks).clientConfig.service }}
      caBundle: ''
      {{- end }}
      {{- end }}
    rules:
      - apiGroups: [kopiur.home-operations.com]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: {{- include "kopiur.resources" . | fromJsonArray | toYaml | nindent 10 }}
    {{- if eq .Values.installScope "namespaced" }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
    {{- end }}
    # With these, a webhook that is down stops no backup and no finalizer.
    matchConditions:
      - name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "kopiur.serviceAccountName" . }}'
      - name: changes-what-is-validated
        expression: >-
          request.operation != 'UPDATE'
          || object.?spec != oldObject.?spec
          || object.metadata.?labels != oldObject.metadata.?labels
          || object.metadata.?annotations != oldObject.metadata.?annotations
{{- end }}
