"""The files that a pass renders boot a real broker."""

from __future__ import annotations

import base64
import re
import stat
import subprocess

import pytest

from tests.lab.broker import Broker
from tests.support import rabbitmq
from tests.support.broker_state import policies_of, policy, round_trip
from tests.support.steward import conditions

COOKIE = "CookieOfTheTests0123456789"
AWKWARD_PASSWORD = " a+b & <c> #d: e\\ "
PLUGINS = {
    f"rabbitmq_{name}"
    for name in (
        *("consistent_hash_exchange", "federation", "federation_management", "management"),
        *("peer_discovery_k8s", "shovel", "shovel_management", "top"),
    )
}


def create(api, ns, tag, password=AWKWARD_PASSWORD, **spec):
    login = {"username": "first", "password": password, "cookie": COOKIE}
    metadata = {"name": "mq-service-account", "namespace": ns}
    api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": login})
    api.create(rabbitmq.resource(ns, image={"name": "rabbitmq", "tag": tag}, **spec))


def run_init_container(api, ns, root):
    """Returns the broker's /etc/rabbitmq, with the pod's mounts below `root`."""
    pod = api.require("StatefulSet", "mq", ns)["spec"]["template"]["spec"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounts = {mount["mountPath"]: volumes.get(mount["name"], {}) for mount in pod["initContainers"][0]["volumeMounts"]}
    for path, volume in mounts.items():
        folder = root / path.lstrip("/")
        folder.mkdir(parents=True)
        if "configMap" in volume:
            for name, text in api.require("ConfigMap", volume["configMap"]["name"], ns)["data"].items():
                (folder / name).write_text(text)
        if "secret" in volume:
            for name, data in api.require("Secret", volume["secret"]["secretName"], ns)["data"].items():
                (folder / name).write_bytes(base64.b64decode(data))
    script = (root / "rabbit-config" / "init.sh").read_text()
    subprocess.run(["sh", "-c", re.sub(r"(?<=\s)/", "./", script)], cwd=root, check=True, timeout=60)
    return root / "etc" / "rabbitmq"


@pytest.mark.parametrize(
    ("release", "tag", "password", "vhost"),
    [
        pytest.param("3.8", "3.8.19", "a+b & <c> d: e\\", "shop: a/b", marks=pytest.mark.full, id="3.8"),
        pytest.param("3.13", "3.13.7", AWKWARD_PASSWORD, "shop:a/b #1", id="3.13", marks=pytest.mark.full),
        pytest.param("4.2", "4.2.5", AWKWARD_PASSWORD, "shop:a/b #1", id="4.2"),
    ],
)
def test_the_rendered_files_boot_a_broker_that_the_next_pass_can_sync(
    api, ns, steward, tmp_path, release, tag, password, vhost
):
    spec = {"default_vhost": vhost, "memory_high_watermark": "700MB", "policies": [policy("cap")]}
    create(api, ns, tag, password, plugins=["rabbitmq_top", "rabbitmq_shovel"], **spec)
    steward.once("rabbitmq", ns, "mq")
    etc = run_init_container(api, ns, tmp_path)
    assert (etc / ".erlang.cookie").read_text() == COOKIE
    assert stat.S_IMODE((etc / ".erlang.cookie").stat().st_mode) == 0o600

    files = {"conf": (etc / "rabbitmq.conf").read_text(), "enabled_plugins": (etc / "enabled_plugins").read_text()}
    with Broker(release, **files) as broker:
        assert round_trip(broker, "first", password, vhost)
        running = broker.ctl("eval", "{rabbit_plugins:active(), vm_memory_monitor:get_memory_limit()}.")
        assert set(re.findall(r"\w+", running)) >= {*PLUGINS, "700000000"}
        result = steward.once("rabbitmq", ns, "mq", endpoints=rabbitmq.endpoints(broker))
        assert [conditions(result)[name]["status"] for name in ("PoliciesSynced", "UsersSynced")] == ["True", "True"]
        assert result["status"]["brokerVersion"] == tag
        assert list(policies_of(broker)) == [(vhost, "cap")]


@pytest.mark.parametrize(
    ("tag", "given", "named"),
    [
        ("4.2.5", {"password": "secret:word"}, "Secret mq-service-account"),
        ("4.2.5", {"password": "p\u00e4ssword"}, "Secret mq-service-account"),
        ("3.12.14", {"password": "pass#word"}, "Secret mq-service-account"),
        ("4.2.5", {"default_vhost": "caf\u00e9"}, "spec.default_vhost"),
        ("4.2.5", {"memory_high_watermark": "512mi"}, "spec.memory_high_watermark"),
    ],
)
def test_what_the_broker_would_misread_is_refused_before_anything_is_made(api, ns, steward, tag, given, named):
    create(api, ns, tag, **given)
    result = steward.once("rabbitmq", ns, "mq")
    assert result["state"] == "stalled"
    assert named in result["message"]
    assert given.get("password", AWKWARD_PASSWORD) not in result["message"]
    assert api.get("ConfigMap", "mq", ns) is None


def test_a_watermark_that_an_older_broker_ignores_is_named(api, ns, steward):
    create(api, ns, "3.8.19", "plain-password", memory_high_watermark="512Mi")
    assert "512Mi" in conditions(steward.once("rabbitmq", ns, "mq"))["NoWarnings"]["message"]
