"""What a kind tells the core, and what the caller tells a pass."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._kube.kinds import Kind
from .endpoints import Endpoints

if TYPE_CHECKING:
    from .conditions import Verdict
    from .context import Pass


@dataclass(frozen=True)
class Setting:
    """An option of the kind's module which, where nobody passes options, comes from the environment."""

    option: str
    variable: str
    default: str = ""


@dataclass(frozen=True)
class Operator:
    kind: Kind
    #: The name of its module and role.
    module: str
    reconcile: Callable[[Pass], None]
    #: The component that its events name.
    event_source: str
    #: The field managers of upstream's operator.
    predecessors: tuple[str, ...] = ()
    #: The first is the one that we add; all are removed once `finalize` has ended with no stop.
    finalizers: tuple[str, ...] = ()
    finalize: Callable[[Pass], None] | None = None
    #: Sets the status fields that depend on how the whole pass went.
    conclude: Callable[[Pass, Verdict], None] | None = None
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Settings:
    endpoints: Endpoints = field(default_factory=Endpoints)
    options: Mapping[str, Any] = field(default_factory=dict)
    #: Report on what is, where a plan reports on what would be. Needs a planning client.
    observing: bool = False

    @classmethod
    def from_options(cls, options: Mapping[str, Any], *, observing: bool = False) -> Settings:
        return cls(Endpoints(options.get("endpoints") or os.environ.get("STEWARD_ENDPOINTS")), options, observing)

    def value(self, setting: Setting) -> str:
        return str(self.options.get(setting.option) or os.environ.get(setting.variable) or setting.default)
