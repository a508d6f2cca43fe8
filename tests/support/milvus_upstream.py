"""Deployments as milvus-operator lays them out: release 1.3, or with `old` release 0.7."""

from __future__ import annotations

from tests.contract.installation import merged

MANAGER = "manager"
TOOL_IMAGE = "milvusdb/milvus-operator:v1.3.8"

_CONFIG_MOUNT = {"name": "milvus-config", "mountPath": "/milvus/configs/operator", "readOnly": True}
_OLD_CONFIG_MOUNT = {**_CONFIG_MOUNT, "mountPath": "/milvus/configs/user.yaml", "subPath": "user.yaml"}
_TOOLS_MOUNT = {"name": "tools", "mountPath": "/milvus/tools"}
_KEYS = {
    "ACCESS_KEY": "accesskey",
    "ACCESS_KEY_ID": "accesskey",
    "SECRET_KEY": "secretkey",
    "SECRET_ACCESS_KEY": "secretkey",
}


def base_labels(resource):
    names = {"instance": resource["metadata"]["name"], "name": "milvus", "managed-by": "milvus-operator"}
    return {f"app.kubernetes.io/{key}": value for key, value in names.items()}


def child(resource, api_version, kind, name, labels=None, **body):
    owner = {"apiVersion": resource["apiVersion"], "kind": "Milvus", "controller": True, "blockOwnerDeletion": True}
    metadata = {
        "name": name,
        "namespace": resource["metadata"]["namespace"],
        "labels": labels or base_labels(resource),
        "ownerReferences": [{**owner, "name": resource["metadata"]["name"], "uid": resource["metadata"]["uid"]}],
    }
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def deployment(resource, role, replicas=1, slot=None, *, old=False, container=None, template=None):
    """`container` and `template` are what the resource's pod fields add; a list goes before upstream's entries."""
    name = resource["metadata"]["name"]
    labels = {**base_labels(resource), "app.kubernetes.io/component": role}
    if slot is not None:
        labels[f"milvus.io/{role}-group-id"] = str(slot)
    is_entry = role in ("proxy", "standalone")
    init = {
        "name": "config",
        "image": TOOL_IMAGE,
        "command": ["/bin/sh"],
        "args": ["/init.sh"],
        "volumeMounts": [_OLD_CONFIG_MOUNT if old else _CONFIG_MOUNT, _TOOLS_MOUNT],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 1000},
    }
    volumes = [
        {"name": "milvus-config", "configMap": {"name": name, "defaultMode": 0o777}},
        {"name": "tools", "emptyDir": {}},
    ]
    main = _container(resource, role, init["volumeMounts"], is_entry=is_entry, old=old)
    if resource["spec"]["dependencies"]["msgStreamType"] in ("woodpecker", "rocksmq"):
        volumes.insert(0, {"name": "milvus-data", "emptyDir": {}})
        main["volumeMounts"] = [{"name": "milvus-data", "mountPath": "/var/lib/milvus"}, *main["volumeMounts"]]
    given = merged({"spec": {}}, template or {})
    pod = {
        "initContainers": [init, *given["spec"].pop("initContainers", [])],
        "containers": [_with(main, container or {}), *given["spec"].pop("containers", [])],
        "volumes": given["spec"].pop("volumes", []) + volumes,
        "terminationGracePeriodSeconds": 300 if old else 2592000,
    }
    metadata = {"labels": {**labels, **({"milvus.io/service": "true"} if is_entry and not old else {})}}
    metadata["annotations"] = {"checksum/config": "0" * 64} if old else {"milvus.io/using-configmap": name}
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": labels},
        "template": merged({"metadata": metadata, "spec": pod}, given),
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        **({} if old else {"minReadySeconds": 30, "progressDeadlineSeconds": 2592000}),
    }
    suffix = "" if slot is None else f"-{slot}"
    return child(resource, "apps/v1", "Deployment", f"{name}-milvus-{role}{suffix}", labels, spec=spec)


def _with(container, more):
    return {
        **container,
        **{key: value + container.get(key, []) if isinstance(value, list) else value for key, value in more.items()},
    }


def _container(resource, role, mounts, *, is_entry, old):
    secret = resource["spec"]["dependencies"]["storage"]["secretRef"]
    keys = {name: key for name, key in _KEYS.items() if not old or name in ("ACCESS_KEY", "SECRET_KEY")}
    roles = ["mixture", "-rootcoord", "-querycoord", "-datacoord", "-indexcoord"] if role == "mixcoord" else [role]
    tcp, http = {"tcpSocket": {"port": 9091}}, {"httpGet": {"path": "/healthz", "port": 9091}}
    return {
        "name": role,
        "image": resource["spec"]["components"]["image"],
        "imagePullPolicy": "IfNotPresent",
        "args": ["/milvus/tools/run.sh", "milvus", "run", *roles],
        "env": [
            {"name": "CACHE_SIZE", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Gi"}}},
            *(
                {"name": f"MINIO_{name}", "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
                for name, key in keys.items()
            ),
        ],
        "ports": [
            *([{"name": "milvus", "containerPort": 19530}] if is_entry else []),
            {"name": "metrics", "containerPort": 9091},
        ],
        "volumeMounts": mounts,
        "startupProbe": {**tcp, "timeoutSeconds": 3, "failureThreshold": 18},
        "livenessProbe": {**(http if old else tcp), "periodSeconds": 15, "timeoutSeconds": 10},
        "readinessProbe": {**http, "periodSeconds": 15, "timeoutSeconds": 3, "failureThreshold": 2},
        **({"lifecycle": {"preStop": {"exec": {"command": ["sleep", "30"]}}}} if is_entry and not old else {}),
    }
