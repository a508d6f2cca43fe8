"""Makes one run with the stock ansible-runner. Called with the plan's path, and then: run FOLDER OPTIONS."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys

from .. import processes
from . import inputs, output
from . import plan as plans
from .limits import Interrupted, Limits


def main(arguments: list[str]) -> int:
    plan_file, _command, shared, *options = arguments
    plan = plans.read(plan_file)
    ident = inputs.option(options, "-i")
    private = os.path.join(plan["runs"], ident)
    limits = Limits(plan["seconds"])
    processes.adopt_orphans()
    try:
        limits.lock([shared])
        inputs.move(shared, private, plans.kind_of(plan, shared))
        limits.lock(plan["stock_slots"])
        code = limits.wait(_start_stock_runner(plan, private, options))
        cause = f"signal {-code} killed it" if code < 0 else ""
    except Interrupted as reason:
        code, cause = 1, str(reason)
    except OSError as error:
        code, cause = 1, f"it could not start: {error}"
    finally:
        processes.kill_descendants()
        target = output.path(shared, ident)
        with open(target, "wb"), contextlib.suppress(OSError):
            shutil.copyfile(f"{private}/artifacts/{ident}/stdout", target)
        shutil.rmtree(private, ignore_errors=True)
    return output.report_break(shared, ident, cause) if cause else code


def _start_stock_runner(plan: plans.Plan, folder: str, options: list[str]) -> int:
    command = [plan["stock_runner"], "run", folder, *inputs.options(options, plan["verbosity"])]
    return os.posix_spawn(command[0], command, inputs.environment(os.environ, folder), setsigdef=[signal.SIGPIPE])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
