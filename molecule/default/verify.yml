---
- name: Verify what the cluster holds
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep away from other clusters
      ansible.builtin.import_tasks: tasks/guard.yml

    - name: Read the operator's Deployment
      kubernetes.core.k8s_info:
        api_version: apps/v1
        kind: Deployment
        namespace: steward-system
        name: steward-operator
      register: operator

    - name: Check that it is available with the scenario's image
      ansible.builtin.assert:
        that:
          - operator.resources[0].status.availableReplicas == 1
          - operator.resources[0].spec.template.spec.containers[0].image == operator_image

    - name: Verify each kind
      ansible.builtin.include_tasks: "{{ kind_file }}"
      loop: "{{ query('ansible.builtin.fileglob', playbook_dir ~ '/tasks/kinds/' ~ kinds ~ '.yml') | sort }}"
      loop_control:
        loop_var: kind_file
      vars:
        step: verify
        kinds: "{{ lookup('ansible.builtin.env', 'STEWARD_MOLECULE_KINDS') or '*' }}"
