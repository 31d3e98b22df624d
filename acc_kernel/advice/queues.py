"""The edits that make a host loop queue its device work, and wait once at the end."""

from __future__ import annotations

import re

from ..diagnostics import Edit, Pos
from .layout import Layout, Span
from .run import Run


def on_queues(run: Run, layout: Layout, loop: Span, clause: str) -> tuple[Edit, ...]:
    """None at all, if the host needs a result inside the loop, or no `wait` can follow it."""
    sites = list(run.sites_in(layout, loop))
    first, last = layout.line(loop.start), layout.line(loop.end - 1)
    kernels = [k for k in run.report.kernels if k.file == layout.file and first <= k.line <= last]
    moved = (t for t in run.report.transfers if t.file == layout.file and first <= t.line <= last)
    above = layout.text[: loop.start].rstrip().rpartition("\n")[2].strip()
    is_governed = not layout.fortran and (above[-1:] not in ";{}" or above.startswith("#"))
    host = list(layout.code[slice(*loop)])
    for site in (site for site in sites if site.body):
        start, end = (
            at - loop.start for at in layout.lines(site.directive.pos.line, site.last_line)
        )
        host[start:end] = " " * len(host[start:end])
    arrays = {name for kernel in kernels for name in (*kernel.reads, *kernel.writes)}
    needed = "|".join(map(re.escape, [*arrays, *run.procedures, "return", "goto"]))
    if (
        not sites
        or is_governed
        or not layout.is_alone(loop)
        or any(kernel.reductions for kernel in kernels)
        or any(t.implicit for t in moved)
        or re.search(rf"(?i)\b({needed})\b", "".join(host))
        or any(s.directive.openmp or s.directive.get("async") for s in sites)
        or any(s.directive.name in ("data", "host_data", "wait") for s in sites)
    ):
        return ()
    editor = run.editor(sites[0])
    wait = Edit(layout.file, last + 1, 0, (editor.directive("wait", Pos(layout.file, first)),))
    return (*(editor.reword(site.directive, clause) for site in sites), wait)
