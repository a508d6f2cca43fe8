---
# It has no pod security label, which would also bind any workload that shares the namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: steward-system
