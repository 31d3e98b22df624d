"""What a GPU did with the lessons' cells, for learners who have none.

Each cell has one file of reports, named by a digest of its text. So a cell that has been edited
has no recording, and never one of another program.
"""

from __future__ import annotations

import gzip
import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..report import storage
from ..report.model import Event, Report
from . import ORIGINALS

FOLDER = ORIGINALS / "recorded"
_DECIMALS = 7  # of a second. Finer times would double the files, and no timeline shows them.


def path_of(cell: str) -> Path:
    digest = hashlib.sha256(cell.strip().encode(errors="replace")).hexdigest()
    return FOLDER / f"{digest[:16]}.gz"


def load(cell: str) -> list[Report]:
    """The runs of the cell with this text: several for a sweep, and none if it is no lesson's."""
    if not (path := path_of(cell)).is_file():
        return []
    return [storage.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def save(cell: str, reports: Sequence[Report]) -> None:
    """As JSON, one report to a line."""
    slim = (replace(r, ptx="", ranks=[], events=list(map(_rounded, r.events))) for r in reports)
    text = "\n".join(json.dumps(storage.plain(report)) for report in slim)
    FOLDER.mkdir(exist_ok=True)
    path_of(cell).write_bytes(gzip.compress(text.encode(), mtime=0))


def _rounded(event: Event) -> Event:
    start, end = round(event.start, _DECIMALS), round(event.end, _DECIMALS)
    return replace(event, start=start, end=end, busy=event.busy and round(event.busy, _DECIMALS))
