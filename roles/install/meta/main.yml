---
galaxy_info:
  author: The steward.operators contributors
  description: Installs or removes the operator, with its CRDs and rights
  license: Apache-2.0
  min_ansible_version: "2.18"
dependencies: []
