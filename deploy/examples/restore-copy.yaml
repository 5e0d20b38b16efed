# The backup before the newest, restored into a new claim beside the live one.
apiVersion: kopiur.home-operations.com/v1alpha1
kind: Restore
metadata:
  name: wiki-earlier
spec:
  source:
    fromPolicy:
      name: wiki
      offset: 1
  target:
    pvc:
      name: wiki-earlier
      capacity: 1Gi
  policy:
    onMissingSnapshot: Fail
  mover:
    inheritSecurityContextFrom:
      snapshot: {}
