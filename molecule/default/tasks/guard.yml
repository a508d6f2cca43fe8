---
- name: Require that only the scenario's kubeconfig names a cluster
  ansible.builtin.assert:
    that:
      - (scratch ~ '/kubeconfig') is file
      - lookup('ansible.builtin.env', 'K8S_AUTH_KUBECONFIG') == scratch ~ '/kubeconfig'
      - query('ansible.builtin.env', 'K8S_AUTH_HOST', 'K8S_AUTH_PROXY', 'K8S_AUTH_CONTEXT') | select | list == []
    fail_msg: Run `molecule create` first, and unset K8S_AUTH_HOST, K8S_AUTH_PROXY and K8S_AUTH_CONTEXT.
    quiet: true
