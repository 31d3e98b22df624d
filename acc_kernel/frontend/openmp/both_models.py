"""Files that have both OpenACC and OpenMP for the device.

Portable codes put a directive of each model above each loop. OpenACC's is then obeyed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import Diagnostic, Pos

_ACC_COMPUTE = re.compile(r"parallel|kernels|serial", re.I)
_OMP_COMPUTE = re.compile(r"target(?!\s*(data|enter|exit|update))", re.I)
_FOR_DEVICE = re.compile(r"(end\s*|begin\s*)?(declare\s*)?(target|teams|distribute|loop)", re.I)


class Written(NamedTuple):
    """A directive that has not been parsed."""

    sentinel: str  # "acc" or "omp"
    text: str
    pos: Pos
    place: int  # where its front end finds it again


def redundant_openmp(runs: Sequence[Sequence[Written]], notes: list[Diagnostic]) -> set[int]:
    """The places of the directives to ignore. No statement stands between those of one run.

    A file whose two models govern different loops keeps both.
    """
    every = [written for run in runs for written in run]
    is_openmp = bool(_matching(every, "omp", _OMP_COMPUTE))
    ours, theirs = (_ACC_COMPUTE, _OMP_COMPUTE) if is_openmp else (re.compile(""), _FOR_DEVICE)
    shared = (run for run in runs if _matching(run, "acc", ours))
    doubled = [written for run in shared for written in _matching(run, "omp", theirs)]
    if not doubled:
        return set()
    message = "This file has OpenACC for the same work, so its OpenMP for the device is ignored."
    notes.append(Diagnostic("ignored-directive", "advice", doubled[0].pos, message))
    return {written.place for written in _matching(every, "omp", _FOR_DEVICE)}


def _matching(run: Sequence[Written], sentinel: str, start: re.Pattern[str]) -> list[Written]:
    return [each for each in run if each.sentinel == sentinel and start.match(each.text)]
