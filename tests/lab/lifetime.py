"""The context-manager protocol, written once for every server of the lab."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Self


class Managed(ABC):
    """Undoes in reverse order whatever `_open` put on the stack, also when `_open` fails half-way."""

    @abstractmethod
    def _open(self, stack: ExitStack) -> None:
        """Start, and return once ready for use."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._open(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._stack.close()
