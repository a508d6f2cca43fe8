---
argument_specs:
  main:
    short_description: Make one pass over a Rabbitmq resource
    description:
      - Calls M(steward.operators.rabbitmq) and leaves its result in C(rabbitmq_result).
      - Under the operator it takes name and namespace from the runtime, and asks for another pass while it waits.
    options:
      rabbitmq_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
      rabbitmq_namespace:
        description: The resource's namespace. The default is that of the kubeconfig's context.
        type: str
