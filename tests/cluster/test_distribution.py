"""The collection as a user gets it: installed from the tarball or from git, far from this checkout."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.lab import environments, tools
from tests.lab.control_plane import ControlPlane
from tests.lab.process import run
from tests.support.skipping import skipping

SAMPLES = "ansible_collections/steward/operators/config/samples"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    clone = shutil.copytree(tools.REPO, folder / "repository", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    git = [
        "git",
        "-C",
        clone,
        "-c",
        "user.name=Tests",
        "-c",
        "user.email=tests@localhost",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run([*git, *arguments])
    run([Path(sys.executable).with_name("ansible-galaxy"), "collection", "build", clone, "--output-path", folder])
    return {"tarball": str(next(folder.glob("*.tar.gz"))), "git": f"git+file://{clone}"}


@pytest.fixture(scope="module")
def bare(cluster):
    with ControlPlane() as control_plane:
        yield control_plane


@pytest.mark.parametrize("source", ["tarball", "git"])
@pytest.mark.parametrize("ansible", environments.NAMES)
def test_it_installs_plans_reconciles_and_reports(bare, sources, tmp_path, ansible, source):
    with skipping(f"the {ansible} Ansible"):
        programs = environments.require(ansible)
    env = {
        "PATH": f"{programs}:{os.defpath}",
        "HOME": str(tmp_path),
        "KUBECONFIG": str(bare.kubeconfig),
        "LANG": "C.UTF-8",
    }
    # Offline, kubernetes.core can only be the one that came with Ansible.
    run([programs / "ansible-galaxy", "collection", "install", "--offline", sources[source]], env=env, cwd=tmp_path)
    ns = f"{ansible}-{source}"
    sample = (tmp_path / ".ansible/collections" / SAMPLES / "rabbitmq_v1_rabbitmq.yaml").read_text()
    (tmp_path / "mq.yaml").write_text(re.sub(r"namespace: \S+", f"namespace: {ns}", sample))

    def play(playbook, *arguments):
        command = [programs / "ansible-playbook", "-i", "localhost,", f"steward.operators.{playbook}", *arguments]
        return run(command, env=env, cwd=tmp_path, timeout=400)

    # Each source and each Ansible meets the main job. The other commands do not depend on the source.
    is_thorough = (ansible, source) == ("newest", "tarball")
    if is_thorough:
        assert "StatefulSet library would be created" in play("reconcile", "-e", "file=mq.yaml", "--check", "--diff")
    play("reconcile", "-e", "file=mq.yaml", "-e", "wait=0")
    assert bare.api.get("StatefulSet", "library", ns)
    if is_thorough:
        assert re.search(rf"Rabbitmq +{ns}/library +False", play("status", "-e", f"ns={ns}"))
        play("install", "-e", "crds_only=true", "-e", "kinds=apicast")
        assert bare.api.get("CustomResourceDefinition", "apicasts.apps.3scale.net")
