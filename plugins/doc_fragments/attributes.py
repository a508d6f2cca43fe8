"""Check mode and diff mode, as all modules of the collection support them."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can report what would change without changing it.
    support: full
  diff_mode:
    description: Can show what changes, with secrets masked.
    support: full
"""

    INFO = r"""
options: {}
attributes:
  check_mode:
    description: Can report what would change without changing it.
    support: full
    details: It never changes anything.
  diff_mode:
    description: Can show what changes, with secrets masked.
    support: N/A
    details: It never changes anything.
"""
