---
# Every right that concerns a Milvus. The install role and config/namespaced go by the labels.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-operator-milvus
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: milvus
        steward.operators/rights: operator
    rules:
      - apiGroups: [milvus.io]
        resources: [milvuses]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [milvus.io]
        resources: [milvuses/status]
        verbs: [get, update, patch]
      # Where owner references are policed, as on OpenShift, blockOwnerDeletion takes this right.
      - apiGroups: [milvus.io]
        resources: [milvuses/finalizers]
        verbs: [update]
      - apiGroups: [""]
        resources: [events]
        verbs: [get, create, patch]
      # Milvus's own objects. The charts render most of these kinds too, and Helm keeps its records in Secrets.
      - apiGroups: [""]
        resources: [configmaps, persistentvolumeclaims, pods, secrets, services]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [apps]
        resources: [controllerrevisions, deployments, replicasets, statefulsets]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [networking.k8s.io]
        resources: [ingresses]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [monitoring.coreos.com]
        resources: [podmonitors]
        verbs: [get, list, watch, create, update, patch, delete]
      # What else the charts render with their default values.
      - apiGroups: [""]
        resources: [serviceaccounts]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [batch]
        resources: [jobs]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [roles, rolebindings]
        verbs: [get, list, watch, create, update, patch, delete]
      # Only to hand on: the Role of Pulsar's broker names each of five kinds in three groups,
      # and nobody may grant what they do not hold.
      - apiGroups: [""]
        resources: [deployments, statefulsets]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [apps]
        resources: [pods, secrets, services]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [extensions]
        resources: [deployments, pods, secrets, services, statefulsets]
        verbs: [get, list, watch, create, update, patch, delete]
      # What the charts render when a value asks for it.
      - apiGroups: [autoscaling]
        resources: [horizontalpodautoscalers]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [batch]
        resources: [cronjobs]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [cert-manager.io]
        resources: [certificates, issuers]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [extensions]
        resources: [ingresses]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [monitoring.coreos.com]
        resources: [prometheusrules, servicemonitors]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [networking.k8s.io]
        resources: [networkpolicies]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [policy]
        resources: [podsecuritypolicies]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [clusterroles, clusterrolebindings]
        verbs: [get, list, watch, create, update, patch, delete]
      - apiGroups: [security.openshift.io]
        resources: [securitycontextconstraints]
        verbs: [get, create, patch, delete, use]
      - apiGroups: [storage.k8s.io]
        resources: [storageclasses]
        verbs: [get, create, patch, delete]
      # For Pulsar's namespaceCreate. No uninstall is to take a whole namespace along.
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [get, create, patch]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: steward-operator-milvus
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: milvus
        steward.operators/rights: operator
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: steward-operator-milvus
    subjects:
      - kind: ServiceAccount
        name: steward-operator
        namespace: steward-system

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-milvus-viewer
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: milvus
        steward.operators/rights: people
        rbac.authorization.k8s.io/aggregate-to-view: "true"
    rules:
      - apiGroups: [milvus.io]
        resources: [milvuses]
        verbs: [get, list, watch]
      - apiGroups: [milvus.io]
        resources: [milvuses/status]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-milvus-editor
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: milvus
        steward.operators/rights: people
        rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rules:
      - apiGroups: [milvus.io]
        resources: [milvuses]
        verbs: [get, list, watch, create, update, patch, delete, deletecollection]
      - apiGroups: [milvus.io]
        resources: [milvuses/status]
        verbs: [get]
