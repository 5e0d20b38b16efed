{{- $name := include "kopiur.fullname" . -}}
{{- $pod := include "kopiur.passPod" (list . true) -}}
{{- $deadline := include "kopiur.deadlineSeconds" . -}}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "kopiur.metadata" (list . "controller" (printf "%s-controller" $name)) | nindent 2 }}
spec:
  schedule: {{ quote .Values.pass.schedule }}
  suspend: {{ .Values.pass.suspend }}
  # The Lease keeps passes apart. Under Forbid, a pass on a dead node, whose Job never ends, would stop every backup.
  concurrencyPolicy: Allow
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 2
  jobTemplate:
    metadata:
      labels: {{- include "kopiur.labels" (list . "controller") | nindent 8 }}
    spec:
      # The next tick is the retry. The deadline also bounds how many passes that cannot start wait at once.
      backoffLimit: 0
      activeDeadlineSeconds: {{ $deadline }}
      # A failed Job keeps KubeJobFailed firing. This leaves the last one to look at, however rare the ticks are.
      ttlSecondsAfterFinished: {{ include "kopiur.periodSeconds" . | atoi | mul 2 | max 600 }}
      template: {{- include "kopiur.passPod" (list . false) | nindent 8 }}
---
# The first pass issues the webhook's certificate. As a post-install hook it would deadlock `helm install --wait`.
# A Job cannot be changed, and `helm template` always says revision 1, so the name also has a digest of the spec.
apiVersion: batch/v1
kind: Job
{{- $first := printf "%s-first-pass-%d-%s" $name .Release.Revision (cat $pod $deadline | sha256sum | trunc 4) }}
metadata: {{- include "kopiur.metadata" (list . "controller" $first) | nindent 2 }}
spec:
  backoffLimit: 4
  activeDeadlineSeconds: {{ $deadline }}
  template: {{- $pod | nindent 4 }}
