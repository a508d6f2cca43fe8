"""What every scene of the demo does: run a command in view, and prove that a second run changes nothing."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.lab import tools
from tests.lab.control_plane import ControlPlane


class DemoError(Exception):
    pass


class Stage:
    def __init__(self, cluster: ControlPlane) -> None:
        self.cluster = cluster
        self.api = cluster.api
        self.endpoints: dict[str, str] = {}
        #: Further environment variables for the playbook.
        self.variables: dict[str, str] = {}

    @staticmethod
    def heading(text: str) -> None:
        print(f"\n==> {text}", flush=True)

    def reconcile(self, sample: str, *variables: str) -> None:
        arguments = ["-i", "localhost,", "steward.operators.reconcile"]
        arguments += [word for variable in (f"file=config/samples/{sample}", *variables) for word in ("-e", variable)]
        endpoints = ",".join(f"{source}={target}" for source, target in self.endpoints.items())
        given = {**self.variables, "STEWARD_ENDPOINTS": endpoints}
        prefix = "".join(f"{name}={shlex.quote(value)} " for name, value in given.items() if value)
        print(f"$ {prefix}ansible-playbook {shlex.join(arguments)}", flush=True)
        # K8S_AUTH_* would win over the lab's kubeconfig.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("K8S_AUTH_", "SENTRY_"))}
        env.update(
            KUBECONFIG=str(self.cluster.kubeconfig),
            ANSIBLE_COLLECTIONS_PATH=str(tools.COLLECTIONS),
            **given,
        )
        command = [str(Path(sys.executable).with_name("ansible-playbook")), *arguments]
        if subprocess.run(command, env=env, cwd=tools.REPO, stdin=subprocess.DEVNULL, check=False).returncode:
            raise DemoError("ansible-playbook failed; its reason is above")

    def kubectl(self, *arguments: str) -> None:
        print(f"$ kubectl {shlex.join(arguments)}\n{self.cluster.kubectl(*arguments)}", flush=True)

    def reconcile_again(self, sample: str) -> None:
        self.heading("The same command again")
        mark = self.cluster.audit.mark()
        self.reconcile(sample)
        requests = self.cluster.audit.since(mark)
        writes = [request for request in requests if request.is_write]
        print(f"The API server's audit log for that run: {len(requests) - len(writes)} reads, {len(writes)} writes.")
        if writes:
            raise DemoError(f"the second run wrote: {writes}")
