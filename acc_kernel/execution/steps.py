"""The steps that the timed run and a trial share: setting up a runner, running, and advising."""

from __future__ import annotations

import contextlib
import math
import os

from ..options import Options
from ..recursion import deep_recursion
from ..report.model import Report
from ..toolchain import libraries, native
from ..toolchain.build import Program, settings_of
from ..toolchain.cache import Cache
from . import outcome
from .devices import Choice
from .limits import Limits
from .listener import Listener
from .prompts import Prompter
from .runner import Runner, Setup
from .watch import Bounds, Watch, request


def environment_for(options: Options, limits: Limits) -> dict[str, str]:
    environment = {"GFORTRAN_UNBUFFERED_PRECONNECTED": "y", **os.environ}
    if limits.device_memory < math.inf:
        environment["ACC_KERNEL_MEMORY_LIMIT"] = str(int(limits.device_memory))
    if options.mpi:
        environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return environment


def setup_for(
    options: Options, choice: Choice, limits: Limits, cache: Cache, inherit_input: bool = False
) -> Setup:
    """What the process that runs the program is started with."""
    environment = environment_for(options, limits)
    if not options.mpi and choice.number is not None:
        environment["ACC_DEVICE_NUM"] = str(choice.number)
    return Setup(
        executable=native.runtime(cache) / "runner",
        device=choice.kind,
        environment=tuple(sorted(environment.items())),
        inherit_input=inherit_input,
        mpirun=libraries.mpirun() if options.mpi else None,
        ranks=options.mpi or 1,
        gpu=choice.number,
        exclusive=choice.exclusive,
    )


def execute(
    report: Report,
    program: Program,
    runner: Runner,
    options: Options,
    bounds: Bounds,
    listener: Listener,
    folder: str,
    renewable: bool = False,
) -> Watch:
    """Runs the program in `folder`, and adds what it did to the report.

    The runner of a `renewable` one stays, if it exits with status 0.
    """
    assert program.library
    name = os.path.splitext(next(iter(report.sources), "program"))[0]
    prompter = Prompter(listener) if listener.prompts and not options.stdin else None
    inputs = [prompter.path if prompter else options.stdin or "", *[""] * (len(runner.ranks) - 1)]
    watch = Watch(runner, listener, bounds, prompter)
    with contextlib.closing(prompter) if prompter else contextlib.nullcontext():
        command = [name, *options.arguments]
        watch.run([request(program.library, folder, i, command, renewable) for i in inputs])
    has_input = bool(options.stdin) or runner.setup.inherit_input or watch.was_typed_to
    outcome.add_run(report, program, runner, watch, bounds, has_input)
    if prompter:
        prompter.cut_pauses(report)
    return watch


@deep_recursion()
def advise(report: Report, program: Program, options: Options) -> None:
    """Adds the advice, and the cures of what the runtime found."""
    from .. import advice
    from ..diagnose.after_run.findings import completed

    settings = settings_of(options)
    for each in (report, *report.ranks):
        found = advice.advise(each, program.units, settings)
        each.diagnostics = completed(found, program.units, settings, report.sources)
