---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the SonataFlowClusterPlatform
  steward.operators.sonataflow_cluster_platform:
    name: "{{ ansible_operator_meta.name | default(sonataflow_cluster_platform_name) }}"
  register: sonataflow_cluster_platform_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ sonataflow_cluster_platform_result.requeue_after }}"
  when: sonataflow_cluster_platform_result.requeue_after is truthy
