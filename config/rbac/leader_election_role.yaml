---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: steward-operator-leader-election
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
rules:
  # Any name, since each shard has a Lease of its own.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
