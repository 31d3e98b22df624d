"""The lines of every `do` loop in a file, also of those that no region could hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...ir.program import Unit
from ..request import LoopSpan, Request
from .preprocess import physical_lines
from .reader import read
from .syntax import Item, Source, everything_in

_UNCOUNTED = re.compile(r"(\w+\s*:\s*)?do\s*(,?\s*while\s*\(|$)", re.I)


def loop_spans(request: Request) -> list[LoopSpan]:
    """Of the loops that start on one line, only the first is listed: a directive takes a line."""
    statements = read(physical_lines(request, Unit(request.name, "fortran", "")), request, [])
    spans: dict[tuple[str, int], LoopSpan] = {}
    for loop in _loops(Source(statements).units()):
        may_count = not _UNCOUNTED.match(loop.statement.text)
        spans.setdefault(loop.pos[:2], LoopSpan(loop.pos, loop.last_line, may_count))
    return list(spans.values())


def _loops(items: Sequence[Item]) -> Iterator[Item]:
    for item in everything_in(items):
        if item.kind == "do_loop":
            yield item
        yield from _loops(item.contained)
