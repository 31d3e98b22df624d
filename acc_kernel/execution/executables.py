"""The report of a program that `acc cc` has built, however it is started.

The command is run as given: it may be the program, a script or `mpirun`. Each process that has our
runtime leaves a trace in one folder. The trace names the process's executable and libraries, and
those say what they were built from (`toolchain/built.py`).
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from ..device_program import DeviceProgram
from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..options import Options
from ..report import files
from ..report.model import DeviceInfo, Look, Report
from ..source.sources import language_of_name
from ..toolchain import built, libraries
from ..toolchain.build import Program
from ..toolchain.built import Built
from ..toolchain.cache import Cache
from . import faults, limits, outcome, steps
from .command import Command
from .listener import Listener
from .session import reporting
from .trace import progress, read_trace
from .watch import Bounds

# As runtime/src/core/trace.cpp names it: the rank or -1, when it began, and the process's number.
_TRACE_NAME = re.compile(r"(-?\d+)_(\d+)_\d+")
_QUICK_CHECKS = "Only the quick checks were made. `acc cc --check` builds with every check on."


class _Process(NamedTuple):
    rank: int
    began: float  # on its machine's monotonic clock
    trace: Path


def profile(words: Sequence[str], options: Options, listener: Listener, terminal: bool) -> Report:
    """Whatever goes wrong is in the report. In a `terminal`, the command has our standard input."""
    report = Report(DeviceInfo("serial", ""), label=options.label)
    with reporting(report):
        given = limits.current()
        seconds = min(options.timeout or math.inf, given.run_seconds)
        bounds = Bounds(seconds, math.inf if terminal else given.output)
        with Cache(int(given.cache_size)).scratch() as folder, _input(options, terminal) as stdin:
            environment = steps.environment_for(options, given) | {"ACC_KERNEL_TRACES": str(folder)}
            command = Command(_launched(words, options), environment, stdin)
            status, ending = command.follow(listener, bounds), command.ending
            report.stdout, report.stderr = ending.text("stdout"), ending.text("stderr")
            _add_processes(report, sorted(_processes(folder)), command.seconds, words[0])
        _add_ending(report, command, status, bounds)
    with reporting(report):
        files.write(report, json=options.json, html=options.html, trace=options.trace)
    return report


def _input(
    options: Options, terminal: bool
) -> contextlib.AbstractContextManager[IO[bytes] | int | None]:
    if options.stdin:
        if not os.access(options.stdin, os.R_OK):
            raise refuse(NOWHERE, f"`{options.stdin}` cannot be read.", code="file")
        return open(options.stdin, "rb")
    return contextlib.nullcontext(None if terminal else subprocess.DEVNULL)


def _launched(words: Sequence[str], options: Options) -> list[str]:
    name = words[0]
    if not shutil.which(name):
        message = f"There is no program `{name}`."
        if language_of_name(name):
            message = f"`{name}` is a source file. `acc run {name}` builds it and reports on it."
        elif os.path.exists(name):
            is_executable = os.path.isfile(name) and os.access(name, os.X_OK)
            message = f"Write `./{name}`." if is_executable else f"`{name}` is not an executable."
        raise refuse(NOWHERE, message, code="file")
    if not options.mpi:
        return list(words)
    ranks = ("--oversubscribe", "--bind-to", "none", "-n", str(options.mpi))
    return [libraries.mpirun(), *ranks, *words]


def _processes(folder: Path) -> Iterator[_Process]:
    """Another version's trace cannot be read, and has no progress."""
    for path in folder.iterdir():
        if (name := _TRACE_NAME.fullmatch(path.name)) and progress(path):
            yield _Process(int(name[1]), int(name[2]) / 1e9, path)


def _add_processes(report: Report, processes: list[_Process], seconds: float, name: str) -> None:
    """Of several, each has a report of its own, as the ranks of `acc run --mpi` do."""
    ended, describe = time.monotonic(), functools.cache(built.read)
    runs: list[Report] = []
    for process in processes:
        label = f"rank {process.rank}" if process.rank >= 0 else f"process {len(runs) + 1}"
        run = Report(report.device, 0, label=label)
        run.seconds = min(max(ended - process.began, 0.0), seconds)  # unless its trace tells
        _add_process(run, process.trace, describe)
        runs.append(run)
    if not runs:
        message = (
            f"`{name}` started no program that this version of `acc cc` has linked, so there is "
            'nothing to report. Build it again, as in: make CC="acc cc" FC="acc cc"'
        )
        raise refuse(NOWHERE, message, code="file")
    printed = report.stdout, report.stderr
    outcome.gather(report, runs)
    report.stdout, report.stderr = printed
    report.ranks = runs if len(runs) > 1 else []
    for run in runs:
        report.sources |= run.sources
    first = runs[0]
    others = (d for d in report.diagnostics if d.severity != "advice")
    report.diagnostics = [*others, *first.advice]  # each rank's would differ only in its figures
    report.language, report.managed, report.look = first.language, first.managed, first.look
    report.cuda, report.cuda_origins = first.cuda, first.cuda_origins


def _add_process(report: Report, path: Path, describe: Callable[[Path], Built | None]) -> None:
    trace = read_trace(path)
    paths = [Path(name) for name in (trace.sampled.objects if trace.sampled else ())]
    parts = [part for path in paths if path.is_file() and (part := describe(path))]
    is_described = bool(parts) and describe(paths[0]) is parts[0]
    program = replace(_joined([part.program for part in parts]), library=next(iter(paths), None))
    options = parts[0].options if parts else Options(device="cpu")
    missing = [name for part in parts for name in part.files if name not in program.sources]
    outcome.add_build(report, program)
    report.device = DeviceInfo(options.device if parts and options.device else "serial", "host")
    report.managed = options.managed
    report.language = language_of_name(next(iter(report.sources), "")) or report.language
    report.seconds = trace.seconds or report.seconds
    named = replace(program, sources=program.sources | dict.fromkeys(missing, ""))
    outcome.add_trace(report, named, str(path))
    if missing or not is_described:
        report.diagnostics.append(Diagnostic("limit", "note", NOWHERE, _what_is_lost(missing)))
        program = replace(program, units=[])
    steps.advise(report, program, options)
    if parts and options.check == "default" and report.kernels:
        report.look = Look("none", _QUICK_CHECKS)


def _joined(programs: Sequence[Program]) -> Program:
    """An executable and its libraries as one."""
    whole = Program(code := DeviceProgram(), [], [], {})
    for program in programs:
        whole.units += program.units
        whole.diagnostics += program.diagnostics
        whole.sources |= program.sources
        code.extend(program.device_code)
    return whole


def _what_is_lost(missing: Sequence[str]) -> str:
    if not missing:
        return (
            "The executable is stripped, or was not linked by `acc cc`, so the report lacks "
            "its sources, its host lines and most advice."
        )
    others = f" and {len(missing) - 1} more" if missing[1:] else ""
    return (
        f"Since the build, `{missing[0]}`{others} changed or went away. Build again for the "
        "source's lines and all the advice."
    )


def _add_ending(report: Report, command: Command, status: int, bounds: Bounds) -> None:
    nothing = _joined([])  # an executable does not say where it was
    report.exit_code = status if status >= 0 else 128 - status
    if command.stopped:
        report.exit_code = 128 + signal.SIGINT if command.stopped == "interrupt" else 1
        report.diagnostics.append(faults.stop(nothing, command.ending, command.stopped, bounds))
    elif status < 0 and not report.errors:
        report.diagnostics.append(faults.crash(nothing, command.ending, -status))
