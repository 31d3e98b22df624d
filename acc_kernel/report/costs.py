"""All that took time in a run, as rows with the costliest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diagnostics import Pos
from . import profile, roofline
from .model import Report
from .units import counted, rate, size

_ALWAYS_SHOWN = 12  # rows: all of a small program's, and half a screen
_COSTLY = 0.02  # the share of the run from which a further row is shown too


class Cost(NamedTuple):
    pos: Pos
    part: str  # one of `profile.PARTS`
    what: str
    count: str
    seconds: float
    detail: str = ""
    limit: str = ""  # the roofline's sentence, for a kernel that matters


def ranked(report: Report) -> list[Cost]:
    return sorted(_costs(report), key=lambda cost: (-cost.seconds, cost.pos))


def folded(costs: Sequence[Cost], seconds: float) -> tuple[Sequence[Cost], Sequence[Cost]]:
    """Ranked rows as those to show, and those to fold away."""
    shown = max(_ALWAYS_SHOWN, sum(cost.seconds >= _COSTLY * seconds > 0 for cost in costs))
    shown += len(costs) == shown + 1  # one row is no longer than the line that would stand for it
    return costs[:shown], costs[shown:]


def _costs(report: Report) -> Iterator[Cost]:
    for kernel in (kernel for kernel in report.kernels if kernel.launches):
        launches = counted(kernel.launches, "launch", "launches")
        is_notable = kernel.seconds > profile.NOTABLE * report.seconds
        limit = roofline.point(report, kernel).sentence if is_notable else ""
        pos = Pos(kernel.file, kernel.line)
        yield Cost(pos, "kernel", "kernel", launches, kernel.seconds, kernel.schedule, limit)
    for t in report.transfers:
        what = f"{t.variable} {profile.PARTS[t.direction]}"
        copies = counted(t.count, "copy", "copies")
        amount = f"{size(t.bytes)}  {rate(t.bytes, t.seconds)}"
        yield Cost(Pos(t.file, t.line), t.direction, what, copies, t.seconds, amount)
