"""One pass over a SonataFlowPlatform: upstream's actions, taken one after the other until one has to wait."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .._core import scope, stops
from .._core.conditions import Verdict
from .._core.context import Pass
from .._core.operators import Operator, Triggers
from .._kube import errors, kinds, libraries, objects
from .._kube.objects import Json
from . import (
    admission,
    advice,
    defaults,
    election,
    kaniko,
    masking,
    names,
    services,
    settings,
    sharing,
    succeed,
    triggers,
)
from . import spec as specs
from .settings import Config
from .spec import Spec
from .succeed import CREATING, DUPLICATED, FAILURE, WARMING

_SERVICES_READY = "ServicesReady"


def reconcile(run: Pass) -> None:
    run.conditions.sort()
    everyone = sharing.cluster_platforms(run)
    if not sharing.is_undecided(everyone):
        run.status["clusterPlatformRef"] = sharing.taken_by(run.resource, sharing.offer(run, everyone))
        run.status = objects.without_nulls(run.status)
    with run.step():
        if not succeed.holds(run.resource):
            with _recording_failure(run):
                _bring_up(run)
        _serve(run)
    sharing.nudge_cluster_platforms(run, everyone)


def finalize(run: Pass) -> None:
    triggers.remove_all(run)
    sharing.nudge_cluster_platforms(run, sharing.cluster_platforms(run))
    for each in run.client.find(names.PLATFORM, run.namespace):
        if succeed.phase(each) == DUPLICATED and _is_served(run, each):
            masking.hide_credentials(run.redactor, each)
            run.nudge(each, objects.digest(run.resource["metadata"]["uid"]), is_behind=True)


def _bring_up(run: Pass) -> None:
    """Initialize, then warm or create. It returns only once `Succeed` is true."""
    _yield_if_duplicate(run)
    spec, config = _configure(run)
    cache = spec.cache if run.status["cluster"] != defaults.OPENSHIFT else None
    if succeed.phase(run.resource) not in (WARMING, CREATING):
        if cache:
            kaniko.start(run, cache, config)
        succeed.move(run, False, WARMING if cache else CREATING)
        _yield_if_duplicate(run)
    if cache and succeed.phase(run.resource) == WARMING:
        advice.give(run, spec)
        kaniko.await_warm(run, cache, config)
        succeed.move(run, True, WARMING, "Kaniko cache successfully warmed up")
        return
    if succeed.phase(run.resource) == WARMING:
        kaniko.cancel(run)
    succeed.move(run, True)


def _serve(run: Pass) -> None:
    """Whatever goes wrong here, `Succeed` stays true: other namespaces depend on it."""
    count, kept = len(run.changes), []
    with run.step():
        spec, config = _configure(run)
        advice.give(run, spec)
        kept = services.keep(run, spec, config)
    verdict = Verdict.of(run.stops)
    has_failed = verdict.has(stops.Refused, stops.Failed)
    reason = FAILURE if has_failed else verdict.reason
    state = (False, reason, verdict.message) if run.stops else (True, "", "")
    is_news = succeed.mark(run, *state, name=_SERVICES_READY)
    succeed.save(run)
    if is_news and has_failed:
        run.announce("Failed", verdict.message, warning=True)
    elif not run.stops and (is_news or len(run.changes) > count):
        succeed.announce_update(run)
    for stop in run.stops:
        if stop.reason == triggers.WAITING and not run.conditions.said_before(_SERVICES_READY, stop.message):
            run.announce(stop.reason, stop.message, warning=True)
    services.await_pods(run, kept)


def _configure(run: Pass) -> tuple[Spec, Config]:
    """The spec is checked before its defaults are written, and read again with them."""
    specs.parse(run.resource)
    config = settings.load(run.settings)
    defaults.write(run, config)
    return specs.parse(run.resource), config


def _yield_if_duplicate(run: Pass) -> None:
    if succeed.is_secondary(run.resource):
        return
    neighbours = run.client.find(names.PLATFORM, run.namespace)
    if winner := election.platform_ahead(run.resource, neighbours, lambda each: _is_served(run, each)):
        message = (
            f"{objects.describe(winner)} serves namespace {run.namespace}. "
            f'Delete one of the two, or give this one the annotation {names.SECONDARY}: "true".'
        )
        raise stops.Refused(DUPLICATED, message, names.RETRY_SECONDS)


def _is_served(run: Pass, platform: Json) -> bool:
    return admission.has_our_id(run, platform) and not scope.is_paused(platform)


@contextlib.contextmanager
def _recording_failure(run: Pass) -> Iterator[None]:
    try:
        yield
    except (errors.Conflict, errors.Unreachable):
        raise
    except errors.StewardError as error:
        stop = stops.from_error(error)
        if not isinstance(stop, stops.Waiting):
            succeed.move(run, False, DUPLICATED if stop.reason == DUPLICATED else FAILURE, stop.message)
        elif not run.conditions.get(succeed.SUCCEED):
            succeed.mark(run, None)
        raise


def _preload() -> None:
    libraries.require("javaproperties")


OPERATOR = Operator(
    kind=names.PLATFORM,
    module="sonataflow_platform",
    reconcile=reconcile,
    examine=lambda resource: specs.parse(resource).findings.judged(),
    event_source="platform-controller",
    predecessors=("manager",),
    finalizers=("trigger-deletion",),
    finalize=finalize,
    admit=admission.admit,
    mask=masking.hide_credentials,
    as_stored=defaults.as_stored,
    settings=settings.ALL,
    triggers=Triggers(inputs=(names.TRIGGER,), workloads=(kinds.DEPLOYMENT,), references=triggers.elsewhere),
    preload=_preload,
)
