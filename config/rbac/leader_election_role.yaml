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
  # RBAC cannot limit a creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [steward-operators]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
