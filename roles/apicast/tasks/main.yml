---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the APIcast
  steward.operators.apicast:
    name: "{{ ansible_operator_meta.name | default(apicast_name) }}"
    namespace: "{{ ansible_operator_meta.namespace | default(apicast_namespace) | default(omit) }}"
  register: apicast_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ apicast_result.requeue_after }}"
  when: apicast_result.requeue_after is truthy
