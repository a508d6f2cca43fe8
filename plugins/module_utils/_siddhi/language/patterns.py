"""Tells a plain input from a pattern or sequence, and checks what each of those may hold."""

from __future__ import annotations

from .script import Script
from .tree import Node


def is_plain(flow: Node) -> bool:
    """The query reads one stream, and matches nothing."""
    node = flow
    while node.rule != "input":
        if len(node.children) > 1 or not isinstance(node.children[0], Node):
            return False
        node = node.children[0]
    return True


def check(script: Script, flow: Node) -> None:
    if is_plain(flow):
        return
    for window in flow.walk("windowing"):
        raise script.error(window.start, "a pattern or sequence cannot hold a window. Move it to a query of its own.")
    links = [link for chain in flow.walk("chain") for link in chain.tokens()]
    for link in links:
        if link.text != links[0].text:
            raise script.error(link.start, "a pattern's '->' and a sequence's ',' cannot be mixed. Use one of them.")
    for step in flow.walk("step"):
        _check_absences(script, step)
    for chain in flow.walk("chain"):
        _check_neighbours(script, chain, in_sequence=bool(links) and links[0].text == ",")
    if links and links[0].text == ",":
        _check_sequence(script, flow)
    else:
        _check_pattern(script, flow)


def _check_pattern(script: Script, flow: Node) -> None:
    for count in flow.walk("count"):
        if len(count.children) == 1:
            raise script.error(count.start, "only a sequence can count with '*', '+' or '?'. Write <min:max>.")
    for step in flow.walk("step"):
        inner = [each for each in step.walk("step") if "every" in each.words()] if "every" in step.words() else []
        if inner[1:] and not _waits(step):
            raise script.error(inner[1].start, "'every' cannot stand inside another 'every'. Remove one.")


def _check_sequence(script: Script, flow: Node) -> None:
    first, *others = flow.walk("step")
    for step in others:
        if "every" in step.words():
            raise script.error(step.start, "'every' can stand only at the start of a sequence. Remove it.")
    leads = first.nodes("chain") and not _waits(first) and not _is_logical_absence(first)
    if leads or len(flow.nodes("chain")[0].children) == 1:
        raise script.error(first.start, "a sequence cannot start with a bracket. Remove the brackets.")


def _check_absences(script: Script, step: Node) -> None:
    for absence in step.nodes("absence"):
        if not absence.nodes("duration") and not ("and" in step.words() and step.nodes("event")):
            raise script.error(absence.end, "'not' needs a time, as in 'for 5 sec', or 'and' with an event.")


def _check_neighbours(script: Script, chain: Node, *, in_sequence: bool) -> None:
    steps = chain.nodes()
    waits = [index for index, step in enumerate(steps) if _waits(step)]
    if len(waits) < 2 or any(steps[index].nodes("chain") for index in waits):
        return
    leads = waits[0] + 1 != waits[1]
    trails = waits[-1] - 1 != waits[-2]
    # A sequence may also be cut in two, with the absences all on one side.
    if not leads and not trails and not (in_sequence and len(waits) < len(steps) and len(waits) > 2):
        raise script.error(
            steps[waits[1]].start, "two 'not ... for' cannot follow each other here. Join them by 'and'."
        )


def _waits(step: Node) -> bool:
    """The step is, or holds, a lone `not ... for`."""
    return any([node.rule for node in each.nodes()] == ["absence"] for each in step.walk("step"))


def _is_logical_absence(step: Node) -> bool:
    steps = list(step.walk("step"))
    return all(len(chain.children) == 1 for chain in step.walk("chain")) and bool(steps[-1].nodes("absence"))
