from __future__ import annotations

import select
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
from steward_wrapper import events
from steward_wrapper.runner import EVENTS_SETTING, inputs

KIND = {"folder": "", "resource_variable": "_a_thing", "variables": ["own"], "finalizer_variables": ["state"]}


@pytest.mark.parametrize(
    ("metadata", "kept"),
    [({}, {"ansible_operator_meta", "own"}), ({"deletionTimestamp": "x"}, {"ansible_operator_meta", "own", "state"})],
)
def test_a_finalizers_variable_is_trusted_only_where_the_runtime_has_set_it(metadata, kept):
    variables = dict.fromkeys(("ansible_operator_meta", "own", "state", "replicas", "_a_thing_spec"), "value")
    assert inputs.trusted_variables({**variables, "_a_thing": {"metadata": metadata}}, KIND).keys() == kept


@pytest.mark.parametrize(("verbosity", "added"), [(0, []), (2, ["-vv"])])
def test_only_the_operator_sets_verbosity_and_rotation(verbosity, added):
    given = ["--rotate-artifacts", "1", "--role", "r", "-i", "1", "-vvvvv", "--role-skip-facts"]
    assert inputs.options(given, verbosity) == ["--role", "r", "-i", "1", "--role-skip-facts", *added]


def test_it_imports_nothing_heavy():
    script = "import sys, steward_wrapper.runner.__main__; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ansible", "ansible_collections", "ansible_runner", "kubernetes", "yaml", "http"} & set(loaded)


def test_no_stats_follow_a_failure_that_was_lost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = SimpleNamespace(settings={EVENTS_SETTING: "events"})
    events.event_handler(config, {"uuid": "1", "event": "runner_on_failed"})
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("events")
        listener.listen()
        events.event_handler(config, {"uuid": "2", "event": "playbook_on_stats"})
        assert select.select([listener], [], [], 0)[0] == []
