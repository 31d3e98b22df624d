"""Runs side by side: time, speed-up, where the time went, and whether the outputs agree."""

from __future__ import annotations

from collections.abc import Sequence

from .. import comparison, profile
from ..agreement import Agreement
from ..comparison import Row
from ..model import Report
from ..units import counted, duration, figure, size
from .headline import SIGNS, badge, bar, key
from .markup import Content, Html, join, prose, table, tag

_LONGEST_OUTPUT = 1500  # characters, for each run of a sweep
_LONGEST_LINE = 200
_MOST_EXCUSED = 1000  # for each run: more would swell the notebook
_FLOAT_ROUNDING = 1e-4  # relative: as far as a long sum of `float`s commonly drifts
_HEADINGS = (
    "run",
    "device",
    "time",
    "speed-up",
    "where the time went",
    "kernels",
    "moved",
    "output",
)
_STAR = "\u2605 fastest of the runs that agree and have no warning"


def chart(reports: Sequence[Report], sweep: bool) -> Html:
    """A sweep has not shown its output, so that is here too."""
    compared = comparison.rows(reports)
    fastest = comparison.fastest(compared)
    parts = [profile.breakdown(report) for report in reports]
    whole = max(sum(each.values()) for each in parts)
    rows = []
    for row, each in zip(compared, parts, strict=True):
        report = row.report
        ran = report.exit_code is not None
        gain = figure(row.gain) + "\u00d7" if row.gain else ""
        flags = [badge(s, n) for s, n in profile.tally(report).items() if s != "advice"]
        number = f"run {report.number} " if report.label and report.number else ""
        cells: list[Content] = [
            [tag("b", row.name), " ", tag("span", number, class_="acc-quiet"), flags],
            report.device.kind,
            duration(report.seconds) if ran else "",
            tag("b", gain, " \u2605") if report is fastest else gain,
            tag("div", bar(each, whole), style="width:150px"),
            duration(each["kernel"]) if each["kernel"] else "",
            size(sum(transfer.bytes for transfer in report.transfers)) if ran else "",
            _output(row, sweep),
        ]
        rows.append(tag("tr", (tag("td", cell) for cell in cells)))
    keys = [key(part) for part in profile.PARTS]
    legend = tag("div", keys, _STAR if fastest else None, class_="acc-keys")
    return join(table(_HEADINGS, rows), legend)


def _output(row: Row, sweep: bool) -> Content:
    report, agreed = row.report, row.agreed
    verdict: Content = "the reference" if report.stdout else "none"
    details: list[Content] = []
    if row.failure:
        verdict = tag("b", f"{SIGNS['error']} {row.failure}", class_="acc-error")
        details += [_paragraph(error.message) for error in report.errors[:1]]
    elif agreed and agreed.verdict == "differs":
        # A sweep of the problem's size changes the answer by design.
        verdict = tag("b", "\u2260 differs", class_=None if sweep else "acc-warning")
        details += _difference(agreed)
    elif agreed and report.stdout:
        verdict = f"\u2713 {agreed.verdict}"
        details += _excused(agreed)
    if sweep and (printed := report.stdout + report.stderr):
        cut = "\u2026" if len(printed) > _LONGEST_OUTPUT else None
        details.append(tag("pre", printed[:_LONGEST_OUTPUT], cut))
    return tag("details", tag("summary", verdict), details) if details else verdict


def _paragraph(text: str) -> Html:
    return tag("div", prose(text), style="white-space:normal;max-width:28em")


def _difference(agreed: Agreement) -> list[Content]:
    expected, found = agreed.expected[:_LONGEST_LINE], agreed.found[:_LONGEST_LINE]
    shown: list[Content] = [tag("pre", f"reference: {expected}\nthis run:  {found}")]
    if agreed.gap and agreed.gap < _FLOAT_ROUNDING:
        hint = (
            f"They differ by {agreed.gap:.0e} of the value. A sum in `float` can round that "
            "differently; in `double`, look for a term too many or too few."
        )
        shown.append(_paragraph(hint))
    return shown


def _excused(agreed: Agreement) -> list[Content]:
    lines = [
        f"taken for {each.why}: {each.expected} \u2192 {each.found}\n  {each.line[:_LONGEST_LINE]}"
        for each in agreed.excused[:_MOST_EXCUSED]
    ]
    if (more := len(agreed.excused) - _MOST_EXCUSED) > 0:
        lines.append(f"and {counted(more, 'more number')}")
    return [tag("pre", "\n".join(lines))] if lines else []
