"""What the install must know of the cluster: the reads to make, and their results."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kube import kinds, objects
from ...module_utils._kube.errors import BadInput
from ...module_utils._kube.kinds import Kind
from ...module_utils._kube.objects import Json
from . import rendering
from .settings import Settings
from .sources import PART_OF, RIGHTS_LABEL, Sources

_CLUSTER_ROLE_BINDING = Kind(kinds.ROLE_BINDING.api_version, "ClusterRoleBinding", namespaced=False)


def reads(sources: Sources, settings: Settings) -> list[Json]:
    """Arguments for `k8s_info`. Each costs the start of a Python, so they are lists and few."""
    found = [_read(kinds.CRD.api_version, kinds.CRD.name)]
    if settings.crds_only:
        served = [] if settings.present else rendering.served_kinds(sources, settings)
        chosen = [sources.kinds[name] for name in served]
        return found + [_read(kind.api_version, kind.crd["spec"]["names"]["kind"]) for kind in chosen]
    ours = objects.selector_text({**PART_OF, RIGHTS_LABEL: "operator"})
    found += [_read(kind.api_version, kind.name, ours) for kind in (_CLUSTER_ROLE_BINDING, kinds.ROLE_BINDING)]
    labels = objects.selector_text(objects.labels_of(rendering.deployments_of(sources.operator)[0]))
    found.append(
        {**_read(kinds.DEPLOYMENT.api_version, kinds.DEPLOYMENT.name, labels), "namespace": settings.namespace}
    )
    return [*found, _read("v1", kinds.NAMESPACE.name)] if settings.present else found


def _read(api_version: str, kind: str, *selectors: str) -> Json:
    return {"api_version": api_version, "kind": kind, "label_selectors": list(selectors)}


class Survey:
    def __init__(self, results: Sequence[Json]) -> None:
        """Takes what a loop of `k8s_info` over `reads` has registered."""
        self._results = {result["item"]["kind"]: result for result in results}
        self.crds = {objects.name(crd): crd for crd in self.all_of(kinds.CRD.name)}

    def all_of(self, kind: str) -> list[Json]:
        result = self._results[kind]
        # k8s_info reports some failures as an empty list with a message.
        if result.get("msg"):
            raise BadInput(f"Cannot list {kind} objects: {result['msg']}")
        return list(result["resources"])

    @property
    def namespaces(self) -> set[str]:
        return {objects.name(obj) for obj in self.all_of(kinds.NAMESPACE.name)}

    @property
    def deployments(self) -> list[Json]:
        """Those of this install: one, or one for each shard."""
        return self.all_of(kinds.DEPLOYMENT.name)

    @property
    def bindings(self) -> list[Json]:
        """Those that give any install of the operator the rights for a kind."""
        return self.all_of(_CLUSTER_ROLE_BINDING.name) + self.all_of(kinds.ROLE_BINDING.name)

    def serves(self, obj: Json) -> bool:
        kind = Kind.of(obj)
        return not kind.group or kind.qualified in self.crds
