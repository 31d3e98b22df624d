"""The first lines of a report: the device, the time, where it went, and what to fix next."""

from __future__ import annotations

from .. import costs, profile
from ..model import Report
from ..units import duration, size
from .markup import COLOURS, Html, join, prose, tag

SIGNS = {"error": "\u2716", "warning": "\u25b2", "advice": "\u25c6", "note": "\u2022"}
MARKS = {"host": "\u25cb", "to-device": "\u2192", "kernel": "\u25a0", "to-host": "\u2190"}


def headline(report: Report) -> Html:
    ran = report.exit_code is not None
    unrun = "Not built" if report.errors else "Built" if report.build_seconds else "Kept"
    outcome = duration(report.seconds) if ran else unrun
    has_device = report.device.name and outcome != "Kept"
    where = f" {'on' if ran else 'for'} {profile.device_name(report)} " if has_device else " "
    badges = [badge(severity, count) for severity, count in profile.tally(report).items()]
    if ran and not (report.warnings or report.errors):
        clean = not report.exit_code
        so_far = " so far" if report.look and report.look.extent != "whole" else ""
        text = (
            f"\u2713 no warnings{so_far}"
            if clean
            else f"{SIGNS['error']} exit status {report.exit_code}"
        )
        badges.insert(0, tag("span", text, class_=f"acc-badge acc-{'ok' if clean else 'error'}"))
    label = tag("b", report.label, ": ") if report.label else None
    is_numbered = report.number and (ran or report.errors)  # comparisons list failed builds too
    number = tag("span", f"Run {report.number} \u00b7 " if is_numbered else None)
    title = tag(
        "span", number, label, tag("b", outcome, class_="acc-time"), where, class_="acc-title"
    )
    notes = [d.message for d in report.diagnostics if d.severity == "note" and not d.pos.line]
    notes[:0] = filter(None, [costs.host_summary(report)])
    is_unused = not (report.kernels or report.transfers) and report.device.kind != "serial"
    if is_unused and costs.has_costs(report):
        notes.append("No directive gave the device any work: the program ran on the host.")
    if report.look:
        notes.append(report.look.account)
    if report.managed and ran:
        notes.append("Managed memory moves page by page, and those moves are not measured.")
    if outcome == "Kept":
        notes.append("Nothing was compiled. That happens in the cells that include this one.")
    elif outcome == "Built":
        notes.append("There is no main program, so nothing ran.")
    return join(
        tag("div", title, [[" ", each] for each in badges], class_="acc-head"),
        _shares(report) if ran and (report.transfers or report.kernels) else None,
        (tag("div", prose(note), class_="acc-quiet") for note in notes),
    )


def badge(severity: str, text: str) -> Html:
    return tag("span", f"{SIGNS[severity]} {text}", class_=f"acc-badge acc-{severity}")


def bar(parts: dict[str, float], whole: float) -> Html:
    """The parts end to end, where `whole` seconds fill the width."""
    pieces = (
        tag(
            "div",
            title=f"{profile.PARTS[part]} {duration(seconds)}",
            style=f"float:left;height:14px;width:{99.9 * seconds / whole:.2f}%;"
            f"background-color:{COLOURS[part]}",
        )
        for part, seconds in parts.items()
        if seconds > 0 and whole > 0
    )
    return tag("div", pieces, class_="acc-bar", style="height:14px")


def key(part: str, *text: str) -> Html:
    mark = tag("b", MARKS[part], style=f"color:{COLOURS[part]}")
    return tag("span", mark, " ", profile.PARTS[part], *text, " ", class_="acc-key")


def _shares(report: Report) -> Html:
    parts = profile.breakdown(report)
    keys = []
    for part, seconds in parts.items():
        moved = profile.moved(report, part).bytes
        if seconds or moved:
            amount = f" ({size(moved)})" if moved else ""
            keys.append(key(part, " ", tag("b", duration(seconds)), amount))
    return join(bar(parts, sum(parts.values())), tag("div", keys, class_="acc-keys"))
