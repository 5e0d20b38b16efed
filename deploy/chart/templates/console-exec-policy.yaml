{{- if and (include "kopiur.hasConsole" .) .Values.ui.rbac.execPolicy.enabled }}
{{- $policy := .Values.ui.rbac.execPolicy }}
{{- $name := printf "%s-ui-exec" (include "kopiur.fullname" .) }}
{{- $names := dict "User" list "Group" list }}
{{- range $policy.subjects }}{{ $_ := set $names .kind (append (get $names .kind) .name) }}{{ end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "kopiur.labels" (list . "ui") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CONNECT]
        resources: [pods/exec]
  matchConditions:
    - name: one-of-the-subjects
      expression: >-
        request.userInfo.username in {{ toJson $names.User }}
        || request.userInfo.?groups.orValue([]).exists(group, group in {{ toJson $names.Group }})
  validations:
    - expression: >-
        {{- range $policy.extraPodPrefixes }}
        request.name.startsWith({{ toJson . }}) ||
        {{- end }}
        request.name.startsWith('kopiur-browse-') && object.?container.orValue('') == 'mover' && size(object.command) == 4
        && [object.command[0], object.command[1], object.command[2]] == ['node', '/app/dist/mover.js', 'read']
      reason: Forbidden
      message: You may exec only into a kopiur-browse pod, and only to read a backup.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kopiur.labels" (list . "ui") | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
