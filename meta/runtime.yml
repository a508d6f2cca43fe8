---
requires_ansible: ">=2.18.0"

action_groups:
  k8s:
    - apicast
    - milvus
    - milvus_legacy_values
    - rabbitmq
    - reconcile
    - resource_info
    - siddhi_process
    - sonataflow_cluster_platform
    - sonataflow_platform
    - statefulset_diff_info
    - takeover
  broker:
    - rabbitmq_policies
    - rabbitmq_users

plugin_routing:
  modules:
    apicast:
      action_plugin: steward.operators.in_process
    milvus:
      action_plugin: steward.operators.in_process
    milvus_legacy_values:
      action_plugin: steward.operators.in_process
    rabbitmq:
      action_plugin: steward.operators.in_process
    rabbitmq_policies:
      action_plugin: steward.operators.in_process
    rabbitmq_users:
      action_plugin: steward.operators.in_process
    reconcile:
      action_plugin: steward.operators.in_process
    resource_info:
      action_plugin: steward.operators.in_process
    siddhi_process:
      action_plugin: steward.operators.in_process
    sonataflow_cluster_platform:
      action_plugin: steward.operators.in_process
    sonataflow_platform:
      action_plugin: steward.operators.in_process
    statefulset_diff_info:
      action_plugin: steward.operators.in_process
    takeover:
      action_plugin: steward.operators.in_process
