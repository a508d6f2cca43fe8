"""The warm runner: a parent that has Ansible and the collection loaded, and forks once for each run."""

from __future__ import annotations

#: Beside the plan.
SOCKET = "warm.socket"
#: The parent's exit code where no restart would help.
UNSUPPORTED = 3
