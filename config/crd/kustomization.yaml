---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/rabbitmq.improvado.io_rabbitmqs.yaml
  - bases/milvus.io_milvuses.yaml
  - bases/siddhi.io_siddhiprocesses.yaml
  - bases/apps.3scale.net_apicasts.yaml
  - bases/sonataflow.org_sonataflowplatforms.yaml
  - bases/sonataflow.org_sonataflowclusterplatforms.yaml
