{{- if eq (include "kopiur.tlsMode" .) "cert-manager" }}
{{- $name := printf "%s-webhook" (include "kopiur.fullname" .) }}
{{- $issuer := .Values.webhook.certManager.issuerRef | default dict }}
{{- if not $issuer.name }}
{{- $ca := printf "%s-ca" $name }}
{{- $issuer = dict "kind" "Issuer" "name" $ca }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  selfSigned: {}
---
# The pod gets a renewed certificate a minute or two after the API server gets its CA. So the CA must vouch for the old one too.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "kopiur.metadata" (list . "webhook" $ca) | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $ca }}
  duration: 87600h0m0s
  secretName: {{ $ca }}
  privateKey:
    rotationPolicy: Never
  issuerRef: {kind: Issuer, name: {{ $name }}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "kopiur.metadata" (list . "webhook" $ca) | nindent 2 }}
spec:
  ca:
    secretName: {{ $ca }}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  secretName: {{ include "kopiur.tlsSecretName" . | quote }}
  dnsNames: {{ include "kopiur.webhookDnsNames" . }}
  privateKey:
    # Before 1.18 the default is Never, and cert-manager would not replace the key that the self mode left in the Secret.
    rotationPolicy: Always
  issuerRef: {{- toYaml $issuer | nindent 4 }}
{{- end }}
