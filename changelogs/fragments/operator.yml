---
major_changes:
  - Add the operator image, its manifests, and the ``install`` playbook and role.
