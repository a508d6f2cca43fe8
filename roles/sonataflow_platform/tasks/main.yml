---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the SonataFlowPlatform
  steward.operators.sonataflow_platform:
    name: "{{ ansible_operator_meta.name | default(sonataflow_platform_name) }}"
    namespace: "{{ ansible_operator_meta.namespace | default(sonataflow_platform_namespace) | default(omit) }}"
  register: sonataflow_platform_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ sonataflow_platform_result.requeue_after }}"
  when: sonataflow_platform_result.requeue_after is truthy
