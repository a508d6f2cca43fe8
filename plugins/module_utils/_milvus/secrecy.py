"""Tells the redactor of the credentials that a resource holds, before any write can show in a diff."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._core.context import Pass
from .._kube import objects
from . import configuration
from .dependencies import steps as dependencies

_TELLING = re.compile(
    r".*(?:(?:ACCESS|SECRET|API|PRIVATE)_?KEY(?:_?ID)?|PASSWORD|SECRET|TOKEN|CONNECTION_STRING)", re.I
)


def hide(run: Pass) -> None:
    dependencies.hide_secrets(run)
    configuration.hide_secrets(run)
    hide_variables(run, objects.dig(run.resource, "spec", "components"))


def hide_variables(run: Pass, holder: object) -> None:
    """Those of live templates need it too: the diff that removes a variable still shows it."""
    for name, value in _variables(holder):
        if _TELLING.fullmatch(name):
            run.redactor.hide_variable(name, value)


def _variables(holder: object) -> Iterator[tuple[str, str]]:
    if isinstance(holder, dict):
        if isinstance(holder.get("name"), str) and isinstance(holder.get("value"), str):
            yield holder["name"], holder["value"]
        holder = list(holder.values())
    for item in holder if isinstance(holder, list) else ():
        yield from _variables(item)
