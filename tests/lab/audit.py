"""What the code under test asked of the API server, according to the server."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from tests.lab.waiting import wait_for

POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        # The tests' own client and the cluster's components.
        {"level": "None", "userGroups": ["system:masters"]},
        # A delete may carry its dry-run flag in the body.
        {"level": "Request", "verbs": ["delete", "deletecollection"]},
        {"level": "Metadata"},
    ],
}

_WRITING_VERBS = {"create", "update", "patch", "delete", "deletecollection"}
# These are POSTs that store nothing.
_STREAMS = {"portforward", "exec", "attach", "proxy"}
_REVIEW_GROUPS = {"authentication.k8s.io", "authorization.k8s.io"}


@dataclass(frozen=True)
class Record:
    """One request. Parts that it lacks are empty: discovery, for one, has no `resource`."""

    user: str
    verb: str
    group: str
    resource: str
    subresource: str
    namespace: str
    name: str
    uri: str
    code: int
    """The HTTP status, or 0 if the server was stopped before it answered."""
    dry_run: bool

    @property
    def is_write(self) -> bool:
        """Whether it tried to change what is stored. A refused write counts; a dry run does not."""
        stores = self.subresource not in _STREAMS and self.group not in _REVIEW_GROUPS
        return self.verb in _WRITING_VERBS and stores and not self.dry_run

    def __repr__(self) -> str:
        return f"<{self.verb} {self.uri} {self.code}>"


class Audit:
    """Reads the audit log.

    The server logs a request's arrival before handling it, and its outcome possibly after the client has the
    answer. So arrivals decide which requests fall after a mark, and `since` waits for their outcomes.
    """

    def __init__(self, path: Path, default_user: str) -> None:
        self.path = path
        self._default_user = default_user
        self._last_start = 0

    def mark(self) -> int:
        """Return the present position in the log."""
        return self.path.stat().st_size if self.path.exists() else 0

    def note_server_start(self) -> None:
        """Stop expecting outcomes for the requests that an earlier server left open."""
        self._last_start = self.mark()

    def since(self, mark: int, user: str | None = None) -> list[Record]:
        """Return, in order of arrival, the requests of `user` (default: steward; "*": everyone) after `mark`."""
        user = user or self._default_user
        arrivals = [
            (position, event)
            for position, event in self._events(mark)
            if event["stage"] == "RequestReceived" and user in ("*", event["user"].get("username"))
        ]
        latest: dict[str, dict[str, Any]] = {}
        expected = [event["auditID"] for position, event in arrivals if position >= self._last_start]

        def answered() -> bool:
            latest.update((event["auditID"], event) for dummy, event in self._events(mark))
            return all(latest[request]["stage"] != "RequestReceived" for request in expected)

        # The server itself gives up on a request after 60 s.
        wait_for(answered, 70, "the outcome of every audited request")
        return [_record(latest[event["auditID"]]) for dummy, event in arrivals]

    def writes_since(self, mark: int, user: str | None = None) -> list[Record]:
        return [record for record in self.since(mark, user) if record.is_write]

    def _events(self, start: int) -> list[tuple[int, dict[str, Any]]]:
        events = []
        with self.path.open("rb") as log:
            position = log.seek(start)
            for line in log:
                # The first and last lines may be cut by a write in progress.
                if line.startswith(b'{"kind":"Event"') and line.endswith(b"\n"):
                    events.append((position, json.loads(line)))
                position += len(line)
        return events


def _record(event: dict[str, Any]) -> Record:
    target = event.get("objectRef", {})
    uri = event["requestURI"]
    return Record(
        user=event["user"].get("username", ""),
        verb=event["verb"],
        group=target.get("apiGroup", ""),
        resource=target.get("resource", ""),
        subresource=target.get("subresource", ""),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        uri=uri,
        code=event.get("responseStatus", {}).get("code", 0),
        dry_run="dryRun" in parse_qs(urlsplit(uri).query) or bool(event.get("requestObject", {}).get("dryRun")),
    )
