"""Runs the health checks in a real Lua 5.1, with as little of its library as Argo CD gives them."""

from __future__ import annotations

import yaml

from tests.lab import tools
from tests.lab.process import run
from tests.support.skipping import skipping


def _literal(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{_literal(key)}]={_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(_literal, value)) + "}"
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03}" for byte in value.encode()) + '"'
    return "nil" if value is None else str(value).lower()


def health(resource):
    """Returns the status and the message."""
    with skipping("Lua"):
        lua = tools.program("lua", "lua")
    checks = yaml.safe_load((tools.REPO / "deploy/argocd/health.yaml").read_text())["data"]
    script = checks[f"resource.customizations.health.{resource['apiVersion'].partition('/')[0]}_{resource['kind']}"]
    scope = f"{{obj={_literal(resource)}, ipairs=ipairs, pairs=pairs}}"
    program = f"local found = setfenv(assert(loadstring({_literal(script)})), {scope})()"
    status, message = run([lua, "-"], stdin=f"{program} io.write(found.status, ' ', found.message)").split(" ", 1)
    return status, message
