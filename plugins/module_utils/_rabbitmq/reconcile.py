"""One pass over a Rabbitmq, step by step."""

from __future__ import annotations

import dataclasses

from .._core import secrets
from .._core.context import Pass
from .._core.operators import Operator
from .._core.stops import from_error
from .._kube import errors, kinds
from .._kube.kinds import Kind
from .._kube.objects import Json
from . import advice, children, configmap, deletion, login, names, observed, status, sync, versions, volumes, workload
from . import spec as specs
from .brokers import Brokers
from .login import Login
from .observed import Observed
from .spec import Spec
from .workload import Workload


def reconcile(run: Pass) -> None:
    spec = specs.parse(run.resource)
    seen = observed.read(run, spec)
    copy = login.pods_copy(seen.config_map, seen.boot_secret)
    account = login.resolve(run, spec, seen.login_secret, copy, pods_run=bool(seen.running))
    with Brokers(run, spec, account, seen.members) as brokers:
        wanted = workload.plan(run, spec, seen, account, brokers)
        _keep_login(run, spec, seen, account)
        passwords = _read_passwords(run, spec, seen)
        with run.step():
            children.keep_discovery_rights(run, spec, seen.install)
        live = workload.write(run, spec, seen, wanted)
        for keep in (children.keep_services, children.keep_monitor, children.keep_budget):
            with run.step():
                keep(run, spec, seen.install)
        _report_on_pods(run, spec, seen, wanted, live)
        _sync_broker(run, spec, brokers, passwords)
        _advise(run, spec, wanted)
        with run.step():
            volumes.reconcile(run, spec, seen.install, live, may_recreate=wanted.step.is_idle)


def _keep_login(run: Pass, spec: Spec, seen: Observed, account: Login) -> None:
    login.ensure_secret(run, spec, seen.install, spec.login_secret, seen.login_secret, dataclasses.asdict(account))
    if not seen.install.is_adopted:
        run.apply(login.boot_secret(spec, seen.install, account), seen.boot_secret)


def _read_passwords(run: Pass, spec: Spec, seen: Observed) -> dict[str, bytes] | None:
    """None if the Secret cannot be had, which must never be taken for "no users"."""
    with run.step():
        try:
            live = login.read_secret(run, spec.credentials_secret)
            if live is None:
                sync.forget_users(run)
            return secrets.decoded(login.ensure_secret(run, spec, seen.install, spec.credentials_secret, live, {}))
        except errors.StewardError as error:
            sync.mark_unsynced(run, from_error(error).reason, str(error), only_users=True)
            raise
    return None


def _report_on_pods(run: Pass, spec: Spec, seen: Observed, wanted: Workload, live: Json) -> None:
    run.status.update(replicas=live["spec"]["replicas"], readyReplicas=status.ready_count(live))
    status.set_availability(run.conditions, live)
    lacks = status.of_pods(live, seen.members, _missing_account(run, spec, seen))
    rolling = wanted.step.stop
    for stop in (rolling, None if rolling and lacks and lacks.reason == rolling.reason else lacks):
        if stop:
            run.note(stop)


def _missing_account(run: Pass, spec: Spec, seen: Observed) -> str | None:
    """The usual cause of pods that never appear, which otherwise shows only in the StatefulSet's events."""
    if not spec.service_account or len(seen.members) >= spec.replicas:
        return None
    try:
        return None if run.get(kinds.SERVICE_ACCOUNT, spec.service_account) else spec.service_account
    except errors.Forbidden:
        return None


def _sync_broker(run: Pass, spec: Spec, brokers: Brokers, passwords: dict[str, bytes] | None) -> None:
    if not spec.replicas:
        sync.mark_unsynced(run, "Stopped", "No broker runs.")
        return
    with run.step():
        sync.sync_policies(run, spec, brokers)
    if passwords is not None:
        with run.step():
            sync.sync_users(run, spec, brokers, passwords)
    if api := brokers.answering():
        run.status["brokerVersion"] = api.version_text()


def _advise(run: Pass, spec: Spec, wanted: Workload) -> None:
    version = versions.parse(run.status.get("brokerVersion")) or versions.of_image(wanted.install.image)
    for reason, message in advice.for_spec(spec, version, has_watermark=configmap.WATERMARK in wanted.config.settings):
        run.warn(reason, message)


OPERATOR = Operator(
    kind=Kind("rabbitmq.improvado.io/v1", "Rabbitmq"),
    module="rabbitmq",
    reconcile=reconcile,
    event_source="rabbitmq-controller",
    predecessors=("rabbitmq-operator",),
    finalizers=names.FINALIZERS,
    finalize=deletion.finalize,
    conclude=lambda run, verdict: status.set_success(run.conditions, verdict),
    settings=(workload.INIT_IMAGE,),
)
