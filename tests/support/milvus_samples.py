"""What each sample must come to. Where a table has no entry for it, it is a standalone on woodpecker."""

from __future__ import annotations

import yaml

from tests.lab.milvus_dependencies import SECRET_KEY

_CLUSTER = {
    **dict.fromkeys(("mixcoord", "datanode", "streamingnode", "querynode-0", "proxy"), 1),
    **dict.fromkeys(("querynode-1", "standalone"), 0),
}
_GROUPS = {
    "mixcoord": 1,
    "standalone": 0,
    **{
        name.format(group): count
        for name, count in {
            "proxy-{}": 1,
            "datanode-{}": 2,
            "streamingnode-{}": 1,
            "querynode-{}-0": 2,
            "querynode-{}-1": 0,
        }.items()
        for group in ("g1", "g2")
    },
}
_ON_PULSAR = {
    **dict.fromkeys(("milvus_cluster_default", "milvus_cluster_minimum", "milvus_cluster_mixcoord"), _CLUSTER),
    **dict.fromkeys(("milvus_deletion", "milvus_external_minio_ssl"), _CLUSTER),
    "hpa": {**_CLUSTER, "proxy": 2},
    "hpa-2": {name.replace("datanode", "datanode-zone-a"): count for name, count in _CLUSTER.items()},
    "milvus_deployment_groups": _GROUPS,
}
#: The replicas of each Deployment, by what follows "N-milvus-".
_WORKLOADS = {
    **_ON_PULSAR,
    "milvus_cdc": {"standalone": 1, "cdc": 1},
    "milvus_cluster_woodpecker": _CLUSTER,
    "milvus_v1beta1_milvus_cluster": {**_CLUSTER, "proxy": 2, "querynode-0": 2},
    # Its tag tells no version, so it counts as older than 2.6.
    "milvus_woodpecker": {**_CLUSTER, "indexnode": 0},
}
_QUEUES = {
    **dict.fromkeys((*_ON_PULSAR, "milvus_pulsar_v2"), "pulsar"),
    "milvus_kafka": "kafka",
    "milvus_rocksmq": "rocksmq",
}
_EXTERNAL = {
    **dict.fromkeys(("rich", "milvus_external_dependencies", "milvus_v1beta1_milvus_cluster"), ("etcd", "minio")),
    **dict.fromkeys(("milvus_azure_blob_connection_string", "milvus_azure_blob_iam"), ("minio",)),
    **dict.fromkeys(("milvus_s3", "milvus_s3_iam", "milvus_external_minio_ssl"), ("minio",)),
}


def verify(site):
    sample, api = site.sample.name, site.api
    deployments = {item["metadata"]["name"]: item["spec"]["replicas"] for item in api.list("Deployment", site.ns)}
    ours = {name.removeprefix(f"{site.name}-milvus-"): n for name, n in deployments.items() if "-milvus-" in name}
    assert ours == _WORKLOADS.get(sample, {"standalone": 1}), ours

    queue = _QUEUES.get(sample, "woodpecker")
    charts = {"etcd", "minio", *({queue} & {"pulsar", "kafka"}), *(["tei"] if sample == "milvus_with_tei" else [])}
    releases = [item["metadata"]["labels"] for item in api.list("Secret", site.ns, selector="owner=helm")]
    assert sorted((labels["name"], labels["version"], labels["status"]) for labels in releases) == [
        (f"{site.name}-{chart}", "1", "deployed") for chart in sorted(charts - set(_EXTERNAL.get(sample, ())))
    ]

    text = api.require("ConfigMap", site.name, site.ns)["data"]["user.yaml"]
    settings = yaml.safe_load(text)
    assert settings["mq"]["type"] == settings["messageQueue"] == queue
    assert settings["minio"]["bucketName"] == site.spec.get("config", {}).get("minio", {}).get("bucketName", site.name)
    assert [value for value in (SECRET_KEY, *site.contract.secrets(site).values()) if value in text] == []

    selector = api.require("Service", f"{site.name}-milvus", site.ns)["spec"]["selector"]
    selected = api.list("Pod", site.ns, selector=",".join(map("=".join, selector.items())))
    entries = {pod["metadata"]["labels"]["app.kubernetes.io/component"] for pod in selected}
    assert entries == {"standalone" if ours["standalone"] else "proxy"}
    assert site.resource()["status"]["status"] == "Healthy"
