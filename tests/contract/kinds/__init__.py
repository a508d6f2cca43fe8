"""A kind joins the suite with a file in this folder that defines `CONTRACT`."""

from __future__ import annotations

import importlib
import pkgutil


def contracts():
    return [importlib.import_module(f"{__name__}.{found.name}").CONTRACT for found in pkgutil.iter_modules(__path__)]
