"""All that took time in a run, as rows with the costliest first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diagnostics import Pos
from . import profile, roofline
from .model import Report
from .units import counted, duration, rate, size

_ALWAYS_SHOWN = 12  # rows: all of a small program's, and half a screen
_COSTLY = 0.02  # the share of the run from which a further row is shown too
_MINOR = 0.01  # under this share, a row of the host's is chance or noise
_TRIFLE = 1e-3  # and so it is under this many seconds, which any program takes to start
_LARGE = 0.1  # the share of the run that earns a place in the headline
_LONGEST_NAME = 80  # of a procedure: C++'s have their types, and can fill a screen
_NOTICED = 0.1  # seconds: a shorter wait goes unnoticed
_AT_ONCE = 0.02  # rows that exceed the run by this share are not just rounded

# For each activity of the host, its name and what it is.
ACTIVITIES = {
    "code": ("host code", ""),
    "page-faults": ("page faults", "the first use of new memory"),
    "waiting": ("host waiting", "asleep, or for input, a disk or other threads"),
    "busy-machine": ("busy machine", "waiting for a free processor (estimated)"),
    "directives": ("directives", "starting the device's work, and waiting for it"),
    "shared-gpu": ("shared GPU", "waiting for another process's turn (estimated)"),
    "start-up": ("start-up", "loading the program and starting the device"),
    "allocation": ("allocation", "getting and releasing the device's memory"),
    "pinning": ("pinning", "locking host memory, for faster copies"),
    "checks": ("checks", "their work on the host"),
}


class Cost(NamedTuple):
    pos: Pos
    part: str  # one of `profile.PARTS`
    what: str
    times: str  # how many launches, copies or samples
    seconds: float
    detail: str = ""
    limit: str = ""  # the roofline's sentence, for a kernel that matters


def has_costs(report: Report) -> bool:
    """A program that has only said hello needs no profile."""
    is_long = any(row.line or row.seconds >= _NOTICED for row in report.host)
    return is_long or bool(report.transfers) or any(kernel.launches for kernel in report.kernels)


def ranked(report: Report) -> list[Cost]:
    return sorted(_costs(report), key=lambda cost: (-cost.seconds, cost.pos))


def folded(costs: Sequence[Cost], seconds: float) -> tuple[list[Cost], list[Cost]]:
    """Ranked rows as those to show, and those to fold away."""
    shown: list[Cost] = []
    rest: list[Cost] = []
    for cost in costs:
        is_minor = cost.part == "host" and cost.seconds < max(_MINOR * seconds, _TRIFLE)
        has_place = len(shown) < _ALWAYS_SHOWN or cost.seconds >= _COSTLY * seconds > 0
        (shown if has_place and not is_minor else rest).append(cost)
    return shown, rest


def procedures(report: Report) -> list[tuple[str, float]]:
    """The host's procedures by the time in their own lines, if there are several to tell apart."""
    seconds: dict[str, float] = defaultdict(float)
    for row in (row for row in report.host if row.procedure):
        seconds[_shortened(row.procedure)] += row.seconds
    notable = [pair for pair in seconds.items() if pair[1] >= _MINOR * report.seconds]
    return sorted(notable, key=lambda pair: -pair[1])[:_ALWAYS_SHOWN] if len(seconds) > 1 else []


def host_summary(report: Report) -> str:
    """What most of the host's time was, where that is much of the run and not just its own code."""
    seconds: dict[str, float] = defaultdict(float)
    for row in report.host:
        seconds[row.activity] += row.seconds
    least = max(_LARGE * report.seconds, _NOTICED / 10)
    large = sorted((name for name in seconds if seconds[name] >= least), key=seconds.__getitem__)
    if set(large) <= {"code"}:
        return ""
    parts = (f"{ACTIVITIES.get(name, [name])[0]} {duration(seconds[name])}" for name in large[::-1])
    return f"Of the host's time: {', '.join(parts)}."


def overlap(report: Report, costs: Sequence[Cost]) -> str:
    """A sentence, if the rows add up to more than the run. One that was stopped has no true end."""
    extra = sum(cost.seconds for cost in costs) - report.seconds
    if extra <= _AT_ONCE * report.seconds or report.errors:
        return ""
    return f"Some of these ran at the same time, so they add up to {duration(extra)} more."


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "\N{HORIZONTAL ELLIPSIS}"


def _costs(report: Report) -> Iterator[Cost]:
    limits = roofline.notable(report)
    for kernel in (kernel for kernel in report.kernels if kernel.launches):
        launches = counted(kernel.launches, "launch", "launches")
        limit = limits.get(kernel, "")
        pos = Pos(kernel.file, kernel.line)
        yield Cost(pos, "kernel", "kernel", launches, kernel.seconds, kernel.schedule, limit)
    for t in report.transfers:
        what = f"{t.variable} {profile.PARTS[t.direction]}"
        copies = counted(t.count, "copy", "copies")
        amount = f"{size(t.bytes)}  {rate(t.bytes, t.seconds)}"
        yield Cost(Pos(t.file, t.line), t.direction, what, copies, t.seconds, amount)
    for row in report.host if has_costs(report) else ():
        what, detail = ACTIVITIES.get(row.activity, (row.activity, ""))
        if row.procedure:
            detail = f"{detail}, in {_shortened(row.procedure)}".removeprefix(", ")
        samples = counted(row.samples, "sample") if row.samples else ""
        yield Cost(Pos(row.file, row.line), "host", what, samples, row.seconds, detail)
