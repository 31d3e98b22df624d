"""The edits that make a host loop queue its device work, and wait once at the end."""

from __future__ import annotations

from ..diagnostics import Edit, Pos
from ..ir.host import Invoke, flattened, sites_in
from .host_use import HostUse
from .run import Loop, Run


def on_queues(run: Run, loop: Loop, clause: str) -> tuple[Edit, ...]:
    """There are none if the host needs a result inside the loop, or no `wait` can follow it."""
    lines, file, sites = loop.lines, loop.outline.file, sites_in(loop.repeat.body)
    if not sites or lines is None or not lines.in_block:
        return ()
    inside = range(lines.first, lines.last + 1)
    kernels = [k for k in run.report.kernels if k.file == file and k.line in inside]
    moved = (t for t in run.report.transfers if t.file == file and t.line in inside)
    arrays = {name for kernel in kernels for name in (*kernel.reads, *kernel.writes)}
    captures = (each for site in sites for each in site.captures if each.var.name in arrays)
    uses = (HostUse(run, loop, each.var, each.owner) for each in captures)
    calls = (step for step in flattened(loop.repeat.body) if isinstance(step, Invoke))
    if (
        any(kernel.reductions for kernel in kernels)
        or any(t.implicit for t in moved)
        or any(use.touches or use.unknown or use.exchanged for use in uses)
        or any(run.callee(call, loop.outline) for call in calls)
        or any(s.directive.openmp or s.directive.get("async") for s in sites)
        or any(s.directive.name in ("data", "host_data", "wait") for s in sites)
    ):
        return ()
    editor = run.editor(sites[0])
    wait = Edit(file, lines.last + 1, 0, (editor.directive("wait", Pos(file, lines.first)),))
    return (*(editor.reword(site.directive, clause) for site in sites), wait)
