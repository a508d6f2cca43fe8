---
# Under the operator every key of the spec is a variable, so the runtime's own word on the name comes first.
- name: Reconcile the Milvus
  steward.operators.milvus:
    name: "{{ ansible_operator_meta.name | default(milvus_name) }}"
    namespace: "{{ ansible_operator_meta.namespace | default(milvus_namespace) | default(omit) }}"
  register: milvus_result

- name: Ask the operator for another pass
  requeue_after: # noqa: fqcn[action]
    seconds: "{{ milvus_result.requeue_after }}"
  when: milvus_result.requeue_after is truthy
