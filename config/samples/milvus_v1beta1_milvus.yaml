---
# One Milvus process, with an etcd and a MinIO that are installed for it. All three keep their data when it is deleted.
apiVersion: milvus.io/v1beta1
kind: Milvus
metadata:
  name: catalogue
  namespace: demo
spec:
  components:
    image: milvusdb/milvus:v2.6.11
    resources:
      requests:
        cpu: 500m
        memory: 2Gi
  config:
    log:
      level: warn
  dependencies:
    woodpecker:
      persistence:
        enabled: true
    storage:
      inCluster:
        values:
          persistence:
            size: 20Gi
