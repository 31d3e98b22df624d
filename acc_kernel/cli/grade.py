"""`acc grade`: a folder of learners' notebooks, run against their checks, as one table."""

from __future__ import annotations

import argparse
import csv
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nbformat import NotebookNode

from ..course import ORIGINALS, WELCOME, grading, lessons
from ..course.grading import Grade
from ..flags import OptionError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would evaluate such a cell


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "acc grade",
        description="Runs every notebook under a folder against its checks, and writes one table.",
        epilog="The notebooks run as you, so use an account that has nothing to lose.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("folder", type=Path)
    add("-o", "--output", type=Path, default=Path("grades.csv"), help="by default grades.csv")
    add("--checks", type=Path, metavar="PATH", help="your own notebook, or a folder of them")
    add("--timeout", type=_positive, default=120, metavar="SECONDS", help="for each cell (120)")
    add("--jobs", type=_positive, default=1, metavar="N", help="how many to run at once (1)")
    given = parser.parse_args(words)
    if given.output.suffix.lower() != ".csv" or not given.output.parent.is_dir():
        raise OptionError(f"`{given.output}` must be a `.csv` file in a folder that exists.")
    paths, originals = _notebooks(given.folder), _originals(given.checks)
    only = originals[given.checks] if given.checks in originals else None

    def graded(path: Path) -> Grade:
        try:
            notebook = lessons.read(path)
            original = only or grading.original_of(path, notebook, originals)
            if not (checks := lessons.checks(original or notebook)):
                return Grade(remark="It has no checks.")
            result = grading.grade(path, notebook, checks, given.timeout)
        except (OSError, ValueError) as error:
            return Grade(remark=f"It cannot be read: {error}")
        if original is None:
            result.remark += " No original fits it, so it was judged by its own checks."
        return result

    grades = {}
    with ThreadPoolExecutor(given.jobs) as pool:
        for path, result in zip(paths, pool.map(graded, paths), strict=True):
            name = str(path.relative_to(given.folder)) if path != given.folder else path.name
            grades[name] = result
            print(f"{name}: {_solved(result)} of {len(result.exercises)} {result.remark}".strip())
            sys.stdout.flush()
    try:
        _write(grades, given.output)
    except OSError as error:
        print(f"acc grade: The table cannot be written: {error}", file=sys.stderr)
        return 1
    print(f"The table is in {given.output}")
    return 0


def _positive(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError("it must be a whole number above 0")
    return int(word)


def _notebooks(place: Path) -> list[Path]:
    """Hidden folders are left out: Jupyter keeps checkpoints in one."""
    if place.is_file():
        return [place]
    found = [
        path
        for path in sorted(place.rglob("*.ipynb"))
        if not any(part.startswith(".") for part in path.relative_to(place).parts)
        if path.name != WELCOME
    ]
    if not found:
        raise OptionError(f"There is no notebook in `{place}`.")
    return found


def _originals(place: Path | None) -> dict[Path, NotebookNode]:
    originals = {}
    for path in _notebooks(place) if place else [ORIGINALS / each for each in lessons.paths()]:
        try:
            originals[path] = lessons.read(path)
        except (OSError, ValueError) as error:
            raise OptionError(f"`{path}` cannot be read: {error}") from None
    return originals


def _solved(result: Grade) -> int:
    return sum(not missed for missed in result.exercises.values())


def _write(grades: Mapping[str, Grade], path: Path) -> None:
    """A row for each notebook, and a column for each exercise."""
    labels = list({label: None for result in grades.values() for label in result.exercises})
    rows = [["notebook", "solved", "exercises", *labels, "remarks"]]
    for name, result in grades.items():
        marks = {label: "0" if missed else "1" for label, missed in result.exercises.items()}
        reasons = [f"{label}: {missed}" for label, missed in result.exercises.items() if missed]
        remarks = " ".join([result.remark, *reasons]).strip()
        totals = [str(_solved(result)), str(len(marks))]
        rows.append([name, *totals, *(marks.get(label, "") for label in labels), remarks])
    # The byte-order mark tells Excel that this is UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        csv.writer(file).writerows(
            [f"'{text}" if text.startswith(_FORMULA_STARTS) else text for text in row]
            for row in rows
        )
