"""The cells that were executed, so that a check never takes an older run for the latest.

A cell can be executed again and leave no run under its label: the label was deleted or mistyped,
an option was wrong, or the `%%acc` line itself was lost.
"""

from __future__ import annotations

import difflib
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from IPython.core.interactiveshell import ExecutionResult

from acc_kernel.report.model import Report

from .history import History

_MOST_ATTEMPTS = 1000  # Python's cells count too, so this is well above the runs that are kept
_ALIKE = 0.6  # the share of lines that an edited cell keeps; difflib's own mark of a close match


class _Attempt(NamedTuple):
    cell_id: str | None  # only some front ends tell it
    text: str
    runs: range  # the numbers of those that it made


class Attempts:
    def __init__(self, history: History) -> None:
        self._history = history
        self._made: deque[_Attempt] = deque(maxlen=_MOST_ATTEMPTS)
        self._next_run = 1

    def note(self, result: ExecutionResult | None) -> None:
        """For IPython's `post_run_cell`."""
        first, runs = self._next_run, self._history.runs
        self._next_run = runs[-1].report.number + 1 if runs else 1
        if info := result and result.info:
            cell_id = getattr(info, "cell_id", None)
            self._made.append(_Attempt(cell_id, info.raw_cell or "", range(first, self._next_run)))

    def runs_by_cell(self) -> Iterator[tuple[str, list[Report]]]:
        """The text of each cell that made runs, and those."""
        for attempt in self._made:
            if runs := [r.report for r in self._history.runs if r.report.number in attempt.runs]:
                yield attempt.text, runs

    def is_outdated(self, report: Report) -> bool:
        """Whether the cell of this run, the latest with its label, has been executed since."""
        made = list(self._made)
        at = next((at for at, each in enumerate(made) if report.number in each.runs), None)
        return at is not None and any(
            _repeats(later, made[at], report.label) for later in made[at + 1 :]
        )


def _repeats(later: _Attempt, earlier: _Attempt, label: str) -> bool:
    header = later.text.strip().partition("\n")[0]
    named = re.search(r"""--label[ =]+["']?([^\s"']+)""", header) if "%acc" in header else None
    if named and named[1] == label:
        return True
    if later.cell_id and earlier.cell_id:
        return later.cell_id == earlier.cell_id
    # With no ids, a cell that has run under another label is taken for another version.
    if named and later.runs:
        return False
    old, new = (each.text.strip().splitlines()[1:] for each in (earlier, later))
    return bool(old) and difflib.SequenceMatcher(None, old, new).ratio() >= _ALIKE
