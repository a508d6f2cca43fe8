"""Leaves in a namespace what upstream's operator would, by its source; it cannot run on this Kubernetes."""

from __future__ import annotations

from dataclasses import dataclass

from tests.lab import kubelet
from tests.support import siddhi
from tests.support.siddhi import HOME

MANAGER = "siddhi-operator"
_PERSISTENCE = """
statePersistence:
  enabled: true
  intervalInMin: 1
  revisionsToKeep: 2
  persistenceStore: io.siddhi.distribution.core.persistence.FileSystemPersistenceStore
  config:
    location: siddhi-app-persistence
"""


@dataclass(frozen=True)
class Deployed:
    name: str
    text: str
    port: int | None = None
    persistent: bool = False


def leave(sp, parts, *, version=0, release="0.2.2", manager=MANAGER):
    resource = sp.api.require(siddhi.KIND, sp.name, sp.ns)
    owner = {key: resource[key] for key in ("apiVersion", "kind")}
    owner |= {"name": sp.name, "uid": resource["metadata"]["uid"], "controller": True, "blockOwnerDeletion": True}

    def create(api_version, kind, name, **body):
        metadata = {"name": name, "namespace": sp.ns, "ownerReferences": [owner]}
        sp.api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}, manager=manager)

    for index, part in enumerate([*parts, Deployed("", "", 9090)]):
        name = f"{sp.name}-{index}" if part.text else f"{sp.name}-parser"
        labels = {"name": "SiddhiProcess", "instance": name, "version": release, "part-of": "siddhi-operator"}
        labels = {f"siddhi.io/{key}": value for key, value in labels.items()}
        mounts = _make_volumes(create, resource["spec"], part, name, version) if part.text else []
        template = {"metadata": {"labels": labels}, "spec": _pod(resource["spec"], part, name, mounts)}
        strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": 2}}
        spec = {"replicas": 1, "selector": {"matchLabels": labels}, "strategy": strategy, "template": template}
        create("apps/v1", "Deployment", name, spec=spec)
        if part.port:
            ports = [{"name": f"p{part.port}", "port": part.port}]
            create("v1", "Service", name, spec={"type": "ClusterIP", "selector": labels, "ports": ports})
    sp.api.create(_ingress(sp, parts), manager=manager)
    listed = [{"deploymentName": f"{sp.name}-{index}", "app": [part.text]} for index, part in enumerate(parts)]
    status = {"status": "Ready", "currentVersion": version, "previousVersion": version, "partialApps": listed}
    sp.api.patch(siddhi.KIND, sp.name, sp.ns, {"status": status}, subresource="status", manager=manager)
    kubelet.settle(sp.api, sp.ns)


def _ingress(sp, parts):
    """As the API server shows one that was written as extensions/v1beta1."""
    paths = [
        {
            "path": f"/{sp.name}-{index}/{part.port}(/|$)(.*)",
            "pathType": "ImplementationSpecific",
            "backend": {"service": {"name": f"{sp.name}-{index}", "port": {"number": part.port}}},
        }
        for index, part in enumerate(parts)
        if part.port
    ]
    notes = {"kubernetes.io/ingress.class": "nginx", "nginx.ingress.kubernetes.io/rewrite-target": "/$2"}
    metadata = {"name": "siddhi", "namespace": sp.ns, "annotations": notes}
    spec = {"rules": [{"host": "siddhi", "http": {"paths": paths}}]}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec}


def _make_volumes(create, spec, part, name, version):
    mounts = []
    if part.persistent:
        create("v1", "PersistentVolumeClaim", f"{name}-pvc", spec=spec["persistentVolumeClaim"])
        claim = {"persistentVolumeClaim": {"claimName": f"{name}-pvc"}}
        create("v1", "ConfigMap", f"{name}-depyml", data={f"{name}-depyml": spec.get("runner") or _PERSISTENCE})
        mounts.append((f"{name}-pvc", "wso2/runner/siddhi-app-persistence", claim))
        mounts.append((f"{name}-depyml", "tmp/configs/", {"configMap": {"name": f"{name}-depyml"}}))
    for number in range(version + 1):
        create("v1", "ConfigMap", f"{name}{number}", data={f"{part.name}.siddhi": part.text})
    return [*mounts, (f"{name}{version}", "siddhi-files/", {"configMap": {"name": f"{name}{version}"}})]


def _pod(spec, part, name, mounts):
    ports = {f"p{part.port}": part.port} if part.port and part.text else {}
    probe = {"httpGet": {"path": "/health", "port": 9090}}
    config = f"-Dconfig={HOME}tmp/configs/{name}-depyml" if part.persistent else ""
    container = {
        "name": "siddhi-runner-runtime",
        "image": "siddhiio/siddhi-runner-alpine:5.1.2",
        "imagePullPolicy": "Always",
        "command": ["sh"],
        "args": [f"{HOME}bin/runner.sh", f"-Dapps={HOME}siddhi-files/ ", config],
        "env": spec.get("container", {}).get("env", []),
        "ports": [{"name": key, "containerPort": port} for key, port in {**ports, "hport": 9090}.items()],
        "volumeMounts": [{"name": volume, "mountPath": HOME + folder} for volume, folder, source in mounts],
        "securityContext": {"runAsUser": 802},
        "readinessProbe": {**probe, "initialDelaySeconds": 10, "periodSeconds": 10},
        "livenessProbe": {**probe, "initialDelaySeconds": 20, "periodSeconds": 70},
    }
    return {"containers": [container], "volumes": [{"name": volume, **source} for volume, folder, source in mounts]}
