{{- if (.Values.features.stopApps).enabled }}
{{- $name := printf "%s-rollback-fence" (include "kopiur.clusterName" .) }}
# Refuses a new pod that mounts a claim which a Restore in its namespace is rolling back.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "kopiur.labels" (list . "controller") | nindent 4 }}
spec:
  # With Fail, removing the CRDs would stop every new pod in the cluster. A rollback tries the fence before it relies on it.
  failurePolicy: Ignore
  paramKind:
    apiVersion: kopiur.home-operations.com/v1alpha1
    kind: Restore
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [persistentvolumeclaims]
  matchConditions:
    - name: fences-a-claim
      expression: params.?status.?rollback.?fencedClaim.hasValue()
    # The controller may not create pods, so it tries the fence with a dry run on the claim.
    - name: a-users-pod-or-the-probe
      expression: >-
        request.resource.resource == 'pods'
        ? object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') != 'kopiur'
        : object.metadata.?annotations[?'kopiur.home-operations.com/fence-probe'].orValue('') == params.metadata.uid
  variables:
    - name: claims
      expression: >-
        request.resource.resource == 'pods'
        ? dyn(object).spec.?volumes.orValue([]).map(volume, volume.?persistentVolumeClaim.?claimName.orValue(''))
        : [object.metadata.name]
  validations:
    - expression: '!(params.status.rollback.fencedClaim in variables.claims)'
      reason: Forbidden
      messageExpression: >-
        'claim ' + params.status.rollback.fencedClaim + ' is being rolled back by Restore ' + params.metadata.name
        + ', and no pod may mount it until that has ended'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kopiur.labels" (list . "controller") | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  # With no namespace here, each request is held against the Restores of its own.
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
  {{- if eq .Values.installScope "namespaced" }}
  matchResources:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
  {{- end }}
{{- end }}
