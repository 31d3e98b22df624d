"""Running a learner's notebook against the checks that its author wrote.

Nothing that the notebook has saved is believed: its cells are run again, and its own copies of the
checks, which the learner can edit, give way to the original's.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from . import lessons, running

_LABEL = re.compile(r"""\A\s*%%acc\b.*--label[ =]+["']?([^\s"']+)""")
# The learner may have a `check` of their own, and an earlier verdict must not stand for this one.
_BEFORE = "from acc_magics.exercises import check, verdicts; verdicts.clear()"
_AFTER = """\
import json; from acc_magics.exercises import verdicts
print(json.dumps({label: [g.text for g in v.goals if not g.met] for label, v in verdicts.items()}))
"""
_BROKEN_CHECK = "Its check could not run."


@dataclass
class Grade:
    # For each exercise, by its label, the first goal that was missed; or "" if it is solved.
    exercises: dict[str, str] = field(default_factory=dict)
    remark: str = ""


def original_of(
    path: Path, notebook: NotebookNode, originals: Mapping[Path, NotebookNode]
) -> NotebookNode | None:
    """One with its title or its file's name. Of two languages, that with more of the same lines."""
    title, lines = lessons.title(notebook), _lines(notebook)
    fitting = [
        original
        for place, original in originals.items()
        if place.stem in path.stem or (title and title == lessons.title(original))
    ]
    return max(fitting, key=lambda original: len(lines & _lines(original)), default=None)


def _lines(notebook: NotebookNode) -> set[str]:
    return {line.strip() for cell in notebook.cells for line in cell.source.splitlines()}


def grade(path: Path, notebook: NotebookNode, checks: Mapping[str, str], seconds: int) -> Grade:
    """Each cell may take `seconds`, in a scratch folder that has the files beside `path`."""
    result = Grade(dict.fromkeys(checks, "The notebook did not get this far."))
    cells = _with_checks([c.source for c in notebook.cells if c.cell_type == "code"], checks)
    plan = new_notebook(cells=cells)
    with tempfile.TemporaryDirectory() as scratch:
        for beside in path.parent.iterdir():
            if beside.is_file() and beside.suffix != ".ipynb":
                shutil.copy(beside, scratch)
        settings = {"timeout": seconds, "interrupt_on_timeout": True, "allow_errors": True}
        try:
            with running.started(plan, Path(scratch), {}, **settings) as client:
                for number, cell in enumerate(plan.cells):
                    client.execute_cell(cell, number)
                    if labels := cell.metadata.get("verdicts"):
                        result.exercises |= _verdicts(cell, labels)
        except (DeadKernelError, CellTimeoutError):
            result.remark = "The kernel died."
    return result


def _with_checks(texts: Sequence[str], checks: Mapping[str, str]) -> list[NotebookNode]:
    """Each check follows the last cell that has or checks one of its labels."""
    cells, places = [], dict.fromkeys(checks.values(), len(texts) - 1)
    for number, text in enumerate(texts):
        for label in _LABEL.findall(text) or lessons.CHECK.findall(text):
            if label in checks:
                places[checks[label]] = number
    for number, text in enumerate(texts):
        if text not in places:
            cells.append(new_code_cell(text))
        for check in (check for check, place in places.items() if place == number):
            labels = [label for label in checks if checks[label] == check]
            cells += [new_code_cell(_BEFORE), new_code_cell(check)]
            cells.append(new_code_cell(_AFTER, metadata={"verdicts": labels}))
    return cells


def _verdicts(cell: NotebookNode, labels: Sequence[str]) -> dict[str, str]:
    printed = "".join(out.text for out in cell.outputs if out.get("name") == "stdout")
    try:
        missed = json.loads(printed)
    except ValueError:
        missed = {}
    return {label: "".join(missed.get(label, [_BROKEN_CHECK])[:1]) for label in labels}
