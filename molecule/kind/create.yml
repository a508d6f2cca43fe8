---
- name: Create the kind cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create it, with a kubeconfig of its own
      ansible.builtin.command:
        argv: [kind, create, cluster, "--name={{ cluster_name }}", "--kubeconfig={{ scratch }}/kubeconfig", --wait=5m]
        creates: "{{ scratch }}/kubeconfig"
