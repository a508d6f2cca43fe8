---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: steward-operator
  namespace: steward-system
  labels:
    app.kubernetes.io/name: steward-operator
    app.kubernetes.io/part-of: steward.operators
spec:
  groups:
    - name: steward-operator
      rules:
        # The pod's labels are dropped, so that a new leader does not restart the clock.
        - alert: StewardResourceStalled
          expr: max by (kind, namespace, name) (steward_resource_stalled) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} needs a person."
            description: No retry will help. The message of its Stalled condition names the cause and the remedy.
        - alert: StewardResourceNotReady
          expr: >-
            max by (kind, namespace, name) (steward_resource_ready) == 0
            unless max by (kind, namespace, name) (steward_resource_stalled) == 1
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been ready for 30 minutes."
            description: The message of its Ready condition says what it waits for.
        - alert: StewardOperatorDown
          expr: >-
            max by (namespace) (up{job="steward-operator"}) == 0
            or max by (namespace) (leader_election_master_status{job="steward-operator"}) == 0
            or absent(up{job="steward-operator"})
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: No replica of steward-operator is up and leading.
            description: Workloads run on, but no change to a resource takes effect. See the operator's pods and log.
        - alert: StewardWatchDown
          expr: min by (namespace, watch) (steward_watch_current) == 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "steward-operator cannot watch {{ $labels.watch }}."
            description: Changes to these wait for the periodic pass. The operator's log names the cause.
        - alert: StewardReconcileErrors
          expr: >-
            sum by (namespace, controller)
            (increase(controller_runtime_reconcile_errors_total{job="steward-operator"}[20m])) > 0
          # The backoff grows to 17 minutes, so the window is longer than that, and one error must leave it in time.
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "Runs of {{ $labels.controller }} have been failing for 30 minutes."
            description: The operator's log and the Reconciling condition of the resource hold the error.
