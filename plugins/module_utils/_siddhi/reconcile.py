"""One pass over a SiddhiProcess, step by step."""

from __future__ import annotations

import dataclasses

from .._core import finalizers
from .._core.context import Pass
from .._core.operators import Operator
from .._kube.kinds import Kind
from . import (
    claims,
    cleanup,
    failures,
    ingress,
    masking,
    names,
    nats,
    planning,
    reporting,
    settings,
    triggers,
    versions,
)
from . import spec as specs
from .inventory import Inventory
from .language import analysis
from .settings import Defaults
from .spec import Spec
from .versions import Version
from .workloads import Workload


def reconcile(run: Pass) -> None:
    defaults = settings.read(run)
    defaults.refuse_if_invalid()
    spec = specs.parse(run.resource, defaults)
    inputs, stored = planning.gather(run, spec), versions.load(run)
    is_settled = stored and inputs.made(stored) and run.conditions.get("Ready").get("status") == "True"
    seen = Inventory(run, thorough=not is_settled)
    decision = planning.decide(run, inputs, stored, seen)
    version = decision.version
    if decision.is_new:
        versions.refuse_if_too_large(run, version)
    with failures.named("AppDeploymentError"):
        claims.tie_inherited(run, seen, decision.earlier)
        if spec.retains_state:
            claims.release(run, seen)
        cleanup.drop_parts(run, spec, seen, version)
    if version is not stored:
        _record(run, version)
    reporting.advise(run, spec, version, is_new=decision.is_new)
    if is_written := _deploy(run, spec, defaults, seen, version):
        versions.store(run, dataclasses.replace(version, is_applied=True))
    reporting.describe_parts(run, seen, version, is_written=is_written)


def _record(run: Pass, version: Version) -> None:
    """Before the objects are written, so that a pass that is cut short is resumed at the same version."""
    versions.store(run, version)
    if version.is_update:
        run.status.update(status="Not Ready", eventType="Update")
    elif not run.status.get("status"):
        run.status["status"] = "Pending"
    run.save_status()


def _deploy(run: Pass, spec: Spec, defaults: Defaults, seen: Inventory, version: Version) -> bool:
    """Returns whether every object was written. One part's failure does not hold the others up."""
    mounts = claims.assign(spec, seen, version.parts)
    parts = [Workload(run, spec, seen, version, index, mounts) for index in range(len(version.parts))]
    if any(nats.is_needed_by(spec, part) for part in version.parts):
        with run.step(), failures.named("NATSCreationError"):
            nats.create(run)
    lacks_nats, done = bool(run.stops) and not version.is_applied, []
    for workload in parts:
        if not (lacks_nats and nats.is_needed_by(spec, workload.part)):
            with run.step():
                workload.keep()
                done.append(workload)
    undone = [workload.name for workload in parts if workload not in done]
    with run.step(), failures.named("ServiceCreationError"):
        cleanup.drop_services(run, seen, [workload.name for workload in done if not workload.part.ports])
    with run.step(), failures.named("IngressCreationError"):
        ingress.keep(run, defaults, seen, {each.name: each.part.ports for each in done if each.part.ports}, undone)
    is_complete = not run.stops
    if is_complete and version.is_update:
        claims.announce_idle(run, seen, mounts.values())
    for workload in done:
        with run.step():
            workload.resize_claim()
    with run.step(), failures.named("AppDeploymentError"):
        cleanup.drop_files(run, seen, parts)
    return is_complete


def finalize(run: Pass) -> None:
    """The garbage collector takes the rest. After an orphaning delete the apps run on, and keep their paths."""
    seen = Inventory(run, thorough=True)
    if specs.retains_state(run.resource):
        claims.release(run, seen)
    if "orphan" not in finalizers.of(run.resource):
        with failures.named("IngressCreationError"):
            ingress.keep(run, settings.read(run), seen, {})


OPERATOR = Operator(
    kind=Kind("siddhi.io/v1alpha2", "SiddhiProcess"),
    module="siddhi_process",
    reconcile=reconcile,
    examine=lambda resource: specs.parse(resource, settings.NONE).findings.judged(),
    event_source="siddhiprocess-controller",
    predecessors=("siddhi-operator",),
    finalizers=(names.FINALIZER,),
    finalize=finalize,
    conclude=reporting.conclude,
    mask=masking.of_resource,
    preload=analysis.preload,
    settings=(settings.CONFIG_MAP,),
    triggers=triggers.TRIGGERS,
)
