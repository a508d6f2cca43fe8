"""Called with the path of the plan, and then as the runtime calls ansible-runner: run FOLDER OPTIONS."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import sys
import time

from .. import processes
from . import EVENTS_SOCKET, inputs
from .limits import Interrupted, Limits
from .plan import Plan

# An event that the runtime is still handling when we exit would crash it.
_LAST_EVENT_SECONDS = 0.5


def main(arguments: list[str]) -> int:
    plan_file, _command, shared, *options = arguments
    with open(plan_file, encoding="utf-8") as file:
        plan: Plan = json.load(file)
    ident = options[options.index("-i") + 1]
    private = os.path.join(plan["runs"], ident)
    limits = Limits(plan["seconds"])
    processes.adopt_orphans()
    note = ""
    try:
        limits.lock(shared)
        inputs.move(shared, private, next(kind for kind in plan["kinds"] if shared.startswith(kind["folder"])))
        code = limits.wait(_start_stock_runner(plan, private, options))
    except Interrupted as reason:
        code, note = 1, f"The run was ended because {reason}.\n"
    except OSError as error:
        code, note = 1, f"The run could not start: {error}.\n"
    finally:
        processes.kill_descendants()
        _leave_output(shared, private, ident, note)
        shutil.rmtree(private, ignore_errors=True)
    if limits.runtime_is_gone:
        with contextlib.suppress(OSError):
            os.unlink(EVENTS_SOCKET.format(ident))
    elif note or code < 0:
        time.sleep(_LAST_EVENT_SECONDS)
    return 1 if code < 0 else code


def _start_stock_runner(plan: Plan, folder: str, options: list[str]) -> int:
    command = [plan["stock_runner"], "run", folder, *inputs.options(options, plan["verbosity"])]
    return os.posix_spawn(command[0], command, inputs.environment(folder), setsigdef=[signal.SIGPIPE])


def _leave_output(shared: str, private: str, ident: str, note: str) -> None:
    """The runtime logs this file after a run that broke off, and without it writes a condition of its own."""
    artifacts = f"{shared}/artifacts"
    with contextlib.suppress(OSError):
        for earlier in set(os.listdir(artifacts)) - {"latest"}:
            shutil.rmtree(f"{artifacts}/{earlier}", ignore_errors=True)
    os.makedirs(f"{artifacts}/{ident}", exist_ok=True)
    with open(f"{artifacts}/{ident}/stdout", "wb") as output:
        with contextlib.suppress(OSError), open(f"{private}/artifacts/{ident}/stdout", "rb") as printed:
            shutil.copyfileobj(printed, output)
        output.write(note.encode())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
