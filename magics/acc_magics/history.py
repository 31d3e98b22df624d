"""The notebook's runs, for `%acc compare` and `%acc cure`."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from acc_kernel.options import OptionError
from acc_kernel.report.model import Report

_MOST_RUNS = 100


class Run(NamedTuple):
    report: Report
    header: str  # the cell's `%%acc` line, and what is above it


class History:
    def __init__(self) -> None:
        self.runs: deque[Run] = deque()
        self._numbers = itertools.count(1)

    def add(self, report: Report, header: str) -> None:
        """The run that is forgotten first is the oldest of those that no label names."""
        report.number = next(self._numbers)
        self.runs.append(Run(report, header))
        if len(self.runs) > _MOST_RUNS:
            named = {run.report.label: run for run in self.runs if run.report.label}
            older = list(self.runs)[:-1]
            spare = (n for n, run in enumerate(older) if named.get(run.report.label) is not run)
            del self.runs[next(spare, 0)]

    def select(self, names: Sequence[str]) -> list[Report]:
        """By label or number. A label means its latest run, even if that failed to build.

        With no names, it is every label's, and every other that ran.
        """
        reports = [run.report for run in self.runs]
        latest = {
            report.label or f"run {report.number}": report
            for report in reports
            if report.exit_code is not None or report.label
        }
        if not latest:
            raise OptionError("There is nothing to compare: run some `%%acc` cells first.")
        numbered = {f"{word}{r.number}": r for r in reports for word in ("", "run ")}
        known = numbered | latest
        for name in names:
            if name not in known:
                listed = ", ".join(f"`{each}`" for each in latest)
                raise OptionError(
                    f"No run is called `{name}`. There are {listed}; "
                    f"the numbers go up to {reports[-1].number}."
                )
        return [known[name] for name in names or latest]
