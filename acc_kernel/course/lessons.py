"""The tutorials that come with the package, and a learner's copies of them."""

from __future__ import annotations

import itertools
import os
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..flags import OptionError
from . import ORIGINALS, progress

LANGUAGES = {"c": "C", "fortran": "Fortran"}
CHECK = re.compile(r"""(?m)^[^#\n]*?\bcheck\(\s*["']([^"'\n]+)["']""")  # a call, and its label


def paths() -> list[Path]:
    """Each lesson in each language, as in `c/01-pi.ipynb`."""
    found = (path for name in LANGUAGES for path in sorted(ORIGINALS.glob(f"{name}/*.ipynb")))
    return [path.relative_to(ORIGINALS) for path in found]


def _named(name: str) -> list[Path]:
    """Those of `3`, `races`, `03-races`, `c/3` or `acc-tutorials/c/03-races.ipynb`."""
    given = Path(name.lower())

    def fits(path: Path) -> bool:
        number, _, word = path.stem.partition("-")
        names = (path.stem, word, number, number.lstrip("0"))
        return given.stem in names and given.parent.name in ("", path.parent.name)

    return list(filter(fits, paths()))


def read(path: Path) -> NotebookNode:
    """Raises OSError or ValueError."""
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        cells = notebook.cells
        if not all(c.cell_type and isinstance(c.source, str) and "metadata" in c for c in cells):
            raise ValueError("It is not a notebook.")
    except (nbformat.ValidationError, AttributeError, KeyError, TypeError) as error:
        raise ValueError("It is not a notebook.") from error
    return notebook


def title(notebook: NotebookNode) -> str:
    """Its first heading."""
    headings = (c.source for c in notebook.cells if c.cell_type == "markdown")
    return next((h.partition("\n")[0].strip("# ") for h in headings if h.startswith("#")), "")


def checks(notebook: NotebookNode) -> dict[str, str]:
    """The text of the cell that checks each label."""
    cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    python = (text for text in cells if not text.lstrip().startswith("%%"))
    return {label: text for text in python for label in CHECK.findall(text)}


def _unrun(lesson: Path) -> str:
    """The saved outputs would give away every prediction, and many a solution."""
    notebook = read(ORIGINALS / lesson)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return str(nbformat.writes(notebook)) + "\n"


def copy_missing(folder: Path) -> None:
    """A notebook that is there may hold a learner's work, and stays."""
    for lesson in paths():
        if not os.path.lexists(copy := folder / lesson):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(_unrun(lesson), encoding="utf-8")


def reset(folder: Path, name: str) -> str:
    """Makes fresh copies of the lesson with this name, and says where the old ones are."""
    if not (chosen := _named(name)):
        known = ", ".join(dict.fromkeys(lesson.stem for lesson in paths()))
        raise OptionError(f"No lesson is called `{name}`. There are {known}.")
    if not folder.is_dir():
        raise OptionError(f"There is no `{folder}` here. Name the folder that has your lessons.")
    lines = []
    for lesson in chosen:
        kept = _renew(folder, lesson)
        progress.forget(folder / lesson.parent, checks(read(ORIGINALS / lesson)))
        lines.append(f"{lesson} is fresh." + (f" Your old copy is {kept.name}." if kept else ""))
    return "\n".join(lines)


def _renew(folder: Path, lesson: Path) -> Path | None:
    """Gives where the old one now is, unless that was fresh too."""
    copy, fresh, kept = folder / lesson, _unrun(lesson).encode(), None
    if copy.is_file() and copy.read_bytes() == fresh:
        return None
    if os.path.lexists(copy):
        names = (copy.with_stem(f"{copy.stem}-old{n}") for n in itertools.count(1))
        kept = copy.rename(next(name for name in names if not os.path.lexists(name)))
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(fresh)
    return kept
