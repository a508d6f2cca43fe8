"""What the entrypoint tells every run, by way of a JSON file."""

from __future__ import annotations

from typing import TypedDict


class KindPlan(TypedDict):
    #: The runtime's folder for the resources of this kind, with a slash at the end.
    folder: str
    #: The variable in which the runtime passes the whole resource.
    resource_variable: str
    #: The names in the entry's `vars`, and in its finalizer's.
    variables: list[str]
    finalizer_variables: list[str]


class Plan(TypedDict):
    stock_runner: str
    #: Each run has a private folder in this one.
    runs: str
    seconds: int
    verbosity: int
    kinds: list[KindPlan]
