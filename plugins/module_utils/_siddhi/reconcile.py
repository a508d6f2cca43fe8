from __future__ import annotations

from .._core.operators import Operator
from .._kube.kinds import Kind

OPERATOR = Operator(Kind("siddhi.io/v1alpha2", "SiddhiProcess"), "siddhi_process", lambda run: None, "siddhi_process")
