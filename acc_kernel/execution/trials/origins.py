"""How each report that is still alive came about, so that its program can be run again later."""

from __future__ import annotations

import weakref
from typing import NamedTuple

from ...options import Options
from ...report.model import Report
from .runs import Subject


class Origin(NamedTuple):
    options: Options
    subject: Subject | None  # None with shared variables, whose arrays it would keep alive


_origins: dict[int, Origin] = {}  # by the report's `id`, since a Report is not hashable


def remember(report: Report, subject: Subject) -> None:
    _origins[id(report)] = Origin(subject.options, None if subject.options.share else subject)
    weakref.finalize(report, _origins.pop, id(report), None)


def of(report: Report) -> Origin | None:
    return _origins.get(id(report))
