"""Keeps the objects of Data Index and Job Service. What holds up one service does not hold up the other."""

from __future__ import annotations

from .._core import deployments, ownership, wording
from .._core import names as core_names
from .._core.context import Pass
from .._kube import kinds
from .._kube.objects import Json
from . import binding, configmap, deployment, masking, names, podtemplate, triggers
from .names import Instance
from .settings import Config
from .spec import Service, Spec

# The companion brings the news of a pod that gets ready sooner than this.
_PODS_SECONDS = 60


def keep(run: Pass, spec: Spec, config: Config) -> list[Json]:
    """Notes its stops in `run`. Returns the Deployments that are in step."""
    kept: list[Json] = []
    for component in names.COMPONENTS:
        with run.step():
            if service := spec.services.get(component):
                _keep(run, spec, service, config, kept)
            else:
                _remove(run, Instance(component, run.name, str(run.namespace)))
    return kept


def await_pods(run: Pass, kept: list[Json]) -> None:
    for each in kept:
        if waiting := deployments.awaited(run, each, "PodsNotReady", _PODS_SECONDS):
            run.note(waiting)


def _keep(run: Pass, spec: Spec, service: Service, config: Config, kept: list[Json]) -> None:
    instance = service.instance
    live_map = run.child(kinds.CONFIG_MAP, instance.config_map, instance.has_made)
    live = run.child(kinds.DEPLOYMENT, instance.name, instance.has_made)
    # A variable that has left the spec is still on the other side of the diff.
    masking.hide_variables(run.redactor, live)
    live_service = run.child(kinds.SERVICE, instance.name, instance.has_made)
    bound = binding.read(run, instance) if service.sink else None
    if not service.sink:
        binding.remove(run, instance, live)
    with run.step():
        properties = configmap.plan(spec, service, live_map)
        image = config.images[service.component, bool(service.postgres)]
        has_sink = not service.sink or binding.is_provided(bound)
        wanted = deployment.plan(run, service, image, properties, live, has_sink=has_sink)
        run.apply(properties.manifest, live_map)
        kept.append(deployment.write(run, wanted, live))
        _tell_of_properties(run, instance, properties, restarted=wanted.decision.rendered)
    if live_map:
        # Also while it cannot be parsed, so that its correction starts a pass.
        run.children[kinds.CONFIG_MAP] = instance.config_map
    with run.step():
        run.apply(_service(instance), live_service)
    with run.step():
        triggers.keep(run, service)
    if service.sink:
        binding.keep(run, instance, service.sink, bound)


def _remove(run: Pass, instance: Instance) -> None:
    live = run.get(kinds.DEPLOYMENT, instance.name)
    masking.hide_variables(run.redactor, live)
    binding.remove(run, instance, live)
    triggers.remove(run, instance)
    for each in (run.get(kinds.SERVICE, instance.name), live, run.get(kinds.CONFIG_MAP, instance.config_map)):
        if each and ownership.is_owned(each, run.resource):
            run.delete(each)


def _service(instance: Instance) -> Json:
    port = {"name": "h2c", "protocol": "TCP", "port": 80, "targetPort": podtemplate.PORT}
    spec = {"type": "ClusterIP", "selector": instance.selector, "ports": [port]}
    return kinds.SERVICE.manifest(instance.namespace, instance.name, {"labels": instance.labels}, spec=spec)


def _tell_of_properties(run: Pass, instance: Instance, properties: configmap.Plan, *, restarted: bool) -> None:
    if properties.overruled:
        run.warn(
            "PropertyOverruled",
            f"An edit of ConfigMap {instance.config_map} overrules the platform in "
            f"{wording.some(properties.overruled)}. Remove that line to follow the platform again.",
        )
    if properties.changed_at_takeover and not restarted:
        run.announce(
            "RestartAdvised",
            f"ConfigMap {instance.config_map} has a new {wording.some(properties.changed_at_takeover)}, which pods "
            f"take up at their next restart. For one now, set the annotation {core_names.RESTART} to any new value.",
            warning=True,
        )
