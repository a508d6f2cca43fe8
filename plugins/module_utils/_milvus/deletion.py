"""What must happen before a Milvus goes. Its pods end first, since they write to the dependencies until they do."""

from __future__ import annotations

from .._core import finalizers, ownership, wording
from .._core.context import Pass
from .._core.stops import AT_ONCE, Waiting
from .._kube import objects
from . import conversion, defaults, owning, secrecy, status, workloads
from . import spec as specs
from .dependencies import steps as dependencies
from .fleet import Fleet, selector_of
from .spec import Spec


def finalize(run: Pass) -> None:
    """Needs no valid spec, and no defaults in the resource."""
    spec = specs.read(defaults.filled(run.resource))
    fleet = Fleet(run, spec)
    secrecy.hide_variables(run.redactor, [found["spec"] for found in (*fleet.deployments, *fleet.pods)])
    # The garbage collector may have done an orphaning delete's work already.
    is_orphaning = "orphan" in finalizers.of(run.resource) or not all(map(ownership.owners, fleet.deployments))
    if is_orphaning:
        return
    run.status["status"] = status.DELETING
    run.save_status()
    _end_pods(run, spec, fleet)
    if not fleet.strangers:
        dependencies.finalize(run, spec)
    else:
        users = wording.some(map(objects.describe, fleet.strangers))
        message = f"Its dependencies and claims are all kept, since others with its labels may use them: {users}."
        run.announce("DependenciesKept", message, warning=True)


def _end_pods(run: Pass, spec: Spec, fleet: Fleet) -> None:
    ours = [
        found for found in fleet.deployments if ownership.is_owned(found, run.resource) or owning.is_parents(run, found)
    ]
    for found in ours:
        run.delete(found, propagation="Foreground")
    converting = list(filter(fleet.is_converting, spec.components))
    for component in converting:
        conversion.abandon(run, fleet, component)
    for pod in fleet.pods:
        run.hasten(pod, workloads.SHORT_GRACE_SECONDS)
    left = [
        pod
        for pod in fleet.pods
        if objects.is_deleting(pod)
        or any(component.holds(pod) for component in converting)
        or any(objects.has_labels(objects.labels_of(pod), selector_of(found)) for found in ours)
    ]
    if run.client.planning or not (ours or left):
        return
    is_slow = any(objects.is_deleting(pod) and pod["spec"].get("nodeName") for pod in left)
    awaited = wording.some(map(objects.describe, left or ours))
    raise Waiting(
        "WaitingForDeletion", f"These must end before the dependencies do: {awaited}.", 5 if is_slow else AT_ONCE
    )
