---
# Three brokers for quorum queues, spread over nodes where that is possible, with the built-in metrics.
apiVersion: rabbitmq.improvado.io/v1
kind: Rabbitmq
metadata:
  name: dispatch
  namespace: demo
spec:
  replicas: 3
  image:
    name: rabbitmq
    tag: "4.2.5"
  volume_size: 10Gi
  pod_requests:
    cpu: 500m
    memory: 2Gi
  pod_limits:
    memory: 2Gi
  plugins:
    - rabbitmq_prometheus
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                rabbitmq.improvado.io/instance: dispatch
  policies:
    - name: give-up-after-five
      pattern: '^jobs\.'
      apply-to: quorum_queues
      definition:
        delivery-limit: 5
