"""Where the time went: the costliest rows of a run, and the host's code by procedure."""

from __future__ import annotations

from collections.abc import Sequence

from .. import costs
from ..model import Report
from ..units import counted, duration, percent
from .findings import place
from .headline import MARKS
from .listing import MOST_ROWS, line_key
from .markup import COLOURS, Content, Html, join, prose, tag

_SAMPLED = (
    "The host's lines are sampled every 4 ms, so one with few samples is rough. A library's time "
    "goes to the line that called it."
)


def panel(report: Report) -> Content:
    """Under MPI, the ranks after the first are folded."""
    if not report.ranks:
        return _run(report)
    return [
        tag(
            "details",
            tag("summary", f"{rank.label}, {duration(rank.seconds)}"),
            _run(rank),
            open="" if rank is report.ranks[0] else None,
        )
        for rank in report.ranks
    ]


def _run(report: Report) -> Html:
    every = costs.ranked(report)
    shown, rest = costs.folded(every, report.seconds)
    total = duration(sum(cost.seconds for cost in rest))
    more = tag("summary", f"{counted(len(rest), 'more row')}, {total} in all", class_="acc-quiet")
    procedures = [[tag("code", name), f" {duration(s)} "] for name, s in costs.procedures(report)]
    notes: list[Content] = [
        costs.overlap(report, every),
        ["Host code by procedure: ", procedures] if procedures else None,
        _SAMPLED if any(row.samples for row in report.host) else None,
    ]
    return join(
        _table(report, shown),
        tag("details", more, _table(report, rest[:MOST_ROWS])) if rest else None,
        (tag("div", note, class_="acc-quiet") for note in notes if note),
    )


def _table(report: Report, rows: Sequence[costs.Cost]) -> Html:
    return tag("table", tag("tbody", (_row(report, cost) for cost in rows)), class_="acc-costs")


def _row(report: Report, cost: costs.Cost) -> Html:
    colour = COLOURS[cost.part]
    share = min(100 * cost.seconds / (report.seconds or 1), 100)
    bar = tag("div", tag("i", style=f"width:{share:.1f}%;background:{colour}"), class_="acc-share")
    where = place(report, cost.pos)
    facts = " \u00b7 ".join(filter(None, [cost.times, cost.limit or cost.detail]))
    what = [
        tag("b", MARKS[cost.part], style=f"color:{colour}"),
        f" {where}: {cost.what} " if where else f" {cost.what} ",
        tag("span", prose(facts), class_="acc-quiet"),
    ]
    cells = [duration(cost.seconds), [percent(cost.seconds, report.seconds), bar], what]
    link = line_key(report, *cost.pos[:2]) or None
    return tag("tr", (tag("td", c) for c in cells), data_line=link, tabindex=0 if link else None)
