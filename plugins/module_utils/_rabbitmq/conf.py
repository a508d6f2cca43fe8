"""The two file formats that the broker reads: `rabbitmq.conf` and the Erlang list of plugins."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from .versions import Version

_LINE = re.compile(r"[ \t]*([\w.-]+)[ \t]*=[ \t]*(?:'([^']*)'[ \t]*(?:#.*)?|([^#]*?)[ \t]*(?:#.*)?)", re.A)
_PLUGIN_LIST = re.compile(r"\s*\[\s*[a-z]\w*(?:\s*,\s*[a-z]\w*)*\s*\]\s*\.\s*", re.A)
_QUOTES_SINCE = (3, 13)


def obstacle(value: str, version: Version) -> str | None:
    """Why a value cannot be written, if it cannot."""
    if not value.isprintable():
        return "holds a line break or another control character"
    if "$(" in value:
        return "holds '$(', which the broker takes for a reference to another setting"
    if not _needs_quotes(value):
        return None
    if "'" in value:
        return "needs quotes, for a '#', an outer space or a leading quote, and itself holds a single quote"
    if version and version < _QUOTES_SINCE[: len(version)]:
        return "holds a '#' or an outer space, which brokers before 3.13 cannot read"
    return None


def render(settings: Mapping[str, str]) -> str:
    return "".join(
        f"{key} = '{value}'\n" if _needs_quotes(value) else f"{key} = {value}\n" for key, value in settings.items()
    )


def parse(text: str) -> dict[str, str]:
    matches = (_LINE.fullmatch(line.rstrip("\r")) for line in text.split("\n"))
    return {match[1]: match[3] if match[2] is None else match[2] for match in matches if match}


def render_plugins(plugins: Iterable[str]) -> str:
    return "[\n" + ",\n".join(plugins) + "\n].\n"


def parse_plugins(text: str) -> set[str]:
    """Also reads a list whose commas are misplaced."""
    return set(re.findall(r"\w+", _without_comments(text)))


def is_valid_plugin_list(text: str) -> bool:
    return _PLUGIN_LIST.fullmatch(_without_comments(text)) is not None


def _without_comments(text: str) -> str:
    return re.sub(r"%.*", "", text)


def _needs_quotes(value: str) -> bool:
    return "#" in value or value != value.strip() or value.startswith("'")
