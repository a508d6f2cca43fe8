---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the SiddhiProcess
  steward.operators.siddhi_process:
    name: "{{ ansible_operator_meta.name | default(siddhi_process_name) }}"
    namespace: "{{ ansible_operator_meta.namespace | default(siddhi_process_namespace) | default(omit) }}"
  register: siddhi_process_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ siddhi_process_result.requeue_after }}"
  when: siddhi_process_result.requeue_after is truthy
