---
major_changes:
  - Reconcile ``Milvus`` resources with their etcd, object storage and message queue, and add the modules ``milvus`` and ``milvus_legacy_values``.
