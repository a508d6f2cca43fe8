"""What the entrypoint takes from the collection. mypy knows the same files by their path in the checkout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import collection

if TYPE_CHECKING:
    from plugins.module_utils import _registry as registry
    from plugins.module_utils._core import endpoints, scope, wording
    from plugins.module_utils._kube import client, errors, kinds, transport
else:
    collection.add_to_path()
    from ansible_collections.steward.operators.plugins.module_utils import _registry as registry
    from ansible_collections.steward.operators.plugins.module_utils._core import endpoints, scope, wording
    from ansible_collections.steward.operators.plugins.module_utils._kube import client, errors, kinds, transport

__all__ = ["client", "endpoints", "errors", "kinds", "registry", "scope", "transport", "wording"]
