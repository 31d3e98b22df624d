"""A report's events, sorted into the lanes of its timeline."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .model import Event, Report
from .profile import PARTS

_TITLES = {
    "start-up": "host",
    "wait": "host",
    "range": "ranges",
    "to-device": "to device",
    "kernel": "kernels",
    "to-host": "to host",
    "lifetime": "on device",
}
_ORDER = list(dict.fromkeys(_TITLES.values()))


class Lane(NamedTuple):
    title: str
    rows: list[list[Event]]  # within a row, events are in order, and only merged ones overlap


def lanes(report: Report) -> list[Lane]:
    """The host and its ranges, copies in, the kernels of each queue, copies out, lifetimes."""
    groups: dict[tuple[str, int], list[Event]] = defaultdict(list)
    for event in (*report.events, *_host_code(report)):
        queued = event.kind == "kernel" and event.queue is not None
        groups[_TITLES.get(event.kind, "host"), (event.queue or 0) if queued else -1].append(event)
    keys = sorted(groups, key=lambda key: (_ORDER.index(key[0]), key[1]))
    return [
        Lane(title if queue < 0 else f"queue {queue}", _stack(groups[title, queue]))
        for title, queue in keys
    ]


def _host_code(report: Report) -> Iterator[Event]:
    """The stretches, long enough to see, in which the host waits for nothing."""
    waits = (
        (e.start, e.end)
        for e in report.events
        if e.kind in ("wait", "start-up") or (e.kind in PARTS and e.queue is None)
    )
    reached = 0.0
    for start, end in sorted([*waits, (report.seconds, report.seconds)]):
        if start - reached > report.seconds / 2000:
            yield Event("host", reached, start, "host code")
        reached = max(reached, end)


def _stack(events: list[Event]) -> list[list[Event]]:
    """Each event goes in the first row that is free, so an inner range lies under its outer one.

    Merged events are mostly gaps, and those of different lines interleave. So they all share the
    first row in which no single event would hide one.
    """
    rows: list[list[Event]] = []
    for event in sorted((e for e in events if e.count == 1), key=lambda e: (e.start, -e.end)):
        for row in rows:
            if row[-1].end <= event.start:
                row.append(event)
                break
        else:
            rows.append([event])
    if merged := [event for event in events if event.count > 1]:
        rows.append([])
        home = next(row for row in rows if not any(_hides(row, event) for event in merged))
        home[:] = sorted(home + merged, key=lambda e: e.start)
    return [row for row in rows if row]


def _hides(row: list[Event], merged: Event) -> bool:
    begun = bisect.bisect_right(row, merged.start, key=lambda e: e.start)
    return begun > 0 and row[begun - 1].end >= merged.end
