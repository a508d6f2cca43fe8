---
major_changes:
  - Reconcile ``SiddhiProcess`` resources. Apps are analysed in process, with no parser pod.
