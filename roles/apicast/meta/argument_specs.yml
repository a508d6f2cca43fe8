---
argument_specs:
  main:
    short_description: Make one pass over an APIcast resource
    description:
      - Calls M(steward.operators.apicast) and leaves its result in C(apicast_result).
      - Under the operator it takes name and namespace from the runtime, and asks for another pass while it waits.
    options:
      apicast_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
      apicast_namespace:
        description: The resource's namespace. The default is that of the kubeconfig's context.
        type: str
