"""Files that have both OpenACC and OpenMP for the device.

Portable codes put a directive of each model above each loop. OpenACC's is then obeyed.
"""

from __future__ import annotations

import re
from itertools import groupby

from ...diagnostics import Diagnostic
from .reader import Statement

_ACC_COMPUTE = re.compile(r"parallel|kernels|serial", re.I)
_OMP_COMPUTE = re.compile(r"target(?!\s*(data|enter|exit|update))", re.I)
_FOR_DEVICE = re.compile(r"(end\s*)?(declare\s*)?(target|teams|distribute|loop)", re.I)


def without_redundant_openmp(
    statements: list[Statement], notes: list[Diagnostic]
) -> list[Statement]:
    """A file whose two models govern different loops keeps both."""
    runs = [list(run) for _, run in groupby(statements, lambda s: bool(s.chunk.sentinel))]
    is_openmp = _find(statements, "omp", _OMP_COMPUTE) is not None
    ours, theirs = (_ACC_COMPUTE, _OMP_COMPUTE) if is_openmp else (re.compile(""), _FOR_DEVICE)
    doubled = (_find(run, "omp", theirs) for run in runs if _find(run, "acc", ours))
    if (first := next(filter(None, doubled), None)) is None:
        return statements
    message = "This file has OpenACC for the same work, so its OpenMP for the device is ignored."
    notes.append(Diagnostic("ignored-directive", "advice", first.pos, message))
    return [s for s in statements if not _find([s], "omp", _FOR_DEVICE)]


def _find(statements: list[Statement], sentinel: str, start: re.Pattern[str]) -> Statement | None:
    found = (s for s in statements if s.chunk.sentinel == sentinel and start.match(s.text))
    return next(found, None)
