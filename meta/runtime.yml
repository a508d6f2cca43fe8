---
requires_ansible: ">=2.18.0"

action_groups:
  k8s:
    - rabbitmq
    - reconcile
    - resource_info
    - statefulset_diff_info
  broker:
    - rabbitmq_policies
    - rabbitmq_users

plugin_routing:
  modules:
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
    statefulset_diff_info:
      action_plugin: steward.operators.in_process
