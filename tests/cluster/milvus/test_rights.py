"""The rights in config/rbac/milvus.yaml are enough for a Milvus, and for all that the pinned charts render."""

from __future__ import annotations

import itertools
import re

import pytest
import yaml

from tests.lab import tools
from tests.lab.waiting import wait_for
from tests.support.install import may
from tests.support.milvus_dependencies import DELETE_ALL, Site, in_cluster

ROLE = yaml.safe_load((tools.REPO / "config/rbac/milvus.yaml").read_text())["items"][0]
GRANTED = {
    right for rule in ROLE["rules"] for right in itertools.product(rule["apiGroups"], rule["resources"], rule["verbs"])
}
#: By group, the kinds in the templates of the seven pinned charts, under any values.
RENDERED = {
    "": "configmaps namespaces persistentvolumeclaims secrets serviceaccounts services",
    "apps": "deployments statefulsets",
    "autoscaling": "horizontalpodautoscalers",
    "batch": "cronjobs jobs",
    "cert-manager.io": "certificates issuers",
    "monitoring.coreos.com": "podmonitors prometheusrules servicemonitors",
    "networking.k8s.io": "ingresses networkpolicies",
    "policy": "poddisruptionbudgets podsecuritypolicies",
    "rbac.authorization.k8s.io": "clusterrolebindings clusterroles rolebindings roles",
    "security.openshift.io": "securitycontextconstraints",
    "storage.k8s.io": "storageclasses",
}
#: What the Roles of Pulsar, Kafka and MinIO grant, and so what their installer must hold.
HANDED_ON = [
    {"apiGroups": [""], "resources": ["configmaps", "services"], "verbs": ["get", "list", "watch"]},
    {
        "apiGroups": ["", "extensions", "apps"],
        "resources": ["pods", "services", "deployments", "secrets", "statefulsets"],
        "verbs": ["get", "list", "watch", "create", "update", "patch", "delete"],
    },
    {"apiGroups": ["monitoring.coreos.com"], "resources": ["servicemonitors", "podmonitors"], "verbs": ["get"]},
]


def test_every_kind_that_a_pinned_chart_renders_can_be_managed():
    verbs = ("get", "create", "patch", "delete")
    needed = {(group, name, verb) for group, names in RENDERED.items() for name in names.split() for verb in verbs}
    assert needed - GRANTED == {("", "namespaces", "delete")}


def test_the_markers_of_upstreams_controller_are_covered(shared):
    (source,) = shared.glob("seeds/000_*")
    markers = re.findall(r'kubebuilder:rbac:groups="?([^",]*)"?,resources=(\S+),verbs=(\S+)', source.read_text())
    assert len(markers) > 20
    for group, resources, verbs in markers:
        assert set(itertools.product([group], resources.split(";"), verbs.split(";"))) - GRANTED == set()


@pytest.fixture
def confined(cluster, ns):
    """A site whose passes have the role's rights in its namespace, and no other."""
    account, rbac = (
        f"{ns}/operator",
        {"apiVersion": ROLE["apiVersion"], "metadata": {"name": "operator", "namespace": ns}},
    )
    site = Site(cluster, ns, kubeconfig=cluster.kubeconfig_for(account))
    site.user = cluster.username(account)
    site.api.create({**rbac, "kind": "Role", "rules": ROLE["rules"]})
    subjects = [{"kind": "ServiceAccount", "name": "operator", "namespace": ns}]
    site.api.create(
        {**rbac, "kind": "RoleBinding", "roleRef": {"kind": "Role", "name": "operator"}, "subjects": subjects}
    )
    wait_for(lambda: may(site.api, site.user, "get", "secrets", ns), 60, "the binding")
    return site


def test_a_clusters_whole_life_meets_no_refusal(confined):
    site, rbac = confined, {"apiVersion": ROLE["apiVersion"], "metadata": {"name": "broker"}}
    subjects = [{"kind": "ServiceAccount", "name": "broker", "namespace": site.ns}]
    objects = [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "broker"}},
        {**rbac, "kind": "Role", "rules": HANDED_ON},
        {**rbac, "kind": "RoleBinding", "roleRef": {"kind": "Role", "name": "broker"}, "subjects": subjects},
    ]
    mark = site.cluster.audit.mark()
    proxy = {"ingress": {"hosts": ["milvus.steward.test"]}}
    site.create(site.external(etcd=DELETE_ALL, pulsar=DELETE_ALL), mode="cluster", components={"proxy": proxy})
    site.edit({"etcd": in_cluster(labPods=1), "pulsar": in_cluster(labObjects=objects)})
    site.settle()
    assert "broker" in site.names("Role")
    site.edit({"etcd": in_cluster(persistence={"size": "20Gi"})}, components={"queryNode": {"podLabels": {"a": "b"}}})
    site.settle()
    site.delete()
    assert (site.releases(), site.names("PersistentVolumeClaim")) == ({}, set())
    assert [request for request in site.cluster.audit.since(mark, site.user) if request.code == 403] == []
