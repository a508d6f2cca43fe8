"""The steps of a pass that keep the Secrets."""

from __future__ import annotations

import dataclasses

from .._core import secrets
from .._core.context import Pass
from .._core.stops import from_error
from .._kube import errors
from . import login, sync
from .login import Login
from .observed import Observed
from .spec import Spec


def choose_login(run: Pass, spec: Spec, seen: Observed) -> Login:
    copy = login.pods_copy(seen.config_map, seen.boot_secret)
    return login.resolve(run, spec, seen.login_secret, copy, pods_run=bool(seen.running))


def keep_login(run: Pass, spec: Spec, seen: Observed, account: Login) -> None:
    login.ensure_secret(run, spec, seen.install, spec.login_secret, seen.login_secret, dataclasses.asdict(account))
    if not seen.install.is_adopted:
        run.apply(login.boot_secret(spec, seen.install, account), seen.boot_secret)


def read_passwords(run: Pass, spec: Spec, seen: Observed) -> dict[str, bytes] | None:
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
