"""CRDs for tests."""

from __future__ import annotations

import copy

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def minimal(group, kind, schema=None):
    plural = kind.lower() + "s"
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{**version, "schema": {"openAPIV3Schema": schema or ANYTHING}}],
        },
    }


def without_schema(crd):
    result = copy.deepcopy(crd)
    result["metadata"].pop("labels", None)
    for version in result["spec"]["versions"]:
        version["schema"] = {"openAPIV3Schema": ANYTHING}
    return result


def spec_fields(crd):
    """The keys that lead to each innermost field of `spec`, by a label such as "env[].name". 0 enters a list."""
    version = next(version for version in crd["spec"]["versions"] if version["storage"])
    return dict(_fields(version["schema"]["openAPIV3Schema"]["properties"]["spec"], "", ()))


def _fields(schema, label, keys):
    if "properties" in schema.get("items", {}):
        yield from _fields(schema["items"], label + "[]", (*keys, 0))
    elif "properties" in schema:
        for name, inner in schema["properties"].items():
            yield from _fields(inner, f"{label}.{name}".lstrip("."), (*keys, name))
    else:
        yield label, keys
