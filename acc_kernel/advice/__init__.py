"""Advice from the measured run, each piece with the time that it would save.

In come the report of a run, and the units of the program that ran. Out go the report's diagnostics,
with advice added. `repeated`, `copies` and `planes` look at transfers; `kernels`, `launches` and
`atomics` at kernels; and `allocations` at memory.
What they know of the host's code comes from its outlines (`ir/host.py`), through `run` and
`host_use`. A cure that these do not prove has a condition, and so waits for a trial.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..diagnostics import Diagnostic
from ..report.model import Report
from ..settings import Settings

if TYPE_CHECKING:
    from ..ir.program import Unit


def advise(report: Report, units: Sequence[Unit], settings: Settings) -> list[Diagnostic]:
    """All the report's diagnostics: those it has, priced where the run allows, and the new ones."""
    if report.errors or not any(kernel.launches for kernel in report.kernels):
        return report.diagnostics
    from . import allocations, atomics, copies, kernels, launches, planes
    from .repeated import repeated_transfers
    from .run import Run

    run = Run(report, units)
    repeated = list(repeated_transfers(run))
    explained = {transfer for _, transfers in repeated for transfer in transfers}
    partial = list(planes.whole_updates(run))
    # Once an array's `update`s are cured, its other copies may be needed again.
    explained |= {t for t in report.transfers if any(t.variable == d.variable for d in partial)}
    return [
        *(kernels.priced(found, report) for found in report.diagnostics),
        *(advice for advice, _ in repeated),
        *copies.unused_transfers(run, (t for t in report.transfers if t not in explained)),
        *partial,
        *kernels.low_parallelism(run, settings),
        *atomics.contended_atomics(run),
        *allocations.repeated_allocations(run),
        *(() if repeated else (*launches.tiny_launches(run), *copies.missed_overlap(run))),
    ]
