# A stand-in for your app. It mounts the claim of app.yaml at /data, and does nothing else.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
    spec:
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wiki
          image: busybox:1.37
          command: [sh, -c, 'trap exit TERM; while true; do sleep 3600 & wait; done']
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: wiki}
