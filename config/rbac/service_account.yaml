---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: steward-operator
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
