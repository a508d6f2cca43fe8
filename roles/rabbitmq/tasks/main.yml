---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the Rabbitmq
  steward.operators.rabbitmq:
    name: "{{ ansible_operator_meta.name | default(rabbitmq_name) }}"
    namespace: "{{ ansible_operator_meta.namespace | default(rabbitmq_namespace) | default(omit) }}"
  register: rabbitmq_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ rabbitmq_result.requeue_after }}"
  when: rabbitmq_result.requeue_after is truthy
