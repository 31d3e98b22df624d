"""The timeline: as data for `timeline.js`, and as a picture that needs no script."""

from __future__ import annotations

import itertools
import math
from typing import Any

from ...diagnostics import Pos
from ..lanes import Lane, lanes
from ..model import Event, Report
from ..units import duration
from .findings import place
from .listing import line_key
from .markup import COLOURS, GREY, Content, Html, join, picture, tag

_MOST_ROWS = 6  # in a lane; further ones are drawn over the last
_MOST_LANES = 24
_MOST_BARS = 6000  # over all ranks
_WIDTH, _LEFT, _ROW = 860, 96, 16
_COLUMNS = 72  # of the picture in characters: with the titles, it fits GitHub's page
_SHADES = "\u00b7\u2591\u2592\u2588"


def _lanes(report: Report) -> list[Lane]:
    found, bars = [], 0
    for number, run in enumerate(report.ranks or [report]):
        bars += len(run.events)
        if number and bars > _MOST_BARS:
            break
        for title, rows in _fewer(lanes(run)):
            rest = list(itertools.chain(*rows[_MOST_ROWS - 1 :]))
            rows = rows[: _MOST_ROWS - 1] + [sorted(rest, key=lambda e: e.start)] * bool(rest)
            found.append(Lane(f"{number}: {title}" if report.ranks else title, rows))
    return found


def _fewer(every: list[Lane]) -> list[Lane]:
    """The queues past a screenful share a lane."""
    extra = [lane for lane in every if lane.title.startswith("queue")][_MOST_LANES - 6 :]
    if len(extra) < 2:
        return every
    start = every.index(extra[0])
    merged = Lane("more queues", [row for lane in extra for row in lane.rows])
    return [*every[:start], merged, *every[start + len(extra) :]]


def _end(report: Report) -> float:
    return max(report.seconds, *(event.end for event in report.events), 1e-9)


def data(report: Report) -> dict[str, Any]:
    """A bar is `[start, end, subject, bytes, count, busy]`, with times in nanoseconds."""
    subjects: dict[tuple[str, str, str, int, int | None], int] = {}

    def bar(e: Event) -> list[int]:
        subject = subjects.setdefault((e.kind, e.name, e.file, e.line, e.queue), len(subjects))
        busy = e.end - e.start if e.busy is None else e.busy
        start, end, busy = (round(seconds * 1e9) for seconds in (e.start, e.end, busy))
        return [start, end, subject, e.bytes, e.count, busy]

    drawn = [{"title": t, "rows": [list(map(bar, row)) for row in r]} for t, r in _lanes(report)]
    return {
        "end": round(_end(report) * 1e9),
        "lanes": drawn,
        "subjects": [
            {
                "kind": kind,
                "name": name[:200],
                "colour": COLOURS.get(kind, GREY),
                "place": place(report, Pos(file, line)),
                "line": line_key(report, file, line),
                "queue": queue,
            }
            for kind, name, file, line, queue in subjects
        ],
        "memory": [[round(start * 1e9), used] for start, used in report.memory],
    }


def still(report: Report) -> Html:
    """The device's lanes and the ranges, a pixel at a time."""
    end, span = _end(report), _WIDTH - _LEFT - 2
    shown = _device_lanes(report)
    shapes = []
    for n, lane in enumerate(shown):
        y = 18 + n * (_ROW + 3)
        shapes.append(tag("text", lane.title, x=_LEFT - 8, y=y + 12, text_anchor="end"))
        shapes.append(tag("rect", x=_LEFT, y=y, width=span, height=_ROW, opacity=0.12))
        shapes += _strokes(_shades(lane, end, span), y, _colour(lane))
    step = 10.0 ** math.floor(math.log10(end / 4))
    step *= next(factor for factor in (1, 2, 5, 10) if end / (step * factor) <= 8)
    for n in range(math.ceil(0.94 * end / step)):
        x = round(_LEFT + n * step / end * span)
        shapes += [
            tag("text", duration(n * step), x=x + 4, y=11),
            tag("path", d=f"M{x} 2h1v14h-1z"),
        ]
    alt = f"Timeline of {duration(end)}: {', '.join(lane.title for lane in shown)}."
    return picture(_WIDTH, 18 + len(shown) * (_ROW + 3), alt, shapes, style="max-width:100%")


def strips(report: Report) -> Html:
    """The same picture in characters, for viewers that let no image through."""
    end, shown = _end(report), _device_lanes(report)
    left = max((len(lane.title) for lane in shown), default=0)
    lines: list[Content] = [f"{'Timeline':<{left}} 0".ljust(left + 1 + _COLUMNS - 10)]
    lines.append(duration(end).rjust(10))
    for lane in shown:
        marks = "".join(_SHADES[shade] for shade in _shades(lane, end, _COLUMNS))
        lines += [f"\n{lane.title:>{left}} ", tag("span", marks, style=f"color:{_colour(lane)}")]
    return join(lines if shown else None)


def _device_lanes(report: Report) -> list[Lane]:
    return [lane for lane in _lanes(report) if not lane.title.endswith(("host", "on device"))
            or lane.title.endswith("to host")]  # fmt: skip


def _colour(lane: Lane) -> str:
    return COLOURS.get(lane.rows[0][0].kind, GREY)


def _shades(lane: Lane, end: float, columns: int) -> list[int]:
    """For each column of the run, 0 if the lane is idle then, and up to 3 the busier it is."""
    cover = [0.0] * columns
    for event in itertools.chain(*lane.rows):
        first, last = event.start / end * columns, min(event.end / end, 1) * columns
        busy = 1.0 if event.busy is None else event.busy / (event.end - event.start or 1)
        for x in range(min(int(first), columns - 1), min(int(last) + 1, columns)):
            cover[x] += max(busy * (min(last, x + 1) - max(first, x)), 1e-9)
    return [min(math.ceil(3 * part), 3) for part in cover]


def _strokes(shades: list[int], y: int, colour: str) -> list[Html]:
    """A pixel is darker the more of its time is busy, and never too faint to see."""
    paths: dict[int, str] = {}
    x = _LEFT
    for shade, run in itertools.groupby(shades):
        width = len(list(run))
        paths[shade] = paths.get(shade, "") + f"M{x} {y + _ROW // 2}h{width}"
        x += width
    return [
        tag("path", d=path, stroke=colour, stroke_width=_ROW, opacity=(0, 0.65, 0.82, 1)[shade])
        for shade, path in paths.items()
        if shade
    ]
