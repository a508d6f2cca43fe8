---
- name: Stop the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the control plane and the broker
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.lab.detached, stop, "{{ scratch }}"]
        chdir: "{{ checkout }}"
      register: outcome
      changed_when: outcome.stdout == "changed"
