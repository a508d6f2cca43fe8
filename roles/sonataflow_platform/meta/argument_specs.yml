---
argument_specs:
  main:
    short_description: Make one pass over a SonataFlowPlatform resource
    description:
      - Calls M(steward.operators.sonataflow_platform) and leaves its result in C(sonataflow_platform_result).
      - Under the operator it takes name and namespace from the runtime, and asks for another pass while it waits.
    options:
      sonataflow_platform_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
      sonataflow_platform_namespace:
        description: The resource's namespace. The default is that of the kubeconfig's context.
        type: str
