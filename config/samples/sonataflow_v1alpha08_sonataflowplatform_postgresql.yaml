---
# Both services on one database, each in a schema of its own name, and a warm cache for builds.
# The Service postgres and the Secret postgres-login are yours to provide.
apiVersion: sonataflow.org/v1alpha08
kind: SonataFlowPlatform
metadata:
  name: durable
  namespace: orders
spec:
  build:
    config:
      strategyOptions:
        KanikoBuildCacheEnabled: "true"
  persistence:
    postgresql:
      secretRef:
        name: postgres-login
      serviceRef:
        name: postgres
        databaseName: workflows
  services:
    dataIndex:
      podTemplate:
        replicas: 2
        container:
          resources:
            limits:
              cpu: "1"
    jobService: {}
