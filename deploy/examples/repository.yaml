# A kopia repository in an S3 bucket. It is created if the bucket is empty, and opened if it is not.
apiVersion: v1
kind: Secret
metadata:
  name: kopia
stringData:
  KOPIA_PASSWORD: choose-one-and-keep-a-copy-outside-the-cluster
  AWS_ACCESS_KEY_ID: your-key-id
  AWS_SECRET_ACCESS_KEY: your-secret-key
---
apiVersion: kopiur.home-operations.com/v1alpha1
kind: Repository
metadata:
  name: main
spec:
  backend:
    s3:
      bucket: backups
      endpoint: s3.example.com
  encryption:
    passwordSecretRef:
      name: kopia
