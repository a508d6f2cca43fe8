---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the control plane and the broker
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.lab.detached, start, "{{ scratch }}"]
        chdir: "{{ checkout }}"
      register: outcome
      changed_when: outcome.stdout == "changed"
