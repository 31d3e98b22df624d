"""A report's timeline in the Trace Event Format, which Perfetto opens."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .lanes import lanes
from .model import Report

_MICROSECONDS = 1e6


def dumps(report: Report) -> str:
    """A process for each rank, and a thread for each row of the timeline."""
    events = [
        {"pid": n + 1, **event}
        for n, run in enumerate(report.ranks or [report])
        for event in _events(run, f"rank {n}" if report.ranks else report.label)
    ]
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}) + "\n"


def _events(report: Report, label: str) -> Iterator[dict[str, Any]]:
    name = f"{label}: {report.device.name}" if label else report.device.name
    yield {"ph": "M", "name": "process_name", "args": {"name": name}}
    rows = [(lane.title, row) for lane in lanes(report) for row in lane.rows]
    for tid, (title, row) in enumerate(rows, 1):
        yield {"ph": "M", "tid": tid, "name": "thread_name", "args": {"name": title}}
        yield {"ph": "M", "tid": tid, "name": "thread_sort_index", "args": {"sort_index": tid}}
        for event in row:
            details = {
                "source": f"{event.file}:{event.line}" if event.line else None,
                "bytes": event.bytes or None,
                "queue": event.queue,
                "count": event.count,
                "busy_seconds": event.busy,
            }
            yield {
                "ph": "X",
                "tid": tid,
                "cat": event.kind,
                "name": event.name or event.kind,
                "ts": event.start * _MICROSECONDS,
                "dur": (event.end - event.start) * _MICROSECONDS,
                "args": {key: value for key, value in details.items() if value is not None},
            }
    for start, used in report.memory:
        counter = {"ph": "C", "name": "device memory", "args": {"bytes": used}}
        yield {**counter, "ts": start * _MICROSECONDS}
