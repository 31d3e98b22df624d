"""Cures for cells: for `%acc cure`, and for a button whose cell was edited after it ran."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Mapping, Sequence

from IPython.display import JSON

from acc_kernel.diagnostics import Cure, Edit
from acc_kernel.options import OptionError
from acc_kernel.report import edits, profile
from acc_kernel.report.model import Report


def chosen(report: Report, headers: Mapping[str, str], words: Sequence[str]) -> tuple[Cure, str]:
    """The cure that the words after `%acc cure` name, and its cell with the cure applied."""
    cures = profile.cures(report, headers)
    if not cures:
        raise OptionError("The report of the last `%%acc` cell has no cure to apply.")
    choices = {str(number): cure for number, cure in enumerate(cures, 1)}
    if (cure := choices.get(" ".join(words) or "1")) is None:
        raise OptionError(f"`%acc cure` takes a number from 1 to {len(cures)}.")
    file = cure.edits[0].file
    return cure, edits.cured_cell(cure, {file: report.sources[file]}, headers[file])


def answer(request: str) -> JSON:
    """For our JupyterLab extension: the text `now`, with the `edits` that were made for `ran`.

    The text is None if the edits no longer fit.
    """
    given = json.loads(request)
    cure = Cure("", tuple(Edit("", at, gone, tuple(lines)) for at, gone, lines in given["edits"]))
    # IPython dedents a cell before it runs it, which also empties the lines of only spaces.
    ran, now = (textwrap.dedent(given[name]) for name in ("ran", "now"))
    moved = edits.rebased(cure, ran, now)
    return JSON({"text": moved and edits.apply(moved, given["now"])})
