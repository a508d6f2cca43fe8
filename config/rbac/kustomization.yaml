---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - leader_election_role.yaml
  - leader_election_role_binding.yaml
  - milvus.yaml
  - rabbitmq.yaml
  - siddhi_process.yaml
  - apicast.yaml
  - sonataflow_platform.yaml
  - sonataflow_cluster_platform.yaml
