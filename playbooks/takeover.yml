---
# ansible-playbook steward.operators.takeover [--check --diff] [-e kinds=KIND] [-e ns=NAME] -e old_operator=NS/DEPLOYMENT
- name: Take over from another operator
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Report, stop the old operator and adopt
      steward.operators.takeover:
        kinds: "{{ kinds | default(omit) }}"
        namespace: "{{ ns | default(omit) }}"
        old_operator: "{{ old_operator | default(omit) }}"
        allow_restarts: "{{ allow_restarts | default(omit) }}"
        allow_stalled: "{{ allow_stalled | default(omit) }}"
        wait: "{{ wait | default(omit) }}"
        concurrency: "{{ concurrency | default(omit) }}"
        endpoints: "{{ endpoints | default(omit) }}"
