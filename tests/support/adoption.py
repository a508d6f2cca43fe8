"""Restores what an upstream operator left in a cluster, from the dumps in ../shared/adoption."""

from __future__ import annotations

import re

import yaml


def load(path, ns):
    """The dump's objects, the custom resource first, moved to `ns` along with the DNS names in them."""
    text = path.read_text(encoding="utf-8")
    origin = re.escape(next(yaml.safe_load_all(text))["metadata"]["namespace"])
    found = list(yaml.safe_load_all(re.sub(rf"\.{origin}\.svc\b", f".{ns}.svc", text)))
    for obj in found:
        obj["metadata"]["namespace"] = ns
    return found


def restore(api, dump, manager):
    resource, *children = dump
    uid = api.create(resource)["metadata"]["uid"]
    for child in children:
        for owner in child["metadata"].get("ownerReferences", ()):
            owner["uid"] = uid
        api.create(child, manager=manager)
