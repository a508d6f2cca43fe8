"""One pass over an APIcast, step by step."""

from __future__ import annotations

import dataclasses
import json

from .._core.context import Pass
from .._core.operators import Operator, Reference, Triggers
from .._core.reader import Findings
from .._core.stops import Refused
from .._kube import kinds, objects
from . import (
    autoscaler,
    budget,
    deployment,
    ingress,
    masking,
    names,
    observed,
    references,
    secrets,
    selector_migration,
    service,
    shared_digests,
    status,
    upgrade,
)
from . import spec as specs
from .secrets import Secrets
from .spec import Spec

# Only the companion hears of a new Secret.
_SECRET_RETRY_SECONDS = 30


def reconcile(run: Pass) -> None:
    live = run.get(kinds.DEPLOYMENT, names.workload(run.name))
    masking.of_deployment(run.redactor, live)
    run.details[:] = [json.dumps(objects.without_server_fields(run.resource), indent=2)]
    status.set_image(run, live)
    copies = selector_migration.find_copies(run)
    for item in copies:
        masking.of_deployment(run.redactor, item)
    upgrade.pass_gate(run, live, is_migrating=bool(copies) or selector_migration.is_due(live))
    spec, found = _validate(run)
    secrets.label_resource(run, found)
    seen = observed.read(run, live)
    seen = dataclasses.replace(seen, deployment=selector_migration.advance(run, spec, found, live, copies))
    live = deployment.write(run, deployment.plan(run, spec, found, seen), seen)
    status.set_image(run, live)
    with run.step():
        budget.keep(run, spec)
    with run.step():
        shared_digests.keep(run, found, seen.shared_digests)
    with run.step():
        service.keep(run, spec)
    with run.step():
        ingress.keep(run, spec)
    with run.step():
        autoscaler.keep(run, spec, seen.autoscaler)
    selector_migration.finish(run, live, copies)
    upgrade.record_version(run)
    status.judge(run, live)


def _validate(run: Pass) -> tuple[Spec, Secrets]:
    """Reports the problems of the resource and of its Secrets together."""
    findings = Findings()
    spec = specs.parse(run.resource, findings)
    run.report_unknown(findings)
    found, problems = secrets.read(run, spec.references)
    if findings.problems:
        findings.problems += problems
        findings.refuse_if_any()
    if problems:
        message = "Nothing was changed. Create or correct these Secrets: " + "; ".join(problems) + "."
        raise Refused("InvalidSecret", message, _SECRET_RETRY_SECONDS)
    for reason, message in spec.warnings:
        run.warn(reason, message)
    for name in (name for name, secret in found.items() if secret.is_owned):
        run.warn("SecretOwned", f"Secret {name} will be deleted with this resource, unless its owner is removed.")
    return spec, found


OPERATOR = Operator(
    kind=names.KIND,
    module="apicast",
    reconcile=reconcile,
    examine=specs.examine,
    event_source="apicast-controller",
    predecessors=("manager", "apicast-operator"),
    conclude=lambda run, verdict: status.set_autoscaling(run),
    as_stored=upgrade.as_stored,
    mask=masking.of_resource,
    blocks_deletion=False,
    error_reason=status.ERROR_REASON,
    settings=(deployment.IMAGE, upgrade.OPERATOR_VERSION, upgrade.THREESCALE_VERSION),
    triggers=Triggers(
        inputs=(kinds.SECRET,),
        workloads=(kinds.DEPLOYMENT,),
        references=lambda resource: [Reference(kinds.SECRET, item.secret) for item in references.of(resource)],
    ),
)
