"""`tiny-launches`: kernels that take less time than it costs to launch them."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..diagnostics import Cure, Diagnostic, Pos
from ..ir.host import At, Use
from ..ir.program import Site
from ..report import profile
from ..report.model import Kernel
from ..report.roofline import SHORT_LAUNCH
from ..report.units import duration
from ..source.brackets import words
from .queues import on_queues
from .run import Run

_MANY = 500  # launches, whose waits then add up to milliseconds
_VERY_MANY = 20_000  # launches, which take a tenth of a second even on a queue
_LAUNCHING = 4e-6  # seconds that the host takes to queue a kernel on a GPU
_WAITING = 6e-6  # and what it adds by waiting for it
_OF_THE_REGION = ("async", "default")  # clauses that can move with the start of a region
_MORE_WORK = "Give each launch more work: a larger problem, or several loops in one kernel"


def tiny_launches(run: Run) -> Iterator[Diagnostic]:
    """The `cpu` device stands in for a GPU, so it speaks of what they would cost there."""
    report, on_gpu = run.report, run.report.device.kind == "gpu"
    queued = {event.name for event in report.events if event.queue is not None}

    def is_tiny(kernel: Kernel) -> bool:
        many = _MANY if on_gpu and kernel.name not in queued else _VERY_MANY
        longest = _LAUNCHING if kernel.name in queued else SHORT_LAUNCH
        return kernel.launches >= many and kernel.seconds < longest * kernel.launches

    if not (tiny := list(filter(is_tiny, report.kernels))) or report.device.kind == "multicore":
        return
    kernel, launches = max(tiny, key=lambda k: k.launches), sum(k.launches for k in tiny)
    is_awaited = kernel.name not in queued
    cost = sum(k.launches * (_LAUNCHING if k.name in queued else _WAITING) for k in tiny)
    saves = min(cost, profile.breakdown(report)["host"]) if on_gpu else None
    if saves is not None and not run.is_worthwhile(saves):
        return
    each = duration(sum(k.seconds for k in tiny) / launches)
    starting = "start one and wait for it" if is_awaited else "start one"
    message = (
        f"{launches:,} launches take {each} each on the GPU, less than it costs to {starting}."
    )
    if not on_gpu:
        message = f"{launches:,} launches take {each} each, less than it costs a GPU to {starting}."
    cures = [Cure(_MORE_WORK)]
    if site := run.site_of(kernel):
        cures[:0] = [*(_queued(run, site) if on_gpu and is_awaited else ()), *_moved_out(run, site)]
    pos = Pos(kernel.file, kernel.line)
    yield Diagnostic("tiny-launches", "advice", pos, message, cures=tuple(cures), saves=saves)


def _queued(run: Run, site: Site) -> Iterator[Cure]:
    for loop in run.loops_around(site):
        if edits := on_queues(run, loop, "async"):
            yield Cure("Queue the launches, and wait once after the loop", edits)
            return


def _moved_out(run: Run, site: Site) -> Iterator[Cure]:
    """Where the host's loop has only this region in it, and each round writes another row."""
    directive, loop = site.directive, next(reversed(run.loops_around(site)), None)
    if not (loop and loop.lines and loop.repeat.var and site.body) or directive.openmp:
        return
    counter = loop.repeat.var
    others = (step for step in loop.repeat.body if not (isinstance(step, At) and step.site is site))
    if not all(isinstance(s, Use) and (s.mode == "read" or s.var is counter) for s in others):
        return
    stores = [
        each.target for each in ir.find(site.body, ir.Assign) if ir.find(each.target, ir.Index)
    ]
    if not stores or not all(counter in ir.free_variables(target) for target in stores):
        return
    title = f"Start the region outside the `{counter.name}` loop, so that one launch does it all"
    kept = [(word, text) for word, text in words(directive.text) if word in _OF_THE_REGION]
    if not directive.combined or len(kept) < len(directive.clauses):
        yield Cure(title, condition="its rounds are independent")
        return
    editor = run.editor(site)
    outer = " ".join([directive.title, *(text for _, text in kept)])
    edits = editor.before(loop.repeat.pos, outer), editor.replace(directive, "loop")
    yield Cure(title, edits, "its rounds are independent")
