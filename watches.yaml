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
