"""One pass over a Milvus, step by step."""

from __future__ import annotations

import contextlib

from .._core import ownership, wording
from .._core.conditions import Verdict
from .._core.context import Pass
from .._core.operators import Operator, Triggers
from .._core.stops import Skipped
from .._kube import errors, kinds, libraries, objects
from . import (
    children,
    configuration,
    defaults,
    deletion,
    gauges,
    names,
    outlook,
    progress,
    retirement,
    secrecy,
    status,
    workloads,
)
from . import spec as specs
from .dependencies import spec as dependency_specs
from .dependencies import steps as dependencies
from .fleet import Fleet
from .spec import Spec


def reconcile(run: Pass) -> None:
    if names.is_set(run.resource, names.PAUSE):
        raise Skipped("Paused", f"The annotation {names.PAUSE} is true. Remove it to go on.")
    spec = _store_defaults(run)
    fleet = Fleet(run, spec)
    secrecy.hide_variables(run.redactor, [found["spec"] for found in (*fleet.deployments, *fleet.pods)])
    workloads.finish_conversions(run, spec, fleet)
    with run.step():
        workloads.stop(run, spec, fleet)
    spec = _pin_dependencies(run, spec)
    status.begin(run, spec)
    has_dependencies = dependencies.reconcile(run, spec)
    with run.step():
        _keep_milvus(run, spec, fleet, has_dependencies=has_dependencies)
    retirement.object_to_outage(run, spec, fleet)
    progress.report(run, spec, fleet)
    status.describe(run, spec, fleet, has_dependencies=has_dependencies)
    _advise(run, spec)


def _store_defaults(run: Pass) -> Spec:
    filled = defaults.filled(run.resource)
    spec = specs.parse(filled)
    run.rewrite_resource(filled)
    return spec


def _pin_dependencies(run: Pass, spec: Spec) -> Spec:
    before = run.resource
    dependencies.prepare(run, spec)
    return spec if run.resource is before else specs.parse(defaults.filled(run.resource))


def _keep_milvus(run: Pass, spec: Spec, fleet: Fleet, *, has_dependencies: bool) -> None:
    """The settings come before the pods that read them. Once there are pods, the way to them is kept in any case."""
    with run.step():
        config = configuration.read(run, spec)
        if run.client.planning:
            outlook.foresee(run, spec, config, fleet)
        if has_dependencies:
            plans = workloads.plan(run, spec, config, fleet)
            configuration.keep(run, spec, config, workloads.templates_in_use(fleet))
            with run.step():
                children.keep_claim(run, spec)
            workloads.write(run, spec, fleet, plans)
    if fleet.deployments:
        workloads.label_entry_pods(run, spec, fleet)
        children.keep_access(run, spec)


def _advise(run: Pass, spec: Spec) -> None:
    run.report_unknown(spec.findings)
    if spec.unused:
        run.warn("UnusedField", f"These have no effect in this mode and version: {wording.some(spec.unused, 30)}.")
    if any(owner["kind"] == "MilvusCluster" for owner in ownership.owners(run.resource)):
        run.warn(
            "OwnedByMilvusCluster",
            f"MilvusCluster {run.name} owns this resource. Edits to it no longer arrive here, and deleting it "
            "deletes this Milvus. To be rid of it, delete it with --cascade=orphan.",
        )


def _conclude(run: Pass, verdict: Verdict) -> None:
    # Upstream's CRD would fill in Pending, and a resource that was refused at first sight would then look old.
    run.status.setdefault("status", status.DELETING if objects.is_deleting(run.resource) else "")


def _preload() -> None:
    """Every pass probes the storage. If the library is missing, that pass says so."""
    with contextlib.suppress(errors.MissingLibrary):
        libraries.require("minio")


OPERATOR = Operator(
    kind=names.KIND,
    module="milvus",
    reconcile=reconcile,
    examine=lambda resource: specs.read(defaults.filled(resource)).findings.judged(),
    event_source="milvus-controller",
    predecessors=("manager", "milvus-operator"),
    finalizers=(names.FINALIZER,),
    finalize=deletion.finalize,
    conclude=_conclude,
    preload=_preload,
    mask=secrecy.mask,
    as_stored=defaults.as_stored,
    settings=dependencies.SETTINGS,
    triggers=Triggers(workloads=(kinds.DEPLOYMENT,), references=dependency_specs.references),
    gauges=gauges.GAUGES,
)
