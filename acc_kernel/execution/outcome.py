"""Filling a Report with what the build and the run gave."""

from __future__ import annotations

import dataclasses
import functools
import signal

from ..diagnostics import NOWHERE, Diagnostic, Pos
from ..report.model import Kernel, Report
from ..toolchain.build import Program
from . import faults
from .host_time import Resolve, host_times
from .runner import Runner
from .trace import read_trace
from .watch import Bounds, Ending, Watch


def exit_status(report: Report) -> int:
    """The program's own, 128 + N for signal N, or 1 if it was not built or was stopped."""
    return report.exit_code or int(any(d.severity == "error" for d in report.diagnostics))


def add_build(report: Report, program: Program) -> None:
    code = program.device_code
    report.sources |= {
        name: text for name, text in program.sources.items() if name not in report.sources
    }
    report.diagnostics += program.diagnostics
    report.cuda, report.cuda_origins, report.ptx = code.kernel_text, code.origins, program.ptx
    report.kernels = [
        Kernel(
            *(k.name, k.pos.file, k.pos.line, k.last_line, k.schedule, k.reductions, k.assurance),
            reads=k.reads,
            writes=k.writes,
        )
        for k in code.kernels
    ]


def add_run(
    report: Report, program: Program, runner: Runner, watch: Watch, bounds: Bounds, has_input: bool
) -> None:
    program = dataclasses.replace(program, sources=report.sources)
    ranks = [report]
    if runner.setup.mpirun:
        ranks = [
            dataclasses.replace(
                report, diagnostics=list(report.diagnostics), label=f"rank {number}"
            )
            for number in range(len(runner.ranks))
        ]
    for rank, channels, ending in zip(ranks, runner.ranks, watch.endings, strict=True):
        rank.stdout, rank.stderr = ending.text("stdout"), ending.text("stderr")
        rank.seconds = ending.seconds or watch.seconds
        running = add_trace(rank, program, channels.trace)
        fault: Diagnostic | None
        if watch.stopped:
            rank.exit_code = 128 + signal.SIGINT if watch.stopped == "interrupt" else 1
            fault = faults.stop(program, ending, watch.stopped, bounds)
        else:
            fault = _add_ending(rank, program, runner, ending, has_input)
        if fault and fault.pos == NOWHERE and fault.severity == "error" and running:
            fault = dataclasses.replace(fault, pos=running)
        rank.diagnostics += filter(None, [fault])
    if runner.setup.mpirun:
        gather(report, ranks)
        if not report.exit_code and runner.returncode:
            report.exit_code = abs(runner.returncode)
            report.diagnostics.append(faults.ended_by_mpi(runner.log, began=ranks[0].seconds > 0))


def add_trace(report: Report, program: Program, path: str) -> Pos | None:
    locate = functools.partial(faults.locate, program)
    trace = read_trace(path, program.device_code.kernels, locate, report.seconds)
    report.device = trace.device or report.device
    report.kernels, report.transfers = trace.kernels, trace.transfers
    report.events, report.memory = trace.events, trace.memory
    report.allocations = trace.allocations
    report.diagnostics += trace.diagnostics
    if trace.sampled:
        # A program that an error stopped has not timed itself, and we may have seen it start late.
        report.seconds = max(report.seconds, sum(trace.sampled.spent.values()))
        report.host = host_times(report, trace.sampled, resolver(program))
    return trace.running


def resolver(program: Program) -> Resolve:
    return lambda file, offsets: faults.frames_at(program, offsets, file)


def _add_ending(
    report: Report, program: Program, runner: Runner, ending: Ending, has_input: bool
) -> Diagnostic | None:
    code = ending.exit_code
    if ending.crash:
        code = -ending.crash.signal
    elif code is None and not runner.setup.mpirun:
        code = runner.returncode
    if ending.failure or (ending.pid is None and not runner.setup.mpirun):
        why = ending.failure or runner.log or f"the runner ended with status {code}"
        return Diagnostic("toolchain", "error", NOWHERE, f"The program could not start: {why}")
    explained = any(d.severity == "error" for d in report.diagnostics)
    if code is None or explained:
        report.exit_code = 1 if explained else None
        return None
    report.exit_code = code if code >= 0 else 128 - code
    if code < 0:
        return faults.crash(program, ending, -code)
    return faults.after_exit(program, ending, has_input)


def gather(report: Report, ranks: list[Report]) -> None:
    """The whole shows the first rank's profile, and every rank's output and findings."""
    first, built = ranks[0], set(report.diagnostics)
    report.ranks, report.device = ranks, first.device
    report.kernels, report.transfers = first.kernels, first.transfers
    report.events, report.memory, report.host = first.events, first.memory, first.host
    report.allocations = first.allocations
    report.seconds = max(rank.seconds for rank in ranks)
    report.stdout = "".join(rank.stdout for rank in ranks)
    report.stderr = "".join(rank.stderr for rank in ranks)
    found: dict[Diagnostic, list[str]] = {}
    for number, rank in enumerate(ranks):
        for diagnostic in rank.diagnostics:
            if diagnostic not in built:
                found.setdefault(diagnostic, []).append(str(number))
    for diagnostic, numbers in found.items():
        where = "" if len(numbers) == len(ranks) else f"On rank {', '.join(numbers)}: "
        report.diagnostics.append(
            dataclasses.replace(diagnostic, message=where + diagnostic.message)
        )
    report.exit_code = next((rank.exit_code for rank in ranks if rank.exit_code), 0)
