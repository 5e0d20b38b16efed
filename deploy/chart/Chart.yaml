apiVersion: v2
name: kopiur
description: Back up and restore Kubernetes volumes with kopia. An independent implementation of the Kopiur API.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.32.0-0'
keywords: [backup, restore, kopia]
