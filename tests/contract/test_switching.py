"""The first things that a new user does: plan a file in an empty cluster, and watch it in Argo CD."""

from __future__ import annotations

import json

import pytest

from tests.contract.contract import NAMESPACE
from tests.lab import tools
from tests.lab.control_plane import ControlPlane
from tests.support import argocd
from tests.support.merging import merged
from tests.support.steward import Steward


@pytest.fixture(scope="module")
def bare(cluster):
    with ControlPlane() as control_plane:
        yield control_plane


def _outcomes(result):
    return {(item["kind"], item["name"], item["outcome"]) for item in result["changes"]}


def test_the_plan_of_a_file_needs_neither_namespace_nor_crd(new_site, contract, bare, tmp_path):
    # The site supplies only what the kind talks to outside Kubernetes.
    site = new_site()
    documents = [merged(doc, {"metadata": {"namespace": None}}) for doc in site.sample.documents]
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
    (tmp_path / "new.json").write_text(text.replace(NAMESPACE, site.ns))
    steward = Steward(bare.kubeconfig, endpoints=site.environment.options().get("endpoints"))
    arguments = {"src": str(tmp_path), "namespace": site.ns, "crds": str(tools.REPO / "config/crd/bases"), "wait": 0}
    # The file of one kind may have held another.
    crd = contract.crd["metadata"]["name"]
    is_new = not bare.api.get("CustomResourceDefinition", crd)
    mark, outside = bare.audit.mark(), site.environment.mark()

    plan = steward.call("reconcile", check=True, diff=True, **arguments)

    assert not plan.get("failed"), plan["msg"]
    assert (bare.audit.writes_since(mark), site.environment.writes_since(outside)) == ([], [])
    assert (("CustomResourceDefinition", crd, "created") in _outcomes(plan)) == is_new
    assert plan["disruptions"] == []
    assert _outcomes(plan) == _outcomes(steward.call("reconcile", **arguments))


def test_argo_cd_reads_each_state(new_site, contract):
    site = new_site()
    assert argocd.health(site.resource())[0] == "Progressing"
    first = site.once()
    assert argocd.health(site.resource()) == ("Healthy" if first["ready"] else "Progressing", first["message"])
    site.settle()
    assert argocd.health(site.resource())[0] == "Healthy"
    site.edit(contract.bad_edit)
    assert argocd.health(site.resource())[0] == "Progressing"
    refusal = site.once()
    assert argocd.health(site.resource()) == ("Degraded", refusal["message"])
    site.patch({"metadata": {"annotations": {"steward.operators/paused": "true"}}})
    assert argocd.health(site.resource())[0] == "Suspended"
