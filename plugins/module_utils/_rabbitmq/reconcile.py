"""One pass over a Rabbitmq, step by step."""

from __future__ import annotations

from .._core.context import Pass
from .._core.operators import Operator
from .._kube.kinds import Kind
from . import (
    children,
    credentials,
    deletion,
    gauges,
    names,
    observed,
    reporting,
    status,
    sync,
    triggers,
    volumes,
    workload,
)
from . import spec as specs
from .brokers import Brokers
from .spec import Spec


def reconcile(run: Pass) -> None:
    spec = specs.parse(run.resource)
    seen = observed.read(run, spec)
    account = credentials.choose_login(run, spec, seen)
    with Brokers(run, spec, account, seen.members) as brokers:
        wanted = workload.plan(run, spec, seen, account, brokers)
        credentials.keep_login(run, spec, seen, account)
        users = credentials.read_users(run, spec, seen)
        with run.step():
            children.keep_discovery_rights(run, spec, seen.install)
        live = workload.write(run, spec, seen, wanted)
        with run.step():
            children.keep_services(run, spec, seen.install)
        with run.step():
            children.keep_monitor(run, spec, seen.install)
        with run.step():
            children.keep_budget(run, spec, seen.install, live["spec"]["replicas"])
        reporting.describe_pods(run, spec, seen, wanted, live, brokers)
        _sync_broker(run, spec, brokers, users)
        reporting.advise(run, spec, wanted)
        with run.step():
            volumes.reconcile(run, spec, seen.install, live, may_recreate=wanted.step.is_idle)


def _sync_broker(run: Pass, spec: Spec, brokers: Brokers, users: credentials.DeclaredUsers | None) -> None:
    if not spec.replicas:
        sync.mark_unsynced(run, "Stopped", "No broker runs.")
        return
    with run.step():
        sync.sync_policies(run, spec, brokers)
    if users:
        with run.step():
            sync.sync_users(run, spec, brokers, users.passwords, prune=users.prune)
    if api := brokers.answering():
        run.status["brokerVersion"] = api.version_text()


OPERATOR = Operator(
    kind=Kind("rabbitmq.improvado.io/v1", "Rabbitmq"),
    module="rabbitmq",
    reconcile=reconcile,
    examine=lambda resource: specs.parse(resource).unknown,
    event_source="rabbitmq-controller",
    predecessors=("rabbitmq-operator",),
    finalizers=names.FINALIZERS,
    finalize=deletion.finalize,
    conclude=lambda run, verdict: status.set_success(run.conditions, verdict),
    settings=(workload.INIT_IMAGE,),
    triggers=triggers.TRIGGERS,
    gauges=gauges.GAUGES,
)
