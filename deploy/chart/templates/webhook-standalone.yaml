{{- if eq (include "kopiur.hosting" .) "standalone" }}
{{- $webhook := .Values.webhook }}
{{- $fullname := include "kopiur.fullname" . }}
{{- $name := printf "%s-webhook" $fullname }}
{{- if eq (int $webhook.port) (int .Values.metrics.port) }}
{{- fail "webhook.port and metrics.port are the same, but one pod listens on both. Change one of them." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  replicas: {{ int $webhook.replicaCount }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- include "kopiur.selectorLabels" (list . "webhook") | nindent 6 }}
  template:
    metadata: {{- include "kopiur.podMetadata" (list . "webhook" $webhook) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # The sleep before the stop, and then the longest that the API server waits for an answer.
      terminationGracePeriodSeconds: 40
      securityContext: {{- include "kopiur.podSecurityContext" (list . $webhook) | nindent 8 }}
      {{- with include "kopiur.placement" (list . $webhook) }}{{ nindent 6 . }}{{ end }}
      containers:
        - {{ include "kopiur.webhookContainer" . | indent 10 | trim }}
            - name: PORT
              value: {{ int $webhook.port | quote }}
            - name: KOPIUR_TLS_CERT_FILE
              value: /tls/tls.crt
            - name: KOPIUR_TLS_KEY_FILE
              value: /tls/tls.key
            - name: KOPIUR_METRICS_PORT
              value: {{ int .Values.metrics.port | quote }}
            - name: KOPIUR_METRICS_CONFIGMAP
              value: {{ $fullname }}-metrics
            - name: KOPIUR_LEASE
              value: {{ $fullname }}-controller
          ports:
            - name: https
              containerPort: {{ int $webhook.port }}
            - name: metrics
              containerPort: {{ int .Values.metrics.port }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          {{- $ready := dict "httpGet" (dict "path" "/readyz" "port" "metrics") "timeoutSeconds" 5 }}
          {{- with include "kopiur.probe" (list $webhook "readinessProbe" $ready) }}{{ nindent 10 . }}{{ end }}
          {{- $live := dict "httpGet" (dict "path" "/healthz" "port" "metrics") "periodSeconds" 30 "timeoutSeconds" 10 }}
          {{- with include "kopiur.probe" (list $webhook "livenessProbe" $live) }}{{ nindent 10 . }}{{ end }}
          lifecycle:
            # Requests keep coming until every node has learnt that this pod is going.
            preStop:
              sleep: {seconds: 5}
          securityContext: {{- toYaml $webhook.securityContext | nindent 12 }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: {{ include "kopiur.tlsSecretName" . | quote }}
            # Not the CA's key, which the Secret also holds in the self mode.
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
---
apiVersion: v1
kind: Service
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  selector: {{- include "kopiur.selectorLabels" (list . "webhook") | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: {{ int .Values.metrics.port }}, targetPort: metrics}
{{- if $webhook.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "kopiur.metadata" (list . "webhook" $name) | nindent 2 }}
spec:
  {{- $limit := hasKey $webhook.podDisruptionBudget "minAvailable" | ternary "minAvailable" "maxUnavailable" }}
  {{- pick $webhook.podDisruptionBudget $limit | toYaml | nindent 2 }}
  selector:
    matchLabels: {{- include "kopiur.selectorLabels" (list . "webhook") | nindent 6 }}
{{- end }}
{{- end }}
