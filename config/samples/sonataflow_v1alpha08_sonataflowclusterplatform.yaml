---
# Offers the services of the platform in workflows to every platform that has no spec.services.
apiVersion: sonataflow.org/v1alpha08
kind: SonataFlowClusterPlatform
metadata:
  name: cluster
spec:
  platformRef:
    name: platform
    namespace: workflows
---
apiVersion: sonataflow.org/v1alpha08
kind: SonataFlowPlatform
metadata:
  name: consumer
  namespace: billing
