"""Runs side by side: time, speed-up, where the time went, and whether the outputs agree."""

from __future__ import annotations

from collections.abc import Sequence

from .. import profile
from ..agreement import agreement
from ..model import Report
from ..units import duration, figure, size
from .headline import SIGNS, badge, bar, key
from .markup import Content, Html, join, table, tag

_LONGEST_OUTPUT = 1500  # characters, for each run of a sweep
_HEADINGS = ("run", "device", "time", "speed-up", "where the time went", "moved", "output")


def chart(reports: Sequence[Report], sweep: bool) -> Html:
    """The first run is the baseline. A sweep has not shown its output, so that is here too."""
    parts = [profile.breakdown(report) for report in reports]
    whole = max(sum(each.values()) for each in parts)
    sound = [report for report in reports if not report.exit_code]
    fastest = min(sound, key=lambda report: report.seconds) if len(sound) > 1 else None
    rows = []
    for number, (report, each) in enumerate(zip(reports, parts, strict=True), 1):
        timed = report.seconds and not report.exit_code and not reports[0].exit_code
        gain = figure(reports[0].seconds / report.seconds) + "\u00d7" if timed else ""
        flags = [badge(s, n) for s, n in profile.tally(report).items() if s != "advice"]
        cells: list[Content] = [
            [tag("b", report.label or f"run {number}"), " ", flags],
            report.device.kind,
            duration(report.seconds),
            tag("b", gain, " \u2605") if report is fastest else gain,
            tag("div", bar(each, whole), style="width:190px"),
            size(sum(transfer.bytes for transfer in report.transfers)),
            _output(report, reports[0], sweep),
        ]
        rows.append(tag("tr", (tag("td", cell) for cell in cells)))
    keys = [key(part) for part in profile.PARTS]
    legend = tag("div", keys, "\u2605 fastest" if fastest else None, class_="acc-keys")
    return join(table(_HEADINGS, rows), legend)


def _output(report: Report, first: Report, sweep: bool) -> Content:
    agreed = agreement(first.stdout, report.stdout)
    verdict: Content = "the reference" if report is first else f"\u2713 {agreed.verdict}"
    detail = ""
    if report.exit_code:
        verdict = tag("b", f"{SIGNS['error']} exit status {report.exit_code}", class_="acc-error")
    elif agreed.verdict == "differs":
        # A sweep of the problem's size changes the answer by design.
        verdict = tag("b", "\u2260 differs", class_=None if sweep else "acc-warning")
        detail = f"first: {agreed.expected[:200]}\nthis:  {agreed.found[:200]}"
    elif not report.stdout:
        verdict = "none"
    if sweep:
        detail = report.stdout + report.stderr
        detail = detail[:_LONGEST_OUTPUT] + "\u2026" * (len(detail) > _LONGEST_OUTPUT)
    return tag("details", tag("summary", verdict), tag("pre", detail)) if detail else verdict
