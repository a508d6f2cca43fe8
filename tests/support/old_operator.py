"""A Deployment that stands for the operator that a take-over stops."""

from __future__ import annotations

from tests.lab import kubelet

NAME = "old-operator"
LABELS = {"control-plane": "controller-manager"}


def start(api, ns):
    """Returns it as `old_operator` names it."""
    template = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "manager", "image": "old:1"}]}}
    spec = {"replicas": 2, "selector": {"matchLabels": LABELS}, "template": template}
    api.create(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": NAME, "namespace": ns}, "spec": spec}
    )
    kubelet.settle(api, ns)
    return f"{ns}/{NAME}"
