"""The status fields and conditions that upstream defines."""

from __future__ import annotations

from .._core import deployments, ownership
from .._core.context import Pass
from .._core.stops import Waiting
from .._kube import kinds, objects
from .._kube.objects import Json
from . import names, podtemplate
from .observed import has_our_name

#: Upstream's spelling.
ERROR_REASON = "ReconcilliationError"


def set_image(run: Pass, live: Json | None) -> None:
    if live and ownership.is_ours(live, run.resource, has_our_name):
        run.status["image"] = podtemplate.gateway(live["spec"]["template"], names.workload(run.name))["image"]
    else:
        run.status.pop("image", None)


def set_autoscaling(run: Pass) -> None:
    if objects.dig(run.resource, "spec", "hpa") is True:
        run.conditions.set("Warning", True, "HPA", "Autoscaling is on, and overrides the number of replicas.")
    else:
        run.conditions.remove("Warning")


def judge(run: Pass, live: Json) -> None:
    """A gateway that serves is ready even in mid-rollout, so a rollout that is stuck is only a warning."""
    is_available = deployments.is_available(live)
    if is_available and deployments.is_rolled_out(live):
        return
    members = [pod for pod in run.find(kinds.POD, names.selector(run.name)) if not objects.is_deleting(pod)]
    cause = deployments.trouble(live, members)
    if not is_available:
        said = deployments.condition(live, "Available").get("message")
        message = f"{objects.describe(live)} is not available" + (f": {said.rstrip('.')}." if said else " yet.")
        run.note(Waiting("DeploymentNotReady", " ".join(filter(None, (message, cause))), 30 if cause else 10))
    elif cause:
        run.warn("RolloutStuck", f"{objects.describe(live)} serves, but not with all the pods that it should. {cause}")
