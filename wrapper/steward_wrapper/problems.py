"""What ends the entrypoint."""

from __future__ import annotations


class StartError(Exception):
    """Something that the user must correct. The message names it."""
