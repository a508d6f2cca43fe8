"""The two ways in which the lab gives up."""

from __future__ import annotations


class LabError(Exception):
    """A part of the lab is broken or was used wrongly."""


class UnavailableError(LabError):
    """This machine cannot run a part of the lab; the message says why."""
