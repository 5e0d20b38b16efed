{{- if and (include "kopiur.hasConsole" .) (eq .Values.ui.hosting "standalone") }}
{{- $ui := .Values.ui }}
{{- $metadata := include "kopiur.metadata" (list . "ui" (printf "%s-ui" (include "kopiur.fullname" .))) | fromYaml }}
{{- $selector := include "kopiur.selectorLabels" (list . "ui") }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  replicas: {{ int $ui.replicaCount }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata: {{- include "kopiur.podMetadata" (list . "ui" $ui) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "kopiur.consoleAccount" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {{- include "kopiur.podSecurityContext" (list . $ui) | nindent 8 }}
      {{- with include "kopiur.placement" (list . $ui) }}{{ nindent 6 . }}{{ end }}
      containers:
        - {{ include "kopiur.consoleContainer" . | indent 10 | trim }}
          ports:
            - {name: http, containerPort: {{ int $ui.port }}}
            - {name: ops, containerPort: {{ int $ui.opsPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          {{- $ready := dict "httpGet" (dict "path" "/readyz" "port" "ops") "timeoutSeconds" 5 }}
          {{- with include "kopiur.probe" (list $ui "readinessProbe" $ready) }}{{ nindent 10 . }}{{ end }}
          {{- $live := dict "httpGet" (dict "path" "/healthz" "port" "ops") "periodSeconds" 30 "timeoutSeconds" 10 }}
          {{- with include "kopiur.probe" (list $ui "livenessProbe" $live) }}{{ nindent 10 . }}{{ end }}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          securityContext: {{- toYaml $ui.securityContext | nindent 12 }}
      {{- with $ui.tls.existingSecret }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: {{ quote . }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- merge (deepCopy $metadata) (pick $ui.service "labels" "annotations") | toYaml | nindent 2 }}
spec:
  type: {{ $ui.service.type }}
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: http, port: {{ int $ui.port }}, targetPort: http}
    - {name: ops, port: {{ int $ui.opsPort }}, targetPort: ops}
{{- if $ui.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  {{- $limit := hasKey $ui.podDisruptionBudget "minAvailable" | ternary "minAvailable" "maxUnavailable" }}
  {{- pick $ui.podDisruptionBudget $limit | toYaml | nindent 2 }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- if $ui.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- $selector | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: [{{ toJson $ui.networkPolicy.proxySelector }}]
      ports: [{port: http}]
    {{- with $ui.networkPolicy.monitoringSelector }}
    - from: [{{ toJson . }}]
      ports: [{port: ops}]
    {{- end }}
{{- end }}
{{- if $ui.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (deepCopy $metadata) (pick $ui.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  endpoints:
    - port: ops
      {{- range $key := list "interval" "scrapeTimeout" }}
      {{- with get $ui.serviceMonitor $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
