"""Writes the children, some of which an older upstream gave to a MilvusCluster."""

from __future__ import annotations

from collections.abc import Callable, Collection

from .._core import ownership
from .._core.context import Pass
from .._kube.objects import Json, Path
from . import names


def is_parents(run: Pass, obj: Json) -> bool:
    """A MilvusCluster owns the Milvus of its own name, and may still own what it made before there was one."""
    holder = ownership.controller(obj) or {}
    return (holder.get("kind"), holder.get("name")) == ("MilvusCluster", run.name)


def is_ours(run: Pass, obj: Json) -> bool:
    return is_parents(run, obj) or ownership.is_ours(obj, run.resource, lambda found: names.is_for(found, run.name))


def keep(
    run: Pass,
    manifest: Json,
    live: Json | None,
    *,
    whole: Collection[Path] = (),
    restarts: tuple[str, ...] = (),
    recognised: Callable[[Json], bool] = lambda obj: False,
) -> Json:
    """`recognised` knows an object with no owner by more than its labels."""
    is_tolerated = live is not None and is_parents(run, live)
    if live and not is_tolerated:
        ownership.require_ours(live, run.resource, lambda obj: names.is_for(obj, run.name) or recognised(obj))
    return run.apply(manifest, live, whole=whole, restarts=restarts, owned=not is_tolerated)


def remove(run: Pass, live: Json | None) -> None:
    """Only what has an owner: labels alone do not allow a deletion."""
    if live and (ownership.is_owned(live, run.resource) or is_parents(run, live)):
        run.delete(live)
