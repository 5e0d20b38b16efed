{{- if eq (include "kopiur.tlsMode" .) "cert-manager" }}
{{- $name := printf "%s-webhook" (include "kopiur.fullname" .) }}
{{- $issuer := .Values.webhook.certManager.issuerRef | default dict }}
{{- if not $issuer.name }}
{{- $issuer = dict "kind" "Issuer" "name" $name }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  secretName: {{ include "kopiur.tlsSecretName" . | quote }}
  dnsNames: {{ include "kopiur.webhookDnsNames" . }}
  issuerRef: {{- toYaml $issuer | nindent 4 }}
{{- end }}
