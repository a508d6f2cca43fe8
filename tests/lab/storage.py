"""Plays the volume provisioner. The real controller manager does the binding: it would undo a forged status."""

from __future__ import annotations

from pathlib import Path

from tests.lab.api import Api, Object, losing_races
from tests.lab.waiting import wait_for

DEFAULT_CLASS = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "StorageClass",
    "metadata": {"name": "lab", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
    "provisioner": "lab.steward.test/host-path",
    "allowVolumeExpansion": True,
}


def bind_claims(api: Api, ns: str, timeout: float = 60) -> None:
    """Return once every claim in `ns` is Bound with the capacity that it asks for."""
    wait_for(lambda: not provision(api, ns), timeout, f"the claims in {ns} to be bound")


def provision(api: Api, ns: str | None = None, root: Path | None = None) -> list[str]:
    """Make or grow the volume of each claim, whatever its class, and return the claims that needed it.

    With `root`, each volume is a real folder there.
    """
    unfinished = []
    for claim in api.list("PersistentVolumeClaim", ns):
        meta, status = claim["metadata"], claim["status"]
        capacity = {"storage": claim["spec"]["resources"]["requests"]["storage"]}
        if meta.get("deletionTimestamp") or (status["phase"] == "Bound" and status.get("capacity") == capacity):
            continue
        unfinished.append(meta["name"])
        with losing_races():
            if status["phase"] == "Bound":
                api.patch("PersistentVolume", claim["spec"]["volumeName"], None, {"spec": {"capacity": capacity}})
                grown = {"status": {"capacity": capacity, "conditions": None}}
                api.patch("PersistentVolumeClaim", meta["name"], meta["namespace"], grown, subresource="status")
            else:
                api.create(_volume(claim, root))
    return unfinished


def _volume(claim: Object, root: Path | None) -> Object:
    meta, spec = claim["metadata"], claim["spec"]
    name = spec.get("volumeName") or f"pvc-{meta['uid']}"
    folder = (root or Path("/nonexistent")) / name
    if root:
        folder.mkdir(parents=True, exist_ok=True)
        # The kubelet does not apply fsGroup to a hostPath.
        folder.chmod(0o777)
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name},
        "spec": {
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "accessModes": spec["accessModes"],
            "volumeMode": spec["volumeMode"],
            "storageClassName": spec.get("storageClassName", ""),
            "claimRef": {key: meta[key] for key in ("namespace", "name", "uid")},
            "hostPath": {"path": str(folder)},
        },
    }
