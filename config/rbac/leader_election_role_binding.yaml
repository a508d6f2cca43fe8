---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: steward-operator-leader-election
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: steward-operator-leader-election
subjects:
  - kind: ServiceAccount
    name: steward-operator
    namespace: steward-system
