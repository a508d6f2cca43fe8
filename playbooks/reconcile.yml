---
# ansible-playbook steward.operators.reconcile [-e file=PATH | -e resource=KIND/NAME] [-e ns=NAME] [-e wait=SECONDS]
- name: Reconcile resources with no operator
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Apply and reconcile
      steward.operators.reconcile:
        src: "{{ file | default(omit) }}"
        resource: "{{ resource | default(omit) }}"
        namespace: "{{ ns | default(omit) }}"
        wait: "{{ wait | default(omit) }}"
        concurrency: "{{ concurrency | default(omit) }}"
        endpoints: "{{ endpoints | default(omit) }}"
        crds: "{{ playbook_dir }}/../config/crd/bases"
