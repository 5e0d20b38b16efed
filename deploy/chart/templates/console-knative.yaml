{{- if and (include "kopiur.hasConsole" .) (eq .Values.ui.hosting "knative") }}
{{- $ui := .Values.ui }}
{{- $metadata := include "kopiur.metadata" (list . "ui" (printf "%s-ui" (include "kopiur.fullname" .))) | fromYaml }}
{{- $private := dict "labels" (dict "networking.knative.dev/visibility" "cluster-local") }}
{{- $scale := dict "autoscaling.knative.dev/min-scale" (int $ui.knative.minScale | toString) "autoscaling.knative.dev/max-scale" (int $ui.knative.maxScale | toString) }}
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {{- merge $private $metadata (pick $ui.service "labels" "annotations") | toYaml | nindent 2 }}
spec:
  template:
    metadata: {{- merge (dict "annotations" $scale) (include "kopiur.podMetadata" (list . "ui" $ui) | fromYaml) | toYaml | nindent 6 }}
    spec:
      serviceAccountName: {{ include "kopiur.consoleAccount" . }}
      enableServiceLinks: false
      # Knative's default maximum. A download ends here too.
      timeoutSeconds: 600
      {{- with include "kopiur.placement" (list . $ui) }}{{ nindent 6 . }}{{ end }}
      containers:
        - {{ include "kopiur.consoleContainer" . | indent 10 | trim }}
          ports:
            - containerPort: {{ int $ui.port }}
          readinessProbe:
            httpGet: {path: /readyz}
          # Knative takes a pod's security context only behind a feature flag, so it goes on the container.
          {{- $inherited := pick (include "kopiur.podSecurityContext" (list . $ui) | fromYaml) "runAsNonRoot" "runAsUser" "runAsGroup" "seccompProfile" }}
          securityContext: {{- mergeOverwrite (deepCopy $inherited) $ui.securityContext | toYaml | nindent 12 }}
{{- else if include "kopiur.hasConsole" . }}
{{- include "kopiur.checkLeftKnative" (list . "ui") }}
{{- end }}
