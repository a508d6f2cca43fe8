from __future__ import annotations

from .._core.operators import Operator
from .._kube.kinds import Kind

OPERATOR = Operator(Kind("milvus.io/v1beta1", "Milvus"), "milvus", lambda run: None, "milvus")
