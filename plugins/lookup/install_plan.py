# Copyright the steward.operators contributors
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
name: install_plan
short_description: Work out what the install role reads and writes
version_added: 0.1.0
author:
  - The steward.operators contributors (!UNKNOWN)
description:
  - Fits the manifests under C(config/) to the settings of the role C(steward.operators.install).
  - It belongs to that role, and may change in any release. It does not talk to the cluster.
options:
  settings:
    description: The role's variables, without their prefix.
    type: dict
    required: true
  found:
    description: The results of the reads. Without them, the lookup returns the reads to make.
    type: list
    elements: dict
"""

EXAMPLES = r"""
- name: Check the settings
  ansible.builtin.set_fact:
    install_plan: "{{ lookup('steward.operators.install_plan', settings=install_settings) }}"
"""

RETURN = r"""
_raw:
  description:
    - One dictionary. It holds C(refusal) if the install must not go on.
    - Otherwise it holds C(reads), or with O(found) the objects to write and C(notes) for the user.
  type: list
  elements: dict
"""

import json
from pathlib import Path
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._kube.errors import BadInput
from ..module_utils._kube.objects import Json
from ..plugin_utils._install import plan, settings, sources, survey

_COLLECTION = Path(__file__).parents[2]


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Json | None = None, **kwargs: Any) -> list[Json]:
        self.set_options(direct=kwargs)
        try:
            return [self._plan(check_mode=bool((variables or {}).get("ansible_check_mode")))]
        except BadInput as error:
            # Ansible would bury the message of an exception in its own.
            return [{"refusal": f"{error} Nothing was changed."}]

    def _plan(self, *, check_mode: bool) -> Json:
        shipped = sources.load(_COLLECTION)
        chosen = settings.parse(self._plain("settings"), shipped.kinds)
        found = self._plain("found")
        if found is None:
            return {"reads": survey.reads(shipped, chosen)}
        return vars(plan.make(shipped, chosen, survey.Survey(found), check_mode=check_mode))

    def _plain(self, option: str) -> Any:
        """From ansible-core 2.19 on, a map may be a lazy stand-in that is no full dict."""
        return json.loads(json.dumps(self.get_option(option), default=str))
