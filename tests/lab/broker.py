"""A real RabbitMQ as a process on loopback."""

from __future__ import annotations

import json
import os
import re
import secrets
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import urllib3

from tests.lab import broker_config, tools
from tests.lab.errors import LabError
from tests.lab.lifetime import Managed
from tests.lab.ports import LOOPBACK, free_port, is_listening
from tests.lab.process import Process, run, scratch

VERSIONS = tuple(name.removeprefix("rabbitmq-") for name in tools.CONDA if name.startswith("rabbitmq-"))

_AGENT = "steward-lab"
_BOOT_TIMEOUT = 180
_ACCESS_LINE = re.compile(r'"(?P<method>[A-Z]+) (?P<path>\S+) HTTP/[^"]*" (?P<code>\d+)')


class BrokerError(LabError):
    """The management API refused a request, or gave no answer (`code` 0)."""

    def __init__(self, request: str, code: int, message: str) -> None:
        super().__init__(f"{request}: {code} {message}")
        self.code = code


@dataclass(frozen=True)
class Request:
    """One line of the management plugin's access log. `path` lacks the query."""

    method: str
    path: str
    code: int


class Broker(Managed):
    """One node of RabbitMQ `version`, booted from the text of `rabbitmq.conf` and `enabled_plugins`.

    `data_dir` outlives the broker and can be booted again under the same `node_name`, by a later version too.
    `user` and `password` name the first administrator where neither `conf` nor `env` does.
    """

    def __init__(
        self,
        version: str = "4.2",
        *,
        conf: str | None = None,
        enabled_plugins: str | None = None,
        data_dir: Path | None = None,
        node_name: str = "rabbit@lab-0",
        user: str | None = None,
        password: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if version not in VERSIONS:
            raise LabError(f"the lab has no RabbitMQ {version}; choose from {', '.join(VERSIONS)}")
        self.version = version
        self.node_name = node_name
        self._conf = broker_config.DEFAULT_CONF if conf is None else conf
        self._plugins = broker_config.DEFAULT_PLUGINS if enabled_plugins is None else enabled_plugins
        self._data_dir = data_dir
        self._extra_env = dict(env or {})
        self._login = {key: value for key, value in (("default_user", user), ("default_pass", password)) if value}
        given = broker_config.settings(self._conf) | self._login
        self.user, self.password, self.default_vhost = (
            self._extra_env.get(f"RABBITMQ_{key.upper()}") or given.get(key, default)
            for key, default in (("default_user", "guest"), ("default_pass", "guest"), ("default_vhost", "/"))
        )
        self.ports = {"amqp": free_port(), "management": free_port()}
        self.amqp_port = self.ports["amqp"]
        self.address = f"{LOOPBACK}:{self.ports['management']}"
        self.url = f"http://{self.address}"
        self._first = self
        self._peers: Sequence[str] = ()
        self._hosts = [node_name.partition("@")[2]]
        self._server: Process | None = None

    @classmethod
    @contextmanager
    def cluster(cls, version: str = "4.2", size: int = 3, **options: Any) -> Iterator[list[Broker]]:
        """Yield the nodes of a cluster that has formed. `options` go to every node."""
        nodes = [cls(version, node_name=f"rabbit{number}@lab-{number}", **options) for number in range(size)]
        with ExitStack() as stack:
            for node in nodes:
                node._first = nodes[0]
                # Naming only the nodes that already run spares each one the retries for those yet to come.
                node._peers = [peer.node_name for peer in nodes[: nodes.index(node) + 1]]
                node._hosts = [peer.node_name.partition("@")[2] for peer in nodes]
                stack.enter_context(node)
            nodes[0]._process.wait_for(
                lambda: sum(bool(each.get("running")) for each in nodes[0].api("GET", "nodes")) == size,
                _BOOT_TIMEOUT,
                f"a cluster of {size}",
            )
            yield nodes

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Call the management API as the administrator. `path` is "users" or "/api/users"; a missing GET is None."""
        path = "/api/" + path.lstrip("/").removeprefix("api/")
        headers = urllib3.make_headers(
            basic_auth=f"{self.user}:{self.password}", basic_auth_encoding="utf-8", user_agent=_AGENT
        )
        try:
            response = self._pool.request(
                method,
                self.url + path,
                body=None if body is None else json.dumps(body).encode(),
                headers={**headers, "Content-Type": "application/json"},
            )
        except urllib3.exceptions.HTTPError as error:
            raise BrokerError(f"{method} {path}", 0, str(error)) from error
        if response.status == 404 and method == "GET":
            return None
        if response.status >= 400:
            raise BrokerError(f"{method} {path}", response.status, response.data.decode(errors="replace"))
        return json.loads(response.data) if response.data else None

    def ctl(self, *args: str, tool: str = "rabbitmqctl") -> str:
        """Run a command-line tool against this node and return what it prints."""
        port = str(free_port())
        env = self._env | {"RABBITMQ_CTL_DIST_PORT_MIN": port, "RABBITMQ_CTL_DIST_PORT_MAX": port}
        return run([self._home / "sbin" / tool, *args], env=env)

    def mark(self) -> int:
        """Return the present position in the access log."""
        return len(self._access_log())

    def requests_since(self, mark: int) -> list[Request]:
        """Return the HTTP requests answered after `mark`, but for those of `api`."""
        return self._access_log()[mark:]

    def reset(self) -> None:
        """Leave only the administrator and an empty default vhost."""
        for vhost in self.api("GET", "vhosts"):
            self.api("DELETE", f"vhosts/{quote(vhost['name'], safe='')}")
        others = [user["name"] for user in self.api("GET", "users") if user["name"] != self.user]
        if others:
            self.api("POST", "users/bulk-delete", {"users": others})
        default = quote(self.default_vhost, safe="")
        self.api("PUT", f"vhosts/{default}", {})
        everything = dict.fromkeys(("configure", "write", "read"), ".*")
        self.api("PUT", f"permissions/{default}/{quote(self.user, safe='')}", everything)

    def start(self) -> None:
        """Boot the node; after `stop`, on the same ports and data."""
        if self._server and self._server.running:
            raise LabError(f"{self.node_name} is already running")
        self._server = Process([self._home / "sbin" / "rabbitmq-server"], self.log, env=self._env)
        self._server.wait_for(self._is_ready, _BOOT_TIMEOUT, f"RabbitMQ {self.version} to boot")

    def stop(self) -> None:
        """Shut the node down cleanly."""
        if self._server:
            self._server.stop(grace=60)

    @property
    def _process(self) -> Process:
        if self._server is None:
            raise LabError("use the Broker in a with block")
        return self._server

    def _open(self, stack: ExitStack) -> None:
        self._prefix = tools.require(f"rabbitmq-{self.version}")
        self._home = self._prefix / "lib" / "rabbitmq"
        self.folder = stack.enter_context(scratch("broker", in_memory=True))
        self.log = self.folder / "rabbitmq.log"
        self.data_dir = self._data_dir.resolve() if self._data_dir else self.folder / "data"
        self.ports |= broker_config.plugin_ports(self._home)
        self._pool = stack.enter_context(urllib3.PoolManager(retries=False, timeout=120))
        if self._first is self:
            self._cookie = secrets.token_hex(16)
            self._epmd_port = free_port()
            # Left to itself, Erlang starts a daemon that outlives the node.
            command = [str(self._prefix / "bin" / "epmd"), "-address", LOOPBACK, "-port", str(self._epmd_port)]
            epmd = Process(command, self.folder / "epmd.log")
            stack.callback(epmd.kill)
            epmd.wait_for(lambda: is_listening(self._epmd_port), 30, "epmd")
        self._write_files()
        self._env = self._environment()
        stack.callback(self._close)
        self.start()

    def _close(self) -> None:
        if self._data_dir:
            self.stop()
        elif self._server:
            self._server.kill()

    def _write_files(self) -> None:
        overrides = {
            **self._login,
            **broker_config.listeners(self.ports),
            **broker_config.discovery(self._conf, self.version, self.node_name, self._peers),
            "management.http_log_dir": str(self.folder / "access"),
        }
        (self.folder / "access").mkdir()
        (self.folder / "rabbitmq.conf").write_text(broker_config.override(self._conf, overrides))
        (self.folder / "enabled_plugins").write_text(self._plugins)
        (self.folder / ".erlang.cookie").write_text(self._first._cookie)
        (self.folder / ".erlang.cookie").chmod(0o600)
        # Erlang resolves these names and no others, so it asks no DNS server.
        hosts = json.dumps(sorted({"localhost", socket.gethostname(), *self._hosts}))
        (self.folder / "inetrc").write_text(
            f'{{hosts_file, ""}}.\n{{resolv_conf, ""}}.\n{{host, {{127,0,0,1}}, {hosts}}}.\n{{lookup, [file]}}.\n'
        )

    def _environment(self) -> dict[str, str]:
        return {
            "PATH": os.pathsep.join([str(self._prefix / "bin"), os.environ.get("PATH", os.defpath)]),
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "ERL_INETRC": str(self.folder / "inetrc"),
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": str(self._first._epmd_port),
            "ERL_CRASH_DUMP_SECONDS": "0",
            # Every Erlang VM that the scripts start reads these: loopback only, few schedulers, no busy wait.
            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
            " +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none",
            "RABBITMQ_SCHEDULER_BIND_TYPE": "u",
            "RABBITMQ_NODENAME": self.node_name,
            "RABBITMQ_USE_LONGNAME": str("." in self.node_name).lower(),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.data_dir),
            "RABBITMQ_LOG_BASE": str(self.folder / "log"),
            "RABBITMQ_LOGS": "-",
            **self._extra_env,
        }

    def _is_ready(self) -> bool:
        # The management port opens before the plugin can answer, and the AMQP port at about the same time.
        try:
            return is_listening(self.amqp_port) and bool(self.api("GET", "overview"))
        except BrokerError as error:
            # Given data may hold another administrator.
            return error.code == 401

    def _access_log(self) -> list[Request]:
        # The log is written in order but not at once, so a request of our own shows when it has caught up.
        sentinel = f"vhosts/lab-{secrets.token_hex(8)}"
        self.api("GET", sentinel)

        def caught_up() -> str | None:
            files = sorted((self.folder / "access").iterdir(), key=lambda file: file.stat().st_mtime_ns)
            text = "".join(file.read_text(errors="replace") for file in files)
            return text[: text.index(sentinel)] if sentinel in text else None

        lines = self._process.wait_for(caught_up, 30, "the access log").splitlines()
        found = (_ACCESS_LINE.search(line) for line in lines if _AGENT not in line)
        return [Request(each["method"], each["path"].partition("?")[0], int(each["code"])) for each in found if each]
