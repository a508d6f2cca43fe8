---
# A cluster on an etcd and an S3 bucket of yours, which needs no Helm. Replace the addresses and the keys.
apiVersion: v1
kind: Secret
metadata:
  name: search-bucket
  namespace: demo
stringData:
  accesskey: example-access-key
  secretkey: example-secret-key
---
apiVersion: milvus.io/v1beta1
kind: Milvus
metadata:
  name: search
  namespace: demo
spec:
  mode: cluster
  components:
    image: milvusdb/milvus:v2.6.11
    proxy:
      replicas: 2
      ingress:
        hosts: [search.example.com]
    queryNode:
      replicas: 2
      resources:
        limits:
          memory: 8Gi
  config:
    minio:
      bucketName: search-vectors
      useSSL: true
  dependencies:
    msgStreamType: woodpecker
    etcd:
      external: true
      endpoints: ["etcd.example.com:2379"]
    storage:
      external: true
      type: S3
      endpoint: s3.example.com:443
      secretRef: search-bucket
