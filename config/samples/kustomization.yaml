---
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rabbitmq_v1_rabbitmq.yaml
  - rabbitmq_v1_rabbitmq_cluster.yaml
  - siddhi_v1alpha2_siddhiprocess.yaml
  - siddhi_v1alpha2_siddhiprocess_split.yaml
  - milvus_v1beta1_milvus.yaml
  - milvus_v1beta1_milvus_cluster.yaml
  - apps_v1alpha1_apicast.yaml
  - apps_v1alpha1_apicast_portal.yaml
  - sonataflow_v1alpha08_sonataflowplatform.yaml
  - sonataflow_v1alpha08_sonataflowplatform_postgresql.yaml
  - sonataflow_v1alpha08_sonataflowclusterplatform.yaml
