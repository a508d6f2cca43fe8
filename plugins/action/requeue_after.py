"""Tells the Ansible operator runtime when to run the role again."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        arguments = self.validate_argument_spec({"seconds": {"type": "int", "required": True}})[1]
        # With 0s the runtime would schedule nothing, not even its period.
        return {"changed": False, "period": f"{max(arguments['seconds'], 1)}s"}
