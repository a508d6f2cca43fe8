---
galaxy_info:
  author: The steward.operators contributors
  description: Makes one pass over a SonataFlowClusterPlatform resource
  license: Apache-2.0
  min_ansible_version: "2.18"
dependencies: []
# The runtime runs the role by its folder, and knows requeue_after only by its short name.
collections:
  - steward.operators
