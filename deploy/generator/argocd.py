"""Argo CD's health checks, as a patch for its ConfigMap."""

from __future__ import annotations

from pathlib import Path

from . import inputs


def files() -> dict[str, str]:
    script = Path(__file__).with_name("health.lua").read_text(encoding="utf-8")
    specs = [kind.crd["spec"] for kind in inputs.shipped().kinds.values()]
    data = {f"resource.customizations.health.{spec['group']}_{spec['names']['kind']}": script for spec in specs}
    patch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": data}
    return {"health.yaml": inputs.NOTICE + inputs.as_yaml(patch)}
