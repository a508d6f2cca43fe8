"""One pass over a SonataFlowClusterPlatform, which offers one platform's services to every namespace."""

from __future__ import annotations

from .._core import scope, stops
from .._core.context import Pass
from .._core.operators import Operator, Triggers
from .._kube import errors, objects
from .._kube.objects import Json
from . import election, fanout, masking, names, settings, sharing, succeed
from .sharing import ClusterSpec
from .succeed import DUPLICATED, FAILURE, WARMING

_NOT_FOUND = "PlatformNotFound"


def reconcile(run: Pass) -> None:
    run.conditions.sort()
    spec = sharing.read_spec(run.resource)
    if settings.only_follows(run.settings):
        _follow(run, spec)
    if spec.findings.problems and not succeed.condition(run.resource):
        succeed.move(run, False, FAILURE, "; ".join(spec.findings.problems) + ".")
    # An active one stays active, so that a typo withdraws nothing.
    spec.findings.refuse_if_any()
    run.report_unknown(spec.findings)
    try:
        everyone, platform = run.client.find(names.CLUSTER_PLATFORM, None), sharing.referenced(run, spec)
    except errors.ApiError as error:
        if not isinstance(error, errors.Throttled):
            succeed.move(run, False, FAILURE, f"{spec} cannot be judged. {error}")
            _tell_peers(run)
        raise
    with run.step():
        _judge(run, spec, platform, everyone)
    _tell_peers(run)
    _record(run, platform)


def _judge(run: Pass, spec: ClusterSpec, platform: Json | None, everyone: list[Json]) -> None:
    def would_succeed(rival: Json) -> bool:
        return not scope.is_paused(rival) and succeed.holds(sharing.referenced(run, sharing.read_spec(rival)))

    if winner := election.cluster_platform_ahead(run.resource, everyone, would_succeed):
        message = (
            f"{objects.describe(winner)} comes first, and only one can be active. "
            f'Delete one of the two, or give this one the annotation {names.SECONDARY}: "true".'
        )
        succeed.move(run, False, DUPLICATED, message)
        raise stops.Refused(DUPLICATED, message)
    if objects.dig(run.resource, "spec", "capabilities") is None:
        run.patch_resource({"spec": {"capabilities": {"workflows": [sharing.SERVICES]}}})
    run.status["version"] = names.SPEC_VERSION
    status, reason, message = _outcome(spec, platform)
    succeed.move(run, status, reason, message)
    if not status:
        raise stops.Waiting(reason if reason == _NOT_FOUND else "PlatformNotReady", message, names.RETRY_SECONDS)


def _outcome(spec: ClusterSpec, platform: Json | None) -> tuple[bool | None, str, str]:
    if platform is None:
        return False, _NOT_FOUND, f"{spec} does not exist. Create it, or correct spec.platformRef."
    phase = succeed.phase(platform)
    if phase == "True":
        return True, "", f"{spec} is ready."
    if phase == "Unknown":
        return None, WARMING, f"{spec} has yet to be reconciled."
    return False, FAILURE, f"{spec} is not ready ({phase})."


def _follow(run: Pass, spec: ClusterSpec) -> None:
    """Another operator writes its spec and status. A change of status starts no pass, hence the timer."""
    platform = sharing.referenced(run, spec)
    _tell_peers(run)
    _record(run, platform)
    is_judged = objects.dig(run.resource, "status", "observedGeneration") == run.generation
    is_active = succeed.holds(run.resource) and succeed.holds(platform)
    is_settled = is_judged and (is_active or succeed.phase(run.resource) == DUPLICATED)
    message = "Its spec and status are left to another operator, since cluster_platforms is follow."
    raise stops.Skipped("Followed", message, None if is_settled else names.RETRY_SECONDS)


def _tell_peers(run: Pass) -> None:
    """From a list that is newer than our own status, so that of two parallel passes one sees both."""
    everyone = run.client.find(names.CLUSTER_PLATFORM, None)
    if not settings.only_follows(run.settings):
        fanout.nudge_rivals(run, everyone)
    fanout.nudge_platforms(run, everyone)


def _record(run: Pass, platform: Json | None) -> None:
    """By this, the referenced platform knows whether it has news for us."""
    state = sharing.state_of(platform)
    if objects.annotations_of(run.resource).get(names.SHARED) != state:
        run.patch_resource({"metadata": {"annotations": {names.SHARED: state}}})


def _as_stored(manifest: Json, live: Json | None) -> Json:
    """A manifest that was saved from a cluster holds an old record."""
    notes = {key: value for key, value in objects.annotations_of(manifest).items() if key != names.SHARED}
    return {**manifest, "metadata": objects.given(**{**manifest["metadata"], "annotations": notes})}


OPERATOR = Operator(
    kind=names.CLUSTER_PLATFORM,
    module="sonataflow_cluster_platform",
    reconcile=reconcile,
    examine=lambda resource: sharing.read_spec(resource).findings.judged(),
    event_source="cluster-platform-controller",
    finalizers=("steward.operators/cluster-platform",),
    finalize=_tell_peers,
    # The diffs of its pass show platforms.
    mask=masking.hide_credentials,
    as_stored=_as_stored,
    settings=settings.ALL,
    triggers=Triggers(inputs=()),
)
