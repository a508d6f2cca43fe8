"""Parses YAML and JSON as kubectl does, which is not quite as PyYAML does."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from .._kube import libraries
from .._kube.errors import BadInput

MAX_DEPTH = 100
MAX_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def parse(data: bytes, source: str) -> list[tuple[int, Any]]:
    """Each document that is not empty, with the line on which it starts."""
    text = _decoded(data, source)
    if text.lstrip().startswith(("{", "[")):
        # YAML takes neither tabs nor surrogate escapes, and JSON has both.
        try:
            return [(1, json.loads(text, object_pairs_hook=lambda pairs: _unique(pairs, source)))]
        except (ValueError, RecursionError):
            pass  # It may be YAML in flow style.
    yaml = libraries.require("yaml", "PyYAML")
    try:
        return [(line, value) for line, value in _yaml_documents(yaml, text, source) if value is not None]
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may be a Secret's.
        mark = getattr(error, "problem_mark", None)
        place = f"{source}:{mark.line + 1}" if mark else source
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it is malformed")
        problem = "it has a tab where YAML needs spaces" if "'\\t'" in problem else re.sub(r" '[^']{3,}'", "", problem)
        raise BadInput(f"{place}: not valid YAML: {problem}.") from None
    except RecursionError:
        raise BadInput(f"{source}: nested more than {MAX_DEPTH} levels deep.") from None


def _decoded(data: bytes, source: str) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: not valid text. Save the file as UTF-8.") from None


def _unique(pairs: list[tuple[str, Any]], source: str) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise BadInput(f"{source}: the key {key} appears twice. Keep one.")
        result[key] = value
    return result


def _yaml_documents(yaml: Any, text: str, source: str) -> Iterator[tuple[int, Any]]:
    loader = yaml.SafeLoader(text)
    converter = _Converter(loader, source)
    while loader.check_node():
        node = loader.get_node()
        yield node.start_mark.line + 1, converter.value(node, 0)


class _Converter:
    """From YAML's nodes to JSON's values. It counts as it goes, since aliases can multiply without end."""

    def __init__(self, loader: Any, source: str) -> None:
        self._loader, self._source, self._count = loader, source, 0

    def value(self, node: Any, depth: int) -> Any:
        self._count += 1
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} levels deep")
        if self._count > MAX_VALUES:
            raise self._error(node, f"more than {MAX_VALUES:,} values, counting what aliases repeat")
        if not node.tag.startswith(_TAG):
            raise self._error(node, f"the tag {node.tag} means nothing to Kubernetes; render the file first")
        if node.id == "sequence":
            return [self.value(item, depth + 1) for item in node.value]
        return self._mapping(node, depth) if node.id == "mapping" else self._scalar(node)

    def _scalar(self, node: Any) -> Any:
        kind = node.tag.removeprefix(_TAG)
        # Dates stay text, and so does 1:30, which PyYAML would read in base 60.
        if kind not in ("null", "bool", "int", "float") or ":" in node.value:
            return node.value
        try:
            value = self._loader.construct_object(node)
            json.dumps(value, allow_nan=False)
        except (ValueError, KeyError):
            raise self._error(node, "this value has no form in JSON; put it in quotes") from None
        return value

    def _mapping(self, node: Any, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, item in node.value:
            if key.id != "scalar":
                raise self._error(key, "a key must be plain text; if this is a template, render it first")
            value = self.value(item, depth + 1)
            if key.tag == _TAG + "merge":
                for part in value if isinstance(value, list) else [value]:
                    if not isinstance(part, dict):
                        raise self._error(key, "only maps can be merged with <<")
                    inherited = {**part, **inherited}
            elif key.value in own:
                raise self._error(key, f"the key {key.value} appears twice. Keep one")
            else:
                own[key.value] = value
        return {**inherited, **own}

    def _error(self, node: Any, text: str) -> BadInput:
        return BadInput(f"{self._source}:{node.start_mark.line + 1}: {text}.")
