---
- name: Delete the kind cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delete it, if it exists
      ansible.builtin.command:
        argv: [kind, delete, cluster, "--name={{ cluster_name }}", "--kubeconfig={{ scratch }}/kubeconfig"]
      register: outcome
      changed_when: "'Deleted nodes' in outcome.stderr"

    - name: Remove its kubeconfig
      ansible.builtin.file:
        path: "{{ scratch }}/kubeconfig"
        state: absent
