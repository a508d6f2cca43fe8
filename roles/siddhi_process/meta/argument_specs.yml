---
argument_specs:
  main:
    short_description: Make one pass over a SiddhiProcess resource
    description:
      - Calls M(steward.operators.siddhi_process) and leaves its result in C(siddhi_process_result).
      - Under the operator it takes name and namespace from the runtime, and asks for another pass while it waits.
    options:
      siddhi_process_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
      siddhi_process_namespace:
        description: The resource's namespace. The default is that of the kubeconfig's context.
        type: str
