"""The page that `acc lab` opens: what this is, the device, the lessons, and the progress so far.

It is a notebook, so that the learner can bring it up to date by running its one cell.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

import nbformat
from IPython.display import Markdown, display
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from ..diagnostics import BuildError
from ..execution import devices
from ..toolchain.cache import Cache
from . import ORIGINALS, WELCOME, lessons, progress

KERNEL = {"name": "acc", "display_name": "OpenACC", "language": "python"}
_OPENING = """\
# Welcome to OpenACC

OpenACC moves a C or Fortran program to a GPU: you put a line above a loop, and a compiler does \
the rest. In these lessons you run such programs, see where their time went, and are told when \
one is wrong. You need to know C or Fortran, and nothing about GPUs.

Click lesson 1 in your language. Shift-Enter runs a cell and goes to the next."""
_CELL = """\
# To bring this up to date, run this cell.
%acc lessons"""
_CLOSING = """\
**To start a lesson afresh**, close its tab, and run `%acc lessons --reset 3` in a cell here, with \
the lesson's number. In a terminal, that is `acc lab --reset 3`. Your old copy is kept.

**For a program of your own**, make a notebook with the OpenACC kernel, and start a cell with \
`%%acc`. `%acc help` lists the options, and `%acc doctor` checks this machine."""


def write(folder: Path) -> None:
    """Makes the page, or renews its table. Whatever the learner has added to it stays."""
    path = folder / WELCOME
    if os.path.lexists(path):
        try:
            page = lessons.read(path)
        except ValueError:
            return
    else:
        cells = [new_markdown_cell(_OPENING), new_code_cell(_CELL), new_markdown_cell(_CLOSING)]
        page = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    for cell in page.cells:
        if cell.cell_type == "code" and cell.source == _CELL:
            cell.outputs = [new_output("display_data", {"text/markdown": overview(folder)})]
    draft = path.with_name(f".{WELCOME}.new")  # a full disk must not leave half a page
    nbformat.write(page, draft)
    draft.replace(path)


def folder_around(place: Path) -> Path | None:
    """The learner's folder, if `place` is that or a language's folder in it."""
    return next((each for each in (place, place.parent) if (each / WELCOME).is_file()), None)


def show(place: Path, reset: str | None = None) -> None:
    """For a notebook in the folder `place`. First makes a fresh copy of the lesson to `reset`."""
    folder = folder_around(place) or place
    if reset is not None:
        print(lessons.reset(folder, reset))
    display(Markdown(overview(folder, "" if folder == place else "../")))


def overview(folder: Path, link_prefix: str = "") -> str:
    rows: dict[str, list[str]] = {}
    for lesson in lessons.paths():
        original = lessons.read(ORIGINALS / lesson)
        link = f"[{lessons.LANGUAGES[lesson.parent.name]}]({link_prefix}{lesson})"
        solved = _solved(folder / lesson, lessons.checks(original))
        rows.setdefault(lessons.title(original), []).extend([link, solved])
    table = [
        "| Lesson |" + " Open | Exercises |" * len(lessons.LANGUAGES),
        "|:--|" + ":--|:--|" * len(lessons.LANGUAGES),
        *(f"| {' | '.join([title, *cells])} |" for title, cells in rows.items()),
    ]
    return "\n".join([_device(), "", *table])


def _solved(copy: Path, labels: Collection[str]) -> str:
    if not copy.exists():
        return "no copy here"
    solved = progress.count(copy.parent, labels)
    return f"{'✓ ' if solved == len(labels) else ''}{solved} of {len(labels)} solved"


def _device() -> str:
    try:
        return f"**Your device is a GPU:** {devices.choose('gpu', Cache()).name}."
    except BuildError as error:
        return (
            f"**Your device is the CPU.** {error.diagnostics[0].message} Every exercise works all "
            "the same, and under a lesson's parallel programs you also see a recording from a GPU."
        )
