"""The notebook's runs, for `%acc compare` and `%acc cure`."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from acc_kernel.options import OptionError
from acc_kernel.report.model import Report

_MOST_RUNS = 100


class Run(NamedTuple):
    number: int
    report: Report
    header: str  # the cell's `%%acc` line, and what is above it


class History:
    def __init__(self) -> None:
        self.runs: deque[Run] = deque()
        self._numbers = itertools.count(1)

    def add(self, report: Report, header: str) -> Run:
        """The run that is forgotten first is the oldest of those that no label names."""
        self.runs.append(Run(next(self._numbers), report, header))
        if len(self.runs) > _MOST_RUNS:
            named = {run.report.label: run for run in self.runs if run.report.label}
            older = list(self.runs)[:-1]
            spare = (n for n, run in enumerate(older) if named.get(run.report.label) is not run)
            del self.runs[next(spare, 0)]
        return self.runs[-1]

    def select(self, names: Sequence[str]) -> list[Report]:
        """By label or number; with no names, all that ran. A label means its latest run."""
        ran = {
            run.report.label or f"run {run.number}": run.report
            for run in self.runs
            if run.report.exit_code is not None
        }
        if not ran:
            raise OptionError("There is nothing to compare: run some `%%acc` cells first.")
        labels = [f"run {name}" if name not in ran and name.isdecimal() else name for name in names]
        for label in labels:
            if label not in ran:
                known = ", ".join(f"`{each}`" for each in ran)
                raise OptionError(f"No run is called `{label}`. There are {known}.")
        return [replace(ran[label], label=label) for label in labels or ran]
