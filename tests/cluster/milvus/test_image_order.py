"""A new image reaches the roles of a cluster one after another."""

from __future__ import annotations

import pytest

from tests.lab import kubelet
from tests.support.milvus import ROLE, image, is_ready, main_container, told

FOUR = ["indexnode", "rootcoord", "datacoord", "indexcoord", "querycoord", "querynode", "datanode", "proxy"]


def on_image(site, wanted):
    """The roles that are to have pods of an image."""
    found = [item for item in site.deployments().values() if item["spec"]["replicas"]]
    return {item["metadata"]["labels"][ROLE] for item in found if main_container(item)["image"] == wanted}


def roll(site, wanted, order=()):
    """Returns the roles as they took the image. Each must have found those before it done, and held the rest."""
    order = list(order)

    def look():
        for role in sorted(on_image(site, wanted) - set(order)):
            earlier = [pod for each in order for pod in site.pods(each)]
            assert all(is_ready(pod) and main_container(pod)["image"] == wanted for pod in earlier), (order, role)
            order.append(role)
            site.once()
            assert on_image(site, wanted) == set(order)
        site.play()

    site.settle(between=look)
    return order


@pytest.mark.full
def test_an_upgrade_and_a_downgrade_of_four_coordinators(site):
    site.start(image=image("v2.5.1"), rootCoord={})
    site.edit(image=image("v2.5.2"))
    result = site.once()
    assert told(result, "MilvusUpdated") == ("False", "MilvusUpgradingImage")
    assert result["status"]["currentImage"] == image("v2.5.1")
    assert "proxy after indexnode" in result["message"]
    assert roll(site, image("v2.5.2")) == FOUR
    assert site.resource()["status"]["currentImage"] == image("v2.5.2")

    site.edit(image=image("v2.5.0"), imageUpdateMode="rollingDowngrade")
    assert told(site.once(), "MilvusUpdated") == ("False", "MilvusDowngradingImage")
    assert roll(site, image("v2.5.0")) == FOUR[::-1]


def test_cdc_goes_first_and_other_edits_do_not_wait(site):
    site.start(cdc={}, dataNode={"image": image("v2.6.1")})
    site.edit(image=image("v2.6.12"), proxy={"podLabels": {"tier": "front"}})
    assert site.disruptions() == {
        **dict.fromkeys(("cdc", "mixcoord", "streamingnode", "querynode-0"), ("restart", "image")),
        "proxy": ("restart", "image", "podLabels"),
    }
    result = site.once()
    assert told(result, "MilvusUpdated") == ("False", "MilvusUpgradingImage")
    assert result["status"]["currentImage"] == image("v2.6.11")
    proxy = site.deployments()["proxy"]
    assert proxy["spec"]["template"]["metadata"]["labels"]["tier"] == "front"
    assert main_container(proxy)["image"] == image("v2.6.11")
    assert main_container(site.deployments()["standalone"])["image"] == image("v2.6.12")
    # A role with an image of its own neither takes the shared one nor holds up the chain.
    assert roll(site, image("v2.6.12")) == ["cdc", "mixcoord", "streamingnode", "querynode", "proxy"]
    assert told(site.once(), "MilvusUpdated") == ("True", "MilvusComponentsUpdated")

    site.edit(image=image("v2.6.13"), imageUpdateMode="all")
    site.once()
    found = {name for name, item in site.deployments().items() if main_container(item)["image"] == image("v2.6.13")}
    assert found == {"cdc", "mixcoord", "streamingnode", "querynode-0", "proxy", "standalone"}


def test_the_way_to_2_6_does_not_wait_for_a_streamingnode_that_waits_for_mixcoord(site):
    new = image("v2.6.2")
    site.start(image=image("v2.5.20"))
    site.edit(image=new)
    assert site.disruptions() == {
        **dict.fromkeys(("mixcoord", "querynode-0", "datanode", "proxy"), ("restart", "image")),
        "indexnode": ("stop", "its deletion"),
    }
    site.once()
    (pod,) = site.new_pods("streamingnode")
    assert "mixcoord, querynode, datanode, proxy after streamingnode" in site.once()["message"]
    assert on_image(site, new) == {"streamingnode"}
    kubelet.mark_unready(site.api, pod, site.ns)
    site.until(lambda result: "mixcoord" in on_image(site, new))
    assert "indexnode" in site.counts()
    site.play()
    assert roll(site, new, ["streamingnode", "mixcoord"])[2:] == ["querynode", "datanode", "proxy"]
    assert "indexnode" not in site.counts()
    assert "indexNode" not in site.resource()["spec"]["components"]


@pytest.mark.full
def test_four_coordinators_give_way_to_mixcoord_once_it_runs(site):
    site.start(image=image("v2.5.1"), dataCoord={})
    site.edit(mixCoord={})
    site.once()
    assert "rootcoord is removed once these are ready: mixcoord" in site.once()["message"]
    site.crash_at_every_write()
    site.settle()
    assert [name for name in site.counts() if "coord" in name] == ["mixcoord"]
    assert [key for key in site.resource()["spec"]["components"] if "Coord" in key] == ["mixCoord"]


def test_a_role_that_has_rolled_out_holds_nothing_when_its_pods_fail_later(site):
    site.start(imageUpdateMode="rollingDowngrade")
    kubelet.mark_unready(site.api, site.pods("proxy")[0]["metadata"]["name"], site.ns)
    site.until(lambda result: result["status"]["status"] == "Unhealthy")
    site.edit(mixCoord={"image": image("v2.6.10")})
    site.once()
    assert on_image(site, image("v2.6.10")) == {"mixcoord"}
    site.edit(image=image("v2.6.9"))
    assert told(site.once(), "MilvusUpdated") == ("False", "MilvusDowngradingImage")
    assert on_image(site, image("v2.6.9")) == {"proxy"}
