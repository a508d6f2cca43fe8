---
# The steps of the default scenario on a kind cluster, where the deployed operator does the work.
prerun: false
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
platforms:
  - name: localhost
provisioner:
  name: ansible
  env:
    KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
    K8S_AUTH_KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
    KIND_EXPERIMENTAL_PROVIDER: docker
  playbooks:
    converge: ../default/converge.yml
    verify: ../default/verify.yml
  inventory:
    host_vars:
      localhost:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        checkout: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
        scratch: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        operator_image: steward-operator:molecule
        on_lab: false
        cluster_name: steward-molecule
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
