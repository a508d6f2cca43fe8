"""Every failure that we expect is one of these, with a message that is fit to show as it is."""

from __future__ import annotations


class StewardError(Exception):
    """`reason` is the CamelCase word that a condition or event carries."""

    reason = "Error"


class MissingLibrary(StewardError):
    reason = "MissingLibrary"


class BadInput(StewardError):
    """An option, setting or file that the user must correct."""

    reason = "BadInput"


class Unreachable(StewardError):
    reason = "ApiServerUnreachable"


class ApiError(StewardError):
    reason = "ApiError"


class Forbidden(ApiError):
    reason = "Forbidden"


class NotFound(ApiError):
    reason = "NotFound"


class NotServed(ApiError):
    """The kind itself is unknown to the server, which for a custom resource means a missing CRD."""

    reason = "KindNotServed"


class Conflict(ApiError):
    """The object is not as we last read it."""

    reason = "Conflict"


class Expired(ApiError):
    """The server no longer has the history that a watch or the next page of a list needs."""

    reason = "Expired"


class Invalid(ApiError):
    reason = "Rejected"


class Throttled(ApiError):
    reason = "Throttled"

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after
