"""Proxy fields and hand-added variables may be URLs with a login, which no diff or log may show."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from .._core.context import Pass
from .._kube import objects
from .._kube.objects import Json

_PROXY_FIELDS = ("allProxy", "httpProxy", "httpsProxy")
_LOGIN = re.compile(r"(?:\w+://)?(.+@)", re.S)


def hide_logins(run: Pass, deployment: Json | None) -> None:
    """A diff also shows what the pods had before."""
    containers = objects.dig(deployment, "spec", "template", "spec", "containers") or []
    variables = [entry for container in containers for entry in container.get("env", [])]
    urls = [
        item.get("value") for item in variables if "://" in item.get("value", "") or "PROXY" in item["name"].upper()
    ]
    _hide(run, [*urls, *(objects.dig(run.resource, "spec", field) for field in _PROXY_FIELDS)])


def _hide(run: Pass, urls: Iterable[object]) -> None:
    for url in urls:
        if isinstance(url, str) and (found := _LOGIN.match(url)):
            run.redactor.hide(found[1], json.dumps(found[1])[1:-1])
