"""From kubernetes.core's connection options to a configured pool, by way of the `kubernetes` library."""

from __future__ import annotations

import base64
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import kubernetes_parts, libraries
from .errors import BadInput
from .objects import Json, dig

_PROXY_HEADERS: Json = {
    "proxy_basic_auth": {"type": "str", "no_log": True},
    "basic_auth": {"type": "str", "no_log": True},
    "user_agent": {"type": "str"},
}
OPTIONS: Json = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "proxy": {"type": "str"},
    "no_proxy": {"type": "str"},
    "proxy_headers": {"type": "dict", "options": _PROXY_HEADERS},
    "persist_config": {"type": "bool"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": {"type": "list", "elements": "str"},
}
_ATTRIBUTES = {
    "validate_certs": "verify_ssl",
    "ca_cert": "ssl_ca_cert",
    "client_cert": "cert_file",
    "client_key": "key_file",
    "proxy": "proxy",
    "no_proxy": "no_proxy",
}
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_POOL_SIZE = 16
_LONGEST_WORD = 12


class Connection:
    """Holds the pool, the credentials, and the folder into which inline certificates are unpacked."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._library = kubernetes_parts.load()
        self._options = _checked(_with_environment(options))
        self._folder = tempfile.mkdtemp(prefix="steward-")
        self.configuration = self._library.configuration.Configuration()
        self.in_cluster = False
        #: The kubeconfig's context, if one is used.
        self.context: str | None = None
        self.namespace = "default"
        try:
            self._load()
            self._override()
            self.host = str(self.configuration.host).rstrip("/")
            self.configuration.connection_pool_maxsize = _POOL_SIZE
            self.pool = self._library.rest.RESTClientObject(self.configuration).pool_manager
        except BaseException:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def headers(self) -> list[tuple[str, str]]:
        """Asked for each request, since the library renews a token that has expired."""
        options = self._options
        result = [("User-Agent", "steward")]
        if options.get("api_key"):
            result.append(("Authorization", f"Bearer {options['api_key']}"))
        elif options.get("username") and options.get("password"):
            pair = base64.b64encode(f"{options['username']}:{options['password']}".encode()).decode()
            result.append(("Authorization", f"Basic {pair}"))
        else:
            result += [("Authorization", auth["value"]) for auth in self.configuration.auth_settings().values()]
        if options.get("impersonate_user"):
            result.append(("Impersonate-User", options["impersonate_user"]))
        return result + [("Impersonate-Group", group) for group in options.get("impersonate_groups") or []]

    def close(self) -> None:
        self.pool.clear()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _load(self) -> None:
        options = self._options
        credentials = (("api_key",), ("username", "password"), ("client_cert", "client_key"))
        if options.get("host") and any(all(options.get(key) for key in keys) for keys in credentials):
            return
        kubeconfig = options.get("kubeconfig") or os.environ.get("KUBECONFIG")
        if not kubeconfig and not options.get("context") and self._load_from_pod():
            return
        self._load_kubeconfig(kubeconfig or "~/.kube/config")

    def _load_from_pod(self) -> bool:
        try:
            self._library.incluster_config.load_incluster_config(client_configuration=self.configuration)
        except self._library.incluster_config.ConfigException:
            return False
        self.in_cluster = True
        if _POD_NAMESPACE.exists():
            self.namespace = _POD_NAMESPACE.read_text(encoding="utf-8").strip()
        return True

    def _load_kubeconfig(self, source: str | Json) -> None:
        kube_config = self._library.kube_config
        label = "The kubeconfig option" if isinstance(source, dict) else f"Kubeconfig {source}"
        # The library shares unpacked certificates across connections and removes them only at exit,
        # which an Ansible worker never reaches.
        getattr(kube_config, "_temp_files", {}).clear()
        try:
            merger = None if isinstance(source, dict) else kube_config.KubeConfigMerger(source)
            if merger and merger.config is None:
                raise BadInput(f"{label} does not exist. Set KUBECONFIG, or the kubeconfig option, to one that does.")
            loader = kube_config.KubeConfigLoader(
                config_dict=merger.config if merger else source,
                active_context=self._options.get("context") or _first_current_context(merger),
                config_base_path=None,
                config_persister=merger.save_changes if merger and self._options.get("persist_config") else None,
                temp_file_path=self._folder,
            )
            loader.load_and_set(self.configuration)
        except BadInput:
            raise
        except (kube_config.ConfigException, OSError) as error:
            raise BadInput(f"{label} cannot be used: {error}") from error
        except Exception as error:
            # The YAML parser's own message would quote the file, tokens included.
            raise BadInput(f"{label} is malformed ({type(error).__name__}). Try it with kubectl.") from error
        self.context = loader.current_context["name"]
        self.namespace = dig(loader.current_context, "context", "namespace") or self.namespace

    def _override(self) -> None:
        for option, attribute in _ATTRIBUTES.items():
            if self._options.get(option) is not None:
                setattr(self.configuration, attribute, self._options[option])
        if self._options.get("host"):
            self.configuration.host = self._options["host"]
        if self._options.get("proxy_headers"):
            make_headers = libraries.require("urllib3").util.make_headers
            self.configuration.proxy_headers = make_headers(**self._options["proxy_headers"])


def _first_current_context(merger: Any) -> str | None:
    """Of several files, kubectl lets the first that names one win, and the library the last."""
    files = merger.config_files.values() if merger else ()
    return next((file["current-context"] for file in files if file.get("current-context")), None)


def inline_secrets(options: Mapping[str, Any]) -> set[str]:
    """The credentials in a kubeconfig given as a map. Masking all of it would garble names such as `default`."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, (dict, list)):
            return [text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)]
        return [value] if isinstance(value, str) and len(value) > _LONGEST_WORD else []

    users = dig(options, "kubeconfig", "users")
    found = [dig(user, "user") for user in users] if isinstance(users, list) else []
    return {
        *texts(found),
        *(str(value) for user in found for key in ("token", "password") if (value := dig(user, key))),
    }


def _checked(options: Json) -> Json:
    """An HTTP library would refuse these with an error that quotes them."""
    options = {**options, "api_key": (options["api_key"] or "").strip()}
    for option in ("api_key", "impersonate_user", "impersonate_groups"):
        text = "".join(options[option] or "")
        if not (text.isascii() and text.isprintable()):
            raise BadInput(f"The option {option} must be printable ASCII on one line.")
    if options["proxy"] and not re.fullmatch(r"https?://(\S*@)?[-\w.:\[\]]+/?", options["proxy"]):
        raise BadInput("The option proxy must look like http://proxy.example:3128.")
    return options


def _with_environment(options: Mapping[str, Any]) -> Json:
    result = {option: options.get(option) for option in OPTIONS}
    for option, spec in OPTIONS.items():
        variables = (os.environ.get(f"K8S_AUTH_{alias.upper()}") for alias in (option, *spec.get("aliases", ())))
        text = next((value for value in variables if value), None)
        if result[option] is not None or text is None or spec["type"] == "dict":
            continue
        if spec["type"] == "bool":
            result[option] = text.lower() not in ("0", "false", "no")
        else:
            result[option] = [part for part in text.split(",") if part] if spec["type"] == "list" else text
    if result["proxy_headers"] is None:
        found = {key: os.environ.get(f"K8S_AUTH_PROXY_HEADERS_{key.upper()}") for key in _PROXY_HEADERS}
        result["proxy_headers"] = {key: value for key, value in found.items() if value}
    return result
