---
- name: Check the settings
  ansible.builtin.set_fact:
    install_plan: "{{ lookup('steward.operators.install_plan', settings=install_settings) }}"

- name: Read the cluster
  kubernetes.core.k8s_info:
    api_version: "{{ item.api_version }}"
    kind: "{{ item.kind }}"
    # Stated, since a play's module_defaults could narrow a list on which a deletion depends.
    namespace: "{{ item.namespace | default('') }}"
    field_selectors: []
    label_selectors: "{{ item.label_selectors }}"
    hidden_fields: [spec, metadata.annotations, metadata.managedFields]
  loop: "{{ install_plan.reads | default([]) }}"
  loop_control:
    label: "{{ item.kind }}"
  register: install_found

- name: Plan the changes
  ansible.builtin.set_fact:
    install_plan: "{{ lookup('steward.operators.install_plan', settings=install_settings, found=install_found.results) }}"
  when: install_plan.refusal is undefined

- name: Refuse what cannot work
  ansible.builtin.fail:
    msg: "{{ install_plan.refusal }}"
  when: install_plan.refusal is defined

- name: Replace the CRDs of other operators
  kubernetes.core.k8s:
    definition: "{{ install_plan.replace }}"
    force: true
    hidden_fields: [status, metadata.managedFields]
  when: install_plan.replace is truthy

- name: Apply the CRDs
  kubernetes.core.k8s:
    definition: "{{ install_plan.crds }}"
    apply: true
    server_side_apply: {field_manager: steward, force_conflicts: true}
    hidden_fields: [status, metadata.managedFields]
    wait: true
    wait_condition: {type: Established}
    wait_sleep: 1
  when: install_plan.crds is truthy

- name: Stop the pods whose resources go to other shards
  kubernetes.core.k8s:
    definition: "{{ install_plan.retire }}"
    state: absent
    delete_options: {propagationPolicy: Foreground}
    wait: true
    wait_sleep: 1
  when: install_plan.retire is truthy

- name: Apply the operator and its rights
  kubernetes.core.k8s:
    definition: "{{ install_plan.apply }}"
    apply: true
    server_side_apply: {field_manager: steward, force_conflicts: true}
    hidden_fields: [status, metadata.managedFields]
  when: install_plan.apply is truthy

- name: Remove what is no longer wanted
  kubernetes.core.k8s:
    definition: "{{ install_plan.remove }}"
    state: absent
    delete_options:
      # Foreground waits for the garbage collector, which is worth it only for the operator's pods.
      propagationPolicy: "{{ 'Foreground' if install_wait | int and install_state == 'absent' else 'Background' }}"
    wait: "{{ install_wait | int > 0 }}"
    wait_timeout: "{{ install_wait }}"
    wait_sleep: 1
  when: install_plan.remove is truthy

- name: Wait for the operator's pods
  when: install_plan.awaited is truthy
  block:
    - name: Wait for the rollout
      kubernetes.core.k8s_info:
        api_version: "{{ item.apiVersion }}"
        kind: "{{ item.kind }}"
        namespace: "{{ item.metadata.namespace }}"
        name: "{{ item.metadata.name }}"
        hidden_fields: [spec, metadata.managedFields]
        wait: true
        wait_timeout: "{{ install_wait }}"
        wait_sleep: 1
      loop: "{{ install_plan.awaited }}"
      loop_control:
        label: "{{ item.metadata.name }}"
  rescue:
    - name: Say where to look
      ansible.builtin.fail:
        msg: >-
          The operator is installed, but its pods were not ready within {{ install_wait }} s.
          See: kubectl describe replicasets,pods -n {{ install_ns }} -l app.kubernetes.io/name=steward-operator

- name: Report
  ansible.builtin.debug:
    msg: "{{ install_plan.notes }}"
  when: install_plan.notes is truthy
