"""What the entrypoint tells every run, by way of a JSON file."""

from __future__ import annotations

import json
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
    #: The collection's roles that are in use.
    roles: list[str]
    #: How many warm runs may go on at once.
    max_runs: int
    #: Folders, of which each stock run locks one.
    stock_slots: list[str]


def read(path: str) -> Plan:
    with open(path, encoding="utf-8") as file:
        plan: Plan = json.load(file)
    return plan


def kind_of(plan: Plan, folder: str) -> KindPlan:
    return next(kind for kind in plan["kinds"] if folder.startswith(kind["folder"]))
