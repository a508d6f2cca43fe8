#!/usr/bin/python
# Copyright the steward.operators contributors
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: requeue_after
short_description: Have the operator run the role again
version_added: 0.1.0
author:
  - The steward.operators contributors (!UNKNOWN)
description:
  - Under the Ansible operator runtime, schedules the next run. Elsewhere it does nothing.
  - The runtime knows it only by its short name, C(requeue_after), and stops reading the run when it sees it.
    So call it by that name, as the last task, and never with C(no_log).
extends_documentation_fragment:
  - steward.operators.attributes.info
options:
  seconds:
    description: The delay.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Look again in ten seconds
  requeue_after:
    seconds: 10
"""

RETURN = r"""
period:
  description: The delay, as the runtime reads it.
  returned: success
  type: str
  sample: 10s
"""
