"""A settled or paused resource costs a few reads and nothing else."""

from __future__ import annotations

import contextlib
import re
import sys

import pytest

_STARTING_A_PROCESS = ("subprocess.Popen", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.system")
_PAUSED = "steward.operators/paused"
_listeners = []


def _note_process(event, arguments):
    if _listeners and event in _STARTING_A_PROCESS:
        _listeners[-1].append((event, arguments[:2]))


# A hook cannot be removed, so it idles while nobody listens.
sys.addaudithook(_note_process)


@contextlib.contextmanager
def _starting_no_process():
    _listeners.append([])
    try:
        yield
    finally:
        started = _listeners.pop()
    assert started == []


@pytest.mark.parametrize("crd", ["cluster", "upstream_cluster"], ids=["our-crd", "upstreams-crd"])
def test_it_settles_and_then_only_reads(new_site, contract, every_sample, crd, request):
    site = new_site(every_sample, on=request.getfixturevalue(crd))
    site.settle()
    assert site.results[0]["changed"]
    contract.verify(site)
    mark = site.cluster.audit.mark()
    with site.writing_nothing(), _starting_no_process():
        result = site.once(diff=True)
    assert (result["ready"], result["changed"], result["changes"], result["diff"]) == (True, False, [], [])
    assert not result.get("warnings")
    requests = site.cluster.audit.since(mark)
    assert 0 < len(requests) <= contract.read_budget, requests
    # Asking whether one group is served is no discovery.
    assert [each for each in requests if not each.resource and not re.fullmatch("/apis/[^/]+", each.uri)] == []


def test_a_pause_holds_back_every_write_until_it_ends(site, contract):
    site.patch({"metadata": {"annotations": {_PAUSED: "true"}}})
    site.edit(contract.edits[contract.destructive_edit or next(iter(contract.edits))])
    with site.writing_nothing():
        result = site.once()
    assert (result["state"], result["changed"]) == ("skipped", False)
    assert _PAUSED in result["message"]
    site.patch({"metadata": {"annotations": {_PAUSED: None}}})
    assert site.once()["changed"]
