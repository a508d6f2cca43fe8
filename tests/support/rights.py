"""What the audit log says about the rights of a user."""

from __future__ import annotations


def refusals(records):
    return [record for record in records if record.code == 403]


def used(records):
    found = set()
    for record in records:
        resource = "/".join(filter(None, (record.resource, record.subresource)))
        found.add((record.verb, resource))
        # An apply that creates needs both rights.
        if record.code == 201:
            found.add(("create", resource))
    return found
