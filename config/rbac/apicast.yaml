---
# Every right that concerns an APIcast. The install role and config/namespaced go by the labels.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-operator-apicast
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: apicast
        steward.operators/rights: operator
    rules:
      - apiGroups: [apps.3scale.net]
        resources: [apicasts]
        verbs: [get, list, watch, patch, update]
      - apiGroups: [apps.3scale.net]
        resources: [apicasts/status]
        # The runtime itself reports by update when it cannot start a run.
        verbs: [patch, update]
      # Where owner references are policed, as on OpenShift, changing an object's owners takes the right to delete it.
      - apiGroups: [""]
        resources: [secrets, services]
        verbs: [get, list, watch, create, patch, delete]
      - apiGroups: [apps]
        resources: [deployments]
        verbs: [get, list, watch, create, patch, delete]
      - apiGroups: [networking.k8s.io]
        resources: [ingresses]
        verbs: [get, list, watch, create, patch, delete]
      - apiGroups: [autoscaling]
        resources: [horizontalpodautoscalers]
        verbs: [get, list, watch, create, patch, delete]
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [get, list, watch, create, patch, delete]
      # OpenShift asks this of whoever gives an Ingress a host, or changes it.
      - apiGroups: [route.openshift.io]
        resources: [routes/custom-host]
        verbs: [create, update]
      - apiGroups: [""]
        resources: [pods]
        verbs: [list]
      - apiGroups: [""]
        resources: [events]
        verbs: [get, create, patch]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: steward-operator-apicast
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: apicast
        steward.operators/rights: operator
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: steward-operator-apicast
    subjects:
      - kind: ServiceAccount
        name: steward-operator
        namespace: steward-system

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-apicast-viewer
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: apicast
        steward.operators/rights: people
        rbac.authorization.k8s.io/aggregate-to-view: "true"
    rules:
      - apiGroups: [apps.3scale.net]
        resources: [apicasts]
        verbs: [get, list, watch]
      - apiGroups: [apps.3scale.net]
        resources: [apicasts/status]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: steward-apicast-editor
      labels:
        app.kubernetes.io/part-of: steward.operators
        steward.operators/kind: apicast
        steward.operators/rights: people
        rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rules:
      - apiGroups: [apps.3scale.net]
        resources: [apicasts]
        verbs: [get, list, watch, create, update, patch, delete, deletecollection]
      - apiGroups: [apps.3scale.net]
        resources: [apicasts/status]
        verbs: [get]
