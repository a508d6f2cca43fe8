"""What the wrapper takes from the collection. mypy knows the same files by their path in the checkout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import collection

if TYPE_CHECKING:
    from plugins.module_utils import _registry as registry
    from plugins.module_utils._core import endpoints, names, operators, ownership, scope, wording
    from plugins.module_utils._kube import client, errors, kinds, objects, transport, watching
else:
    collection.add_to_path()
    from ansible_collections.steward.operators.plugins.module_utils import _registry as registry
    from ansible_collections.steward.operators.plugins.module_utils._core import (
        endpoints,
        names,
        operators,
        ownership,
        scope,
        wording,
    )
    from ansible_collections.steward.operators.plugins.module_utils._kube import (
        client,
        errors,
        kinds,
        objects,
        transport,
        watching,
    )

__all__ = [
    "client",
    "endpoints",
    "errors",
    "kinds",
    "names",
    "objects",
    "operators",
    "ownership",
    "registry",
    "scope",
    "transport",
    "watching",
    "wording",
]
