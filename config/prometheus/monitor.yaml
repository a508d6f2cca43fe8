---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: steward-operator
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: steward-operator
  endpoints:
    - port: metrics
    - port: gauges
      # A gauge's namespace is the resource's, which the operator's must not replace.
      honorLabels: true
