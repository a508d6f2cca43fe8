---
apiVersion: v1
kind: Service
metadata:
  name: steward-operator
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
spec:
  selector:
    app.kubernetes.io/name: steward-operator
  ports:
    - {name: metrics, port: 8443, targetPort: metrics}
    - {name: gauges, port: 8080, targetPort: gauges}
