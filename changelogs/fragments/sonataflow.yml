---
major_changes:
  - Reconcile ``SonataFlowPlatform`` and ``SonataFlowClusterPlatform`` resources, with Data Index, Job Service, the Kaniko cache and Knative Triggers.
