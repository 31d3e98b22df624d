"""OpenACC programs in C, C++ and Fortran, built and run on a GPU or on the CPU."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .execution.session import Session
    from .report.model import Report

__version__ = "0.1.0"
__all__ = ["run", "sweep"]


def run(source_text: str, **options: Any) -> Report:
    """Builds and runs a program, and reports what it printed and what it did.

    Keywords are the options of `acc run`: `device="cpu"`, `check=True`, `timeout=5`, and also
    `flags="-DN=64"`, `sources=["solver.f90"]` and `args=[100]`. A wrong one raises ValueError;
    every other fault is a diagnostic in the report.
    """
    from .options import OptionError, from_keywords

    parsed = from_keywords(**options)
    if parsed.sweep:
        raise OptionError("A sweep gives several reports: call `acc_kernel.sweep`.")
    return _passing_on_interrupts([_session().run(source_text, parsed)])[0]


def sweep(source_text: str, **options: Any) -> list[Report]:
    """As `run`, once for each combination of macros: `sweep={"N": [64, 128]}`."""
    from .options import from_keywords

    return _passing_on_interrupts(_session().sweep(source_text, from_keywords(**options)))


def _passing_on_interrupts(reports: list[Report]) -> list[Report]:
    if any(diagnostic.code == "interrupted" for diagnostic in reports[-1].diagnostics):
        raise KeyboardInterrupt
    return reports


@functools.cache
def _session() -> Session:
    from .execution.session import Session

    return Session(spare=True)
