"""Third-party libraries are imported when first needed, so that a missing one is a message and no traceback."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from .errors import MissingLibrary


def require(module: str, package: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise MissingLibrary(
            f"The Python library {package} cannot be imported ({error}). "
            f"Install it with: {sys.executable} -m pip install {package}"
        ) from error
