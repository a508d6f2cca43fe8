---
major_changes:
  - Reconcile ``Rabbitmq`` resources under the Ansible operator runtime, or with the ``reconcile`` playbook and no operator.
