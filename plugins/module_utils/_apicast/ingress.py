"""The Ingress. Its rules are the user's for as long as one of them has the host."""

from __future__ import annotations

from .._core import ownership
from .._core.context import Pass
from .._kube import kinds, objects
from .._kube.objects import Json
from . import names
from .observed import has_our_name
from .spec import Spec


def keep(run: Pass, spec: Spec) -> None:
    name, exposure = names.workload(spec.name), spec.exposure
    if exposure is None:
        if (live := run.get(kinds.INGRESS, name)) and ownership.is_owned(live, run.resource):
            run.delete(live)
        return
    live = run.child(kinds.INGRESS, name, has_our_name)
    rules = [_rule(exposure.host, name)]
    if live and exposure.host not in [rule.get("host", "") for rule in live["spec"].get("rules", [])]:
        live = run.patch(live, {"spec": {"rules": rules}})
    # A class that the cluster filled in was never ours, so leaving it out keeps it.
    body = objects.given(ingressClassName=exposure.ingress_class, tls=exposure.tls, rules=rules)
    manifest = names.manifest(kinds.INGRESS, spec.namespace, name, spec=body)
    run.apply(manifest, live, whole=[("spec", "tls")], as_found=[("spec", "rules")])


def _rule(host: str, service: str) -> Json:
    path = {"pathType": "ImplementationSpecific", "backend": {"service": {"name": service, "port": {"name": "proxy"}}}}
    return objects.given(host=host, http={"paths": [path]})
