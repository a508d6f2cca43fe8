"""A kind joins the suite with a file in this folder that defines `CONTRACT`."""

from __future__ import annotations

import importlib
import pkgutil


def contracts(config):
    names = config.getoption("--kind") or [found.name for found in pkgutil.iter_modules(__path__)]
    return [importlib.import_module(f"{__name__}.{name}").CONTRACT for name in names]
