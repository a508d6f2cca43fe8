"""The steps of a pass that keep the children other than Deployments and settings."""

from __future__ import annotations

from .._core import wording
from .._core.context import Pass
from .._core.stops import Refused
from .._kube import errors, kinds, objects
from . import access, claim, names, owning
from .spec import Spec

_DEFAULT_INTERVAL = "30s"


def keep_claim(run: Pass, spec: Spec) -> None:
    claim.keep(run, spec)


def keep_access(run: Pass, spec: Spec) -> None:
    for step in (_keep_service, _keep_ingress, _keep_monitor):
        with run.step():
            step(run, spec)


def _keep_service(run: Pass, spec: Spec) -> None:
    manifest = access.service(spec, by_service_label=names.is_set(run.resource, names.SERVICE_LABEL_ADDED))
    live = owning.keep(run, manifest, run.get(kinds.SERVICE, objects.name(manifest)), whole=[("spec", "ports")])
    _set_status(run, "endpoint", access.endpoint(spec, live))


def _keep_ingress(run: Pass, spec: Spec) -> None:
    live = run.get(kinds.INGRESS, names.service(spec.name))
    if spec.entry.ingress is None:
        owning.remove(run, live)
        live = None
    elif not spec.entry.ingress.hosts:
        field = f"spec.components.{spec.entry.role}.ingress"
        raise Refused("IngressHasNoHost", f'{field}.hosts is empty. Name a host, or "" for all, or remove {field}.')
    else:
        manifest = access.ingress(spec, spec.entry.ingress)
        # Not the class, which the cluster fills in.
        whole = [("spec", "rules"), ("spec", "tls")]
        live = owning.keep(
            run, manifest, live, whole=whole, recognised=lambda obj: access.leads_to_service(obj, run.name)
        )
    _set_status(run, "ingress", objects.dig(live, "status"))


def _keep_monitor(run: Pass, spec: Spec) -> None:
    try:
        live = run.get(kinds.POD_MONITOR, spec.name)
    except (errors.NotServed, errors.Forbidden) as error:
        if fields := _monitor_fields(spec):
            run.warn("PodMonitorUnavailable", f"These have no effect yet: {fields}. {error}")
        return
    if not spec.disable_metric:
        owning.keep(run, access.monitor(spec), live, whole=[("spec", "podMetricsEndpoints")])
        return
    owning.remove(run, live)
    if fields := _monitor_fields(spec):
        run.warn("UnusedField", f"These have no effect beside disableMetric: {fields}.")


def _monitor_fields(spec: Spec) -> str:
    given = {"metricInterval": spec.metric_interval != _DEFAULT_INTERVAL, "metricLabels": spec.metric_labels}
    return wording.some(f"spec.components.{key}" for key, value in given.items() if value)


def _set_status(run: Pass, key: str, value: object) -> None:
    if value:
        run.status[key] = value
    else:
        run.status.pop(key, None)
