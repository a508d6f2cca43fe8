---
minor_changes:
  - The playbooks ``takeover`` and ``status``. A plan names the pods that would restart.
  - The warm runner, shards from the ``install`` playbook, and ``concurrency`` for one-off runs.
