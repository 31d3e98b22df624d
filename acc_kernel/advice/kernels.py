"""Kernels that leave the device idle: too few threads, or scattered accesses."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from .. import ir
from ..analysis.concurrency import has_one_gang
from ..diagnose.inner_loops import left_to_threads
from ..diagnose.races.cures import only_loop_in
from ..diagnostics import Cure, Diagnostic, Pos, Related
from ..directives.rules import LEVELS
from ..ir.directives import Clause, Directive
from ..ir.program import Site
from ..report import profile, roofline
from ..report.model import Kernel, Report
from ..report.roofline import SHORT_LAUNCH, THREADS_PER_UNIT, used_share
from ..report.units import counted
from ..schedule.regions import Schedules
from ..schedule.wording import listed
from ..settings import Settings
from .run import Run

_LONG = 1e-3  # seconds on the CPU: a shorter kernel could not fill a GPU however it were shared out
_FEW_GANGS = 16  # even a small GPU has more multiprocessors
_GANGS = ("num_gangs", "gang")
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


def low_parallelism(run: Run, settings: Settings) -> Iterator[Diagnostic]:
    report = run.report
    schedules = cache(lambda: Schedules.link(run.units, settings))  # a cached build keeps none
    explained = [d.pos for d in report.diagnostics if d.code == "dependence"]
    for kernel in report.kernels:
        saves = kernel.seconds * _idle_share(report, kernel)
        if (site := run.site_of(kernel)) is None:
            continue
        if not run.is_worthwhile(saves):
            yield from _few_gangs_for_a_gpu(run, site, kernel)
            yield from _few_threads_for_memory(run, site, kernel)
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
        if _asked_sizes(site, kernel, *_GANGS):
            message = f"With {_asked_sizes(site, kernel)}, this{message.removeprefix('This')}"
        related: tuple[Related, ...] = ()
        if report.device.kind == "gpu" and not cures:
            related, inside = left_to_threads(schedules().region(site.symbol), kernel.line)
            cures = (inside,) if inside else ()
        if cures or report.device.kind == "gpu":
            yield Diagnostic(
                "low-parallelism", "advice", pos, message, related=related, cures=cures, saves=saves
            )


def _few_threads_for_memory(run: Run, site: Site, kernel: Kernel) -> Iterator[Diagnostic]:
    """The user's sizes give every multiprocessor some work, but too little to hide its waits."""
    report, asked = run.report, _asked_sizes(site, kernel, *_GANGS)
    if not (asked and kernel.launches and kernel.seconds and report.device.units):
        return
    point = roofline.point(report, kernel)
    threads = math.prod((*kernel.grid, *kernel.block))
    wanted = report.device.units * roofline.THREADS_TO_HIDE_MEMORY
    reached = max(threads / wanted, point.memory_share or 0, 2 * (point.arithmetic_share or 0))
    saves, cures = kernel.seconds * (1 - reached), tuple(_without_sizes(run, site, kernel))
    if point.limit == "threads" and cures and run.is_worthwhile(saves):
        message = (
            f"With {asked}, this kernel ran as {threads:,} threads. The GPU needs about "
            f"{wanted:,} to have work while some wait for memory."
        )
        pos = Pos(kernel.file, kernel.line)
        yield Diagnostic("low-parallelism", "advice", pos, message, cures=cures, saves=saves)


def _few_gangs_for_a_gpu(run: Run, site: Site, kernel: Kernel) -> Iterator[Diagnostic]:
    """The `cpu` device stands in for a GPU, though a handful of gangs keep its own threads busy."""
    gangs, is_long = math.prod(kernel.grid), kernel.seconds > _LONG * kernel.launches
    if run.report.device.kind != "cpu" or not is_long or gangs > _FEW_GANGS:
        return
    assert site.body is not None
    cures: tuple[Cure, ...] = ()
    if asked := _asked_sizes(site, kernel, *_GANGS):
        cause, cures = f"With {asked}, this kernel has", tuple(_without_sizes(run, site, kernel))
    elif site.directive.combined:
        outer = ir.find(site.body, ir.Loop)[0]
        first, last = ir.constant_of(outer.start), ir.constant_of(outer.stop)
        # Given the iterations, a CPU takes a gang for each of its threads, or several for each.
        is_short = gangs % (run.report.device.units or 1) > 0
        if is_short if first is None or last is None else abs(last - first) <= _FEW_GANGS:
            cause = f"The `{outer.var.name}` loop has work for"
            cures = tuple(_gangs_inside(run, site, outer))
    if cures:
        message = f"{cause} only {counted(gangs, 'gang')}, which would leave most of a GPU idle."
        pos = Pos(kernel.file, kernel.line)
        yield Diagnostic("low-parallelism", "advice", pos, message, cures=cures)


def _sized(site: Site, kernel: Kernel) -> Iterator[tuple[Directive, Clause]]:
    """The clauses that set its sizes: the construct's, or a loop's, as in `gang(8)`."""
    loops = ir.find(site.body, ir.Loop) if site.body else ()
    inner = (loop.directive for loop in loops if loop.directive and kernel.has(loop.pos))
    for directive in {each.pos: each for each in (*inner, site.directive)}.values():
        for clause in directive.all(*_SIZES, *LEVELS):
            if clause.name in _SIZES or any(a.key in ("num", "length") for a in clause.arguments):
                yield directive, clause


def _asked_sizes(site: Site, kernel: Kernel, *names: str) -> str:
    """As the user wrote them; only those of these `names`, if there are any."""
    clauses = (c for _, c in _sized(site, kernel) if c.name in names or not names)
    texts = [f"{c.name}({', '.join(a.text for a in c.arguments)})" for c in clauses]
    return "" if site.directive.openmp else listed(texts)


def _without_sizes(run: Run, site: Site, kernel: Kernel) -> Iterator[Cure]:
    """A single gang may be the cure of a race, unless a combined directive shares its loop out."""
    directive, editor, sized = site.directive, run.editor(site), list(_sized(site, kernel))
    is_shared_out = directive.combined and not directive.all("seq", "vector", "worker")
    if not sized or (has_one_gang(directive) and not is_shared_out):
        return
    edits = []
    for each in dict.fromkeys(each for each, _ in sized):
        names = tuple(clause.name for owner, clause in sized if owner is each)
        edits.append(editor.reword(each, " ".join(n for n in names if n in LEVELS), names))
    what = listed([c.name for _, c in sized]) if directive.all(*_SIZES) else "the sizes"
    condition = "" if is_shared_out else "the code does not count on those sizes"
    yield Cure(f"Leave {what} to the compiler", tuple(edits), condition)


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
    yield from _without_sizes(run, site, kernel)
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
