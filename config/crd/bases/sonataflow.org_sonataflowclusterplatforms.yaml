---
# The schema holds types only. Values are checked in the pass, which names every problem at once.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sonataflowclusterplatforms.sonataflow.org
  labels:
    app.kubernetes.io/part-of: steward.operators
spec:
  group: sonataflow.org
  scope: Cluster
  names:
    kind: SonataFlowClusterPlatform
    listKind: SonataFlowClusterPlatformList
    plural: sonataflowclusterplatforms
    singular: sonataflowclusterplatform
  versions:
    - name: v1alpha08
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Platform_Name, type: string, jsonPath: .spec.platformRef.name}
        - {name: Platform_NS, type: string, jsonPath: .spec.platformRef.namespace}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          description: Offers one platform's services to the platforms of every namespace.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What is offered.
              type: object
              properties:
                platformRef:
                  description: The platform whose services are shared.
                  type: object
                  properties:
                    name: {type: string, description: "The platform's name."}
                    namespace: {type: string, description: "The platform's namespace."}
                capabilities:
                  description: Without this key, services are shared. With an empty one, nothing is.
                  type: object
                  properties:
                    workflows: {type: array, items: {type: string}, description: "The only value is services."}
            status:
              description: What was last seen.
              type: object
              properties:
                observedGeneration: {type: integer, format: int64, description: "The generation that this status speaks of."}
                version: {type: string, description: "The version of the Serverless Workflow specification."}
                conditions:
                  description: Succeed and NoWarnings, and Ready, Reconciling and Stalled of kstatus.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
