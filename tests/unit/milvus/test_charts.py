"""Fetching the pinned charts, for a pass and for the image, from servers on loopback."""

from __future__ import annotations

import subprocess
import sys

import pytest
from ansible_collections.steward.operators.plugins.module_utils._core.operators import Settings
from ansible_collections.steward.operators.plugins.module_utils._core.stops import Failed
from ansible_collections.steward.operators.plugins.module_utils._milvus.dependencies import charts

from tests.lab import charts as small
from tests.lab import tools
from tests.lab.mirror import Mirror
from tests.support import loopback

ETCD = charts.PINNED["etcd-v8"]


def test_a_download_follows_a_redirect_and_keeps_the_login_to_itself(tmp_path):
    with loopback.serving(lambda exchange: exchange.answer(200, small.archive(ETCD.stem))) as files:
        elsewhere = {"Location": f"http://{files.address}/blob"}
        with loopback.serving(lambda exchange: exchange.answer(302, headers=elsewhere)) as front:
            found = charts.download(ETCD, tmp_path, f"http://user:Pw-1@{front.address}")
    assert list(tmp_path.iterdir()) == [found] == [tmp_path / "etcd-8.12.0.tgz"]
    assert ["Authorization" in server.requests[0].headers for server in (front, files)] == [True, False]


@pytest.mark.parametrize(
    ("status", "data", "cause"),
    [
        (404, b"", "answers 404"),
        (200, b"<html>Log in</html>", "no archive of the chart etcd"),
        (200, small.archive(ETCD.stem)[:-200], "no archive of the chart etcd"),
        (200, small.archive("minio-8.0.17"), "no archive of the chart etcd"),
        (200, small.archive("etcd-6.3.3"), "another version"),
    ],
    ids=["absent", "a page", "cut short", "another chart", "another version"],
)
def test_a_wrong_answer_is_not_kept(tmp_path, status, data, cause):
    with loopback.serving(lambda exchange: exchange.answer(status, data)) as server, pytest.raises(Failed) as caught:
        charts.download(ETCD, tmp_path, f"http://user:Pw-1@{server.address}")
    assert cause in caught.value.message
    assert "STEWARD_MILVUS_CHART_DIR" in caught.value.message
    assert "Pw-1" not in caught.value.message
    assert list(tmp_path.iterdir()) == []


def test_a_folder_may_hold_a_chart_unpacked(tmp_path):
    (tmp_path / ETCD.stem).mkdir()
    (tmp_path / ETCD.stem / "Chart.yaml").touch()
    assert charts.locate(ETCD, Settings(options={"chart_dir": str(tmp_path)})) == tmp_path / ETCD.stem


def test_the_image_gets_helm_and_every_chart_where_a_pass_looks(tmp_path, monkeypatch):
    program, root = tmp_path / "program", tmp_path / "root"
    program.write_text("#!/bin/sh\necho works\n")
    with Mirror(program) as mirror:
        command = [sys.executable, "-m", "image.bundle", root, f"--helm-url={mirror.url}", f"--chart-url={mirror.url}"]
        subprocess.run(command, cwd=tools.REPO, check=True)
        next(mirror.folder.glob("*.sha256sum")).write_text("0" * 64)
        refused = subprocess.run(command, cwd=tools.REPO, check=False, capture_output=True, text=True)
    assert (refused.returncode, "checksum" in refused.stderr) == (1, True)
    assert subprocess.check_output([root / "usr/local/bin/helm"]) == b"works\n"
    monkeypatch.setattr(charts, "BUNDLED", root / charts.BUNDLED.relative_to("/"))
    monkeypatch.setattr(charts, "download", None)
    assert {charts.locate(chart, Settings()).stem for chart in charts.PINNED.values()} == set(small.STEMS)
