---
# The runtime drops unknown keys in silence and its defaults have changed before, so every setting is stated.
- group: rabbitmq.improvado.io
  version: v1
  kind: Rabbitmq
  role: steward.operators.rabbitmq
  finalizer:
    name: rabbitmq.improvado.io/pvc
    role: steward.operators.rabbitmq
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  reconcilePeriod: 10m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    # A run's own KUBECONFIG is the runtime's proxy. This is the operator's, for the direct connection.
    steward_operator_kubeconfig: "${KUBECONFIG}"
- group: milvus.io
  version: v1beta1
  kind: Milvus
  role: steward.operators.milvus
  finalizer:
    name: milvus.milvus.io/finalizer
    role: steward.operators.milvus
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  # Nothing else shows that a dependency has stopped answering.
  reconcilePeriod: 1m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    steward_operator_kubeconfig: "${KUBECONFIG}"
- group: apps.3scale.net
  version: v1alpha1
  kind: APIcast
  role: steward.operators.apicast
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  reconcilePeriod: 10m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    steward_operator_kubeconfig: "${KUBECONFIG}"
- group: sonataflow.org
  version: v1alpha08
  kind: SonataFlowPlatform
  role: steward.operators.sonataflow_platform
  finalizer:
    name: trigger-deletion
    role: steward.operators.sonataflow_platform
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  reconcilePeriod: 10m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    steward_operator_kubeconfig: "${KUBECONFIG}"
- group: sonataflow.org
  version: v1alpha08
  kind: SonataFlowClusterPlatform
  role: steward.operators.sonataflow_cluster_platform
  finalizer:
    name: steward.operators/cluster-platform
    role: steward.operators.sonataflow_cluster_platform
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  reconcilePeriod: 10m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    steward_operator_kubeconfig: "${KUBECONFIG}"
- group: siddhi.io
  version: v1alpha2
  kind: SiddhiProcess
  role: steward.operators.siddhi_process
  finalizer:
    name: steward.operators/siddhi-ingress
    role: steward.operators.siddhi_process
  manageStatus: false
  snakeCaseParameters: false
  markUnsafe: true
  watchDependentResources: true
  watchAnnotationsChanges: true
  watchClusterScopedResources: false
  reconcilePeriod: 10m
  maxRunnerArtifacts: 3
  blacklist:
    - {group: "", version: v1, kind: Event}
    - {group: "", version: v1, kind: Pod}
    - {group: "", version: v1, kind: Secret}
  vars:
    steward_operator_kubeconfig: "${KUBECONFIG}"
