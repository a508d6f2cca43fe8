from __future__ import annotations

from .._core.operators import Operator
from .._kube.kinds import Kind

OPERATOR = Operator(Kind("apps.3scale.net/v1alpha1", "APIcast"), "apicast", lambda run: None, "apicast")
