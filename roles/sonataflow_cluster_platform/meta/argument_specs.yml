---
argument_specs:
  main:
    short_description: Make one pass over a SonataFlowClusterPlatform resource
    description:
      - Calls M(steward.operators.sonataflow_cluster_platform) and leaves its result in C(sonataflow_cluster_platform_result).
      - Under the operator it takes the name from the runtime, and asks for another pass while it waits.
    options:
      sonataflow_cluster_platform_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
