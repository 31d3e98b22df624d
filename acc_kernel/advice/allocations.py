"""`repeated-allocation`: memory that every round allocates and frees, where that costs time."""

from __future__ import annotations

from collections.abc import Iterator

from ..diagnostics import Cure, Diagnostic, Pos
from ..report.model import Allocation
from ..report.units import counted, duration, size
from .run import Run

_LEAST_ROUNDS = 4
_SLOWEST_FAULTS = 1e-9  # seconds for each byte: 4 µs for a page


def repeated_allocations(run: Run) -> Iterator[Diagnostic]:
    for repeated in run.report.allocations:
        if repeated.count < _LEAST_ROUNDS or not repeated.line or not repeated.bytes:
            continue
        if repeated.memory == "device":
            saves = repeated.seconds * (1 - 1 / repeated.count)
            message = (
                f"This gets new memory from the device {counted(repeated.count, 'time')}, which "
                f"takes {duration(repeated.seconds)}."
            )
            cure = Cure("Allocate it once, before the loop, at its largest size")
        else:
            saves = _page_faults(run, repeated)
            message = (
                f"This allocates {size(repeated.bytes / repeated.count)} again after freeing it, "
                f"{counted(repeated.count, 'time')}. Each time, the first use of every page is a "
                "page fault."
            )
            cure = Cure("Allocate it once, before the loop, and free it afterwards")
        if run.is_worthwhile(saves):
            pos = Pos(repeated.file, repeated.line)
            yield Diagnostic(
                "repeated-allocation", "advice", pos, message, cures=(cure,), saves=saves
            )


def _page_faults(run: Run, repeated: Allocation) -> float:
    """Its part of their time, which also has those of memory that is allocated only once."""
    report = run.report
    seconds = sum(row.seconds for row in report.host if row.activity == "page-faults")
    share = repeated.bytes / sum(each.bytes for each in report.allocations if each.memory == "host")
    return min(seconds * share, repeated.bytes * _SLOWEST_FAULTS)
