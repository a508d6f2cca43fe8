---
- name: Install the operator and bring up each kind's sample
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep away from other clusters
      ansible.builtin.import_tasks: tasks/guard.yml

    - name: Install the operator
      ansible.builtin.import_role:
        name: steward.operators.install
      vars:
        install_image: "{{ operator_image }}"
        install_wait: 300

    - name: Converge each kind
      ansible.builtin.include_tasks: "{{ kind_file }}"
      loop: "{{ query('ansible.builtin.fileglob', playbook_dir ~ '/tasks/kinds/' ~ kinds ~ '.yml') | sort }}"
      loop_control:
        loop_var: kind_file
      vars:
        step: converge
        kinds: "{{ lookup('ansible.builtin.env', 'STEWARD_MOLECULE_KINDS') or '*' }}"
