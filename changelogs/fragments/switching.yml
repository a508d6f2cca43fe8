---
minor_changes:
  - The playbooks ``takeover`` and ``status``. A plan names the pods that would restart.
  - A Helm chart, an OLM bundle and health checks for Argo CD.
  - The warm runner, shards from the ``install`` playbook, and ``concurrency`` for one-off runs.
