"""Which exercises a learner has solved: an empty file for each label, beside their lessons.

A notebook's outputs cannot tell. They are saved late, and a check that is run after a restart
replaces its "Solved." with a request to run the cell.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path

from . import WELCOME

_MARKS = ".solved"


def note(place: Path, label: str) -> None:
    """For a check that has passed in the folder `place`. Only a folder of lessons is written to."""
    if label.isidentifier() and (place.parent / WELCOME).is_file():
        with contextlib.suppress(OSError):  # the verdict matters more than its record
            (place / _MARKS).mkdir(exist_ok=True)
            (place / _MARKS / label).touch()


def count(place: Path, labels: Iterable[str]) -> int:
    return sum((place / _MARKS / label).exists() for label in labels)


def forget(place: Path, labels: Iterable[str]) -> None:
    for label in labels:
        (place / _MARKS / label).unlink(missing_ok=True)
