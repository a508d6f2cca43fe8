---
# Data Index and Job Service with no database: a restart loses their data.
apiVersion: sonataflow.org/v1alpha08
kind: SonataFlowPlatform
metadata:
  name: platform
  namespace: workflows
spec:
  services:
    dataIndex: {}
    jobService: {}
