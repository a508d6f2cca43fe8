---
argument_specs:
  main:
    short_description: Make one pass over a Milvus resource
    description:
      - Calls M(steward.operators.milvus) and leaves its result in C(milvus_result).
      - Under the operator it takes name and namespace from the runtime, and asks for another pass while it waits.
    options:
      milvus_name:
        description: The resource's name. Needed unless the operator runs the role.
        type: str
      milvus_namespace:
        description: The resource's namespace. The default is that of the kubeconfig's context.
        type: str
