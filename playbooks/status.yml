---
# ansible-playbook steward.operators.status [-e ns=NAME] [-e resource=KIND[/NAME]]
- name: Show how the resources are
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Look at each resource
      steward.operators.resource_info:
        kind: "{{ resource | default('') | string | split('/', 1) | first or omit }}"
        name: "{{ (resource | default('') | string | split('/', 1))[1] | default(omit, true) }}"
        namespace: "{{ ns | default(omit) }}"
        endpoints: "{{ endpoints | default(omit) }}"
        show: true
