---
major_changes:
  - Reconcile ``APIcast`` resources, and take over the gateways of the 3scale APIcast operator with no restart.
