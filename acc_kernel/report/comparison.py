"""What may be claimed of runs side by side: which agree, their speed-ups, and which is best."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .agreement import Agreement, agreement
from .model import Report


class Row(NamedTuple):
    report: Report
    name: str
    failure: str  # empty if it ran to a good end
    agreed: Agreement | None  # None for the reference, and for a run that failed
    gain: float | None  # the speed-up over the reference


def rows(reports: Sequence[Report]) -> list[Row]:
    """The reference is the first run that did not fail."""
    reference = next((report for report in reports if not _failure(report)), None)
    made = []
    for place, report in enumerate(reports, 1):
        failure, agreed, gain = _failure(report), None, None
        if reference and not failure:
            agreed = None if report is reference else agreement(reference.stdout, report.stdout)
            gain = reference.seconds / report.seconds if report.seconds else None
        name = report.label or f"run {report.number or place}"
        made.append(Row(report, name, failure, agreed, gain))
    return made


def fastest(compared: Sequence[Row]) -> Report | None:
    """Of the runs that ended well, got no warning and agree, if there are at least two."""
    sound = [
        row.report
        for row in compared
        if not (row.failure or row.report.warnings)
        if row.agreed is None or row.agreed.verdict != "differs"
    ]
    return min(sound, key=lambda report: report.seconds) if len(sound) > 1 else None


def _failure(report: Report) -> str:
    if any(error.code == "interrupted" for error in report.errors):
        return "interrupted"
    if report.exit_code is None:
        return "not built" if report.errors else "not run"
    if report.exit_code:
        return f"exit status {report.exit_code}"
    return "failed" if report.errors else ""
