"""Kernels that leave the device idle: too few threads, too little work, or scattered accesses."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..analysis.concurrency import has_one_gang
from ..diagnose.races.cures import only_loop_in
from ..diagnostics import Cure, Diagnostic, Pos
from ..ir.program import Site
from ..report import profile
from ..report.model import Kernel, Report
from ..report.roofline import SHORT_LAUNCH, THREADS_PER_UNIT, used_share
from ..report.units import counted, duration
from .queues import on_queues
from .run import Run

_MANY = 500  # launches, whose waits then add up to milliseconds
_WAITING = 6e-6  # what the host adds to a launch by waiting for it
_LONG = 1e-3  # seconds on the CPU: a shorter kernel could not fill a GPU however it were shared out
_FEW_GANGS = 16  # even a small GPU has more multiprocessors
_SIZES = ("num_gangs", "num_workers", "vector_length")


def priced(advice: Diagnostic, report: Report) -> Diagnostic:
    """The compiler's own advice, with what it would save in this run."""
    if advice.code not in ("uncoalesced", "dependence"):
        return advice
    for kernel in report.kernels:
        if not kernel.has(advice.pos):
            continue
        if advice.code == "dependence":
            share = _idle_share(report, kernel)
        else:  # a coalesced kernel would run at half the card's peak, or better
            peak, reached = report.device.bandwidth, profile.bandwidth(kernel)
            share = 1 - reached / (peak / 2) if peak and reached else 0.0
        if share > 0:
            return replace(advice, saves=kernel.seconds * share)
    return advice


def _idle_share(report: Report, kernel: Kernel) -> float:
    """Of a device that the launch does not even half fill."""
    if not report.device.units or kernel.seconds <= 5 * SHORT_LAUNCH * kernel.launches:
        return 0.0
    used = used_share(report, kernel) if kernel.launches else 1.0
    return 1 - used if used <= 0.5 else 0.0


def low_parallelism(run: Run) -> Iterator[Diagnostic]:
    report = run.report
    explained = [d.pos for d in report.diagnostics if d.code == "dependence"]
    for kernel in report.kernels:
        saves = kernel.seconds * _idle_share(report, kernel)
        if (site := run.site_of(kernel)) is None:
            continue
        if not run.is_worthwhile(saves):
            yield from _few_gangs_for_a_gpu(run, site, kernel)
            continue
        if any(map(kernel.has, explained)):
            continue
        gangs, threads = counted(math.prod(kernel.grid), "gang"), math.prod(kernel.block)
        message = f"This kernel ran as {gangs}, on a device with {report.device.units} threads."
        if report.device.kind == "gpu":
            message = (
                f"This kernel ran as {gangs} of {counted(threads, 'thread')}. The GPU needs at "
                f"least {report.device.units} gangs of {THREADS_PER_UNIT} threads to be busy."
            )
        pos, cures = Pos(kernel.file, kernel.line), tuple(_wider(run, site, kernel))
        if cures or report.device.kind == "gpu":
            yield Diagnostic("low-parallelism", "advice", pos, message, cures=cures, saves=saves)


def _few_gangs_for_a_gpu(run: Run, site: Site, kernel: Kernel) -> Iterator[Diagnostic]:
    """The `cpu` device stands in for a GPU, though a handful of gangs keep its own threads busy."""
    gangs, is_long = math.prod(kernel.grid), kernel.seconds > _LONG * kernel.launches
    if run.report.device.kind != "cpu" or not is_long or not site.directive.combined:
        return
    assert site.body is not None
    outer = ir.find(site.body, ir.Loop)[0]
    first, last = ir.constant_of(outer.start), ir.constant_of(outer.stop)
    if first is None or last is None or max(gangs, abs(last - first)) > _FEW_GANGS:
        return
    if cures := tuple(_gangs_inside(run, site, outer)):
        message = (
            f"The `{outer.var.name}` loop has work for only {counted(gangs, 'gang')}, which would "
            "leave most of a GPU idle."
        )
        pos = Pos(kernel.file, kernel.line)
        yield Diagnostic("low-parallelism", "advice", pos, message, cures=cures)


def _gangs_inside(run: Run, site: Site, outer: ir.Loop) -> Iterator[Cure]:
    """Both loops are said to be independent, so the gangs may share either."""
    inner, written, editor = only_loop_in(outer), outer.directive, run.editor(site)
    if site.directive.name != "parallel" or not (written and inner and inner.directive):
        return
    if not written.get("gang") or written.all("collapse", "tile", "vector", "worker"):
        return
    clauses = (each.all("private", "reduction") for each in (written, inner.directive))
    if inner.directive.get("vector") and not any(clauses):
        edits = editor.reword(written, "seq", ("gang",)), editor.reword(inner.directive, "gang")
        yield Cure("Put `gang` on the inner nest", edits)
        yield Cure(f"Run the `{outer.var.name}` loop on the host, around the region")


def _wider(run: Run, site: Site, kernel: Kernel) -> Iterator[Cure]:
    """A `seq` or a single gang may be the cure of a race, so only a proof takes them away."""
    directive, editor = site.directive, run.editor(site)
    if directive.openmp or site.body is None:
        return
    loops = [each for each in ir.find(site.body, ir.Loop) if each.pos.line >= kernel.line]
    facts = run.facts(site)

    def is_free(loop: ir.Loop) -> bool:
        found = facts.loops.get(loop)
        return bool(found and found.verdict == "independent" and not found.reductions)

    sizes = directive.all(*_SIZES)
    is_shared_out = directive.combined and not directive.all("seq", "vector", "worker")
    if sizes and (is_shared_out or not has_one_gang(directive)):
        names = " and ".join(f"`{clause.name}`" for clause in sizes)
        condition = "" if is_shared_out else "the code does not count on those sizes"
        edit = editor.reword(directive, "", _SIZES)
        yield Cure(f"Leave {names} to the compiler", (edit,), condition)
    if not loops or directive.name == "serial" or has_one_gang(directive):
        return
    outer, inner = loops[0], only_loop_in(loops[0])
    alone = "nothing else in the region uses the loop's results"
    condition = "" if directive.combined else alone
    if outer.directive is None and directive.name == "parallel" and not outer.origin:
        if is_free(outer):
            yield Cure("Share the loop out", (editor.before(outer.pos, "loop"),), condition)
    elif outer.directive and outer.directive.all("seq", "vector", "worker"):
        if not outer.directive.get("gang") and (is_free(outer) or not outer.directive.get("seq")):
            edit = editor.reword(outer.directive, "", ("seq", "vector", "worker"))
            yield Cure("Let the gangs share the loop", (edit,), condition)
    elif outer.directive and not sizes and not outer.directive.all("collapse", "tile") and inner:
        if inner.directive:
            yield from _gangs_inside(run, site, outer)
        elif is_free(inner) and outer.var not in _bound_variables(inner):
            edit = editor.reword(outer.directive, "collapse(2)")
            yield Cure("Share out the inner loop's iterations too", (edit,))


def _bound_variables(loop: ir.Loop) -> list[ir.Var]:
    return ir.free_variables(replace(loop, body=ir.Block(())))


def tiny_launches(run: Run) -> Iterator[Diagnostic]:
    report = run.report
    queued = {event.name for event in report.events if event.queue is not None}
    tiny = [
        kernel
        for kernel in report.kernels
        if kernel.launches >= _MANY and kernel.seconds < SHORT_LAUNCH * kernel.launches
        if kernel.name not in queued
    ]
    launches = sum(kernel.launches for kernel in tiny)
    saves = min(launches * _WAITING, profile.breakdown(report)["host"])
    if report.device.kind != "gpu" or not run.is_worthwhile(saves):
        return
    kernel = max(tiny, key=lambda each: each.launches)
    message = (
        f"{launches:,} launches take {duration(sum(k.seconds for k in tiny) / launches)} each on "
        "the GPU, less than it costs to start one and wait for it."
    )
    cures = [Cure("Give each launch more work: a larger problem, or several loops in one kernel")]
    if site := run.site_of(kernel):
        for loop in run.loops_around(site):
            if edits := on_queues(run, loop, "async"):
                cures.insert(0, Cure("Queue the launches, and wait once after the loop", edits))
                break
    pos = Pos(kernel.file, kernel.line)
    yield Diagnostic("tiny-launches", "advice", pos, message, cures=tuple(cures), saves=saves)
