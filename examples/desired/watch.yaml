# No spec: nothing is compared or written, but deleting either one now pages.
kind: SQLInstance
project: acme-prod
name: billing
---
kind: GKECluster
project: acme-prod
location: europe-west1
name: web
