---
# One broker with two users and two policies. The passwords are examples: change them.
apiVersion: v1
kind: Secret
metadata:
  name: library-users
  namespace: demo
stringData:
  loans: example-password-1
  dashboard: example-password-2
---
apiVersion: rabbitmq.improvado.io/v1
kind: Rabbitmq
metadata:
  name: library
  namespace: demo
spec:
  replicas: 1
  image:
    name: rabbitmq
    tag: "4.2.5"
  volume_size: 1Gi
  pod_limits:
    memory: 1Gi
  default_vhost: library
  secret_credentials: library-users
  user_tags:
    loans: []
    dashboard: [monitoring]
  policies:
    - name: reminders-expire
      pattern: '^reminders\.'
      apply-to: queues
      definition:
        message-ttl: 86400000
    - name: archive-is-bounded
      vhost: archive
      pattern: ".*"
      apply-to: queues
      definition:
        max-length: 100000
        overflow: reject-publish
