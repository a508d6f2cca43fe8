---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: steward-operator
  namespace: steward-system
spec:
  template:
    spec:
      containers:
        - name: manager
          env:
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
