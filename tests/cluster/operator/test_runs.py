"""What our ansible-runner does to each run."""

from __future__ import annotations

import re
from collections import Counter

import pytest

from tests.cluster.operator import probes
from tests.cluster.operator.watching import OUR_RUNNER, runtime_files, until

# Like the stock image's sender, it posts whenever the runtime's own setting is there.
OTHER_SENDER = """
import http.client, json, socket

def status_handler(config, data):
    pass

def event_handler(config, data):
    if address := config.settings.get("runner_http_url"):
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(address)
        connection.request("POST", "/events/", json.dumps(data), {"Content-Type": "application/json"})
        connection.getresponse().read()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, runner):
    return tmp_path_factory.mktemp("probes")


@pytest.fixture(scope="module")
def home(api):
    return api.namespace("runs")


@pytest.fixture(scope="module")
def running(cluster, home, folder, runner):
    package = folder / "site" / "other_sender-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: other-sender\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[ansible_runner.plugins]\nhttp = ansible_runner_http\n")
    (package.parent / "ansible_runner_http.py").write_text(OTHER_SENDER)
    # Heeded, it would skip every task.
    (folder / "ansible.cfg").write_text("[tags]\nrun = deploy\nskip = untagged\n")
    env = {"PYTHONPATH": str(package.parent), "ANSIBLE_CONFIG": str(folder / "ansible.cfg")}
    with probes.operator(cluster, home, folder, **env) as operator:
        yield operator


@pytest.fixture
def operator(api, home, running):
    yield running
    api.remove_custom_resources(home)


@pytest.mark.runners("warm", "stock")
def test_nothing_of_a_resource_reaches_ansible(cluster, api, home, folder, operator, runner):
    interpreter = folder / "interpreter"
    interpreter.write_text(f"#!/bin/sh\ntouch {folder}/hijacked\n")
    interpreter.chmod(0o755)
    annotations = {
        "ansible.sdk.operatorframework.io/verbosity": "4",
        "ansible.sdk.operatorframework.io/max-runner-artifacts": "1",
    }
    spec = {"ansible_python_interpreter": str(interpreter), "from_the_spec": "{{ 7*7 }}", "own": "the spec's"}
    api.create(probes.resource(home, "meddling", annotations=annotations, **spec))

    seen = until(operator, "the run", lambda: probes.seen(folder, "meddling"))

    assert seen["runner"] == runner
    assert not (folder / "hijacked").exists()
    assert [name for name in seen["variables"] if re.search("spec|probe$", name)] == []
    assert (seen["verbosity"], seen["own"].split(":")[-1]) == (0, str(cluster.kubeconfig))


def test_an_event_arrives_once_beside_another_sender(api, home, folder, operator):
    api.create(probes.resource(home, "plain"))
    until(operator, "the end of the run", lambda: re.search(r"Status Event.*plain/", operator.output()))
    lines = [line for line in operator.output().splitlines() if '"name":"plain"' in line]
    tasks = Counter(re.findall(r'"job":"(\d+)","EventData.Name":"(\w+)"', "".join(lines)))
    assert set(tasks.values()) == {1}


def test_a_run_waits_for_the_last_one_of_its_resource(api, home, folder, operator):
    journal = folder / "journal"
    journal.touch()
    api.create(probes.resource(home, "lingering"))
    until(operator, "two runs at once", lambda: len(operator.processes(OUR_RUNNER)) > 1)
    until(operator, "the second to begin", lambda: journal.read_text().count("begin") > 1)
    assert journal.read_text().split()[:3] == ["begin", "end", "begin"]


@pytest.mark.full
def test_a_resource_with_no_finalizer_leaves_no_files(api, home, folder, operator):
    api.create(probes.resource(home, "brief"))
    until(operator, "the run", lambda: probes.seen(folder, "brief"))
    assert runtime_files(home)
    api.delete("Probe", "brief", home)
    until(operator, "the files to go", lambda: not any(list(found.glob("brief")) for found in runtime_files(home)))
