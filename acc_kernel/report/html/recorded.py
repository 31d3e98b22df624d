"""A run that was recorded on a GPU, drawn so that nobody takes it for their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model import Report
from . import compare, timeline
from .headline import headline
from .markup import COLOURS, Content, tag
from .page import fragment


def title(reports: Sequence[Report]) -> str:
    """At least one of them ran on a GPU."""
    gpu = next(report.device.name for report in reports if report.device.kind == "gpu")
    return f"Recorded, not your run: this cell on a machine with a GPU ({gpu})"


def run(report: Report) -> str:
    """Its findings are only counted: their cures belong to the learner's own run."""
    output = tag("pre", report.stdout) if report.stdout else None
    picture = timeline.still(report) if report.events else None
    look = report.look and replace(report.look, account="")
    return _boxed([report], output, headline(replace(report, number=0, look=look)), picture)


def comparison(reports: Sequence[Report], sweep: bool) -> str:
    return _boxed(reports, compare.chart([replace(r, number=0) for r in reports], sweep))


def _boxed(reports: Sequence[Report], *contents: Content) -> str:
    style = f"border:2px dashed {COLOURS['host']};border-radius:6px;padding:6px 10px"
    heading = tag("summary", tag("b", title(reports)))
    return fragment(tag("details", heading, contents, open="", class_="acc-recorded", style=style))
