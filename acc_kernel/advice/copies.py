"""Copies that served no purpose, and copies that could run while kernels do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .. import ir
from ..diagnose.spelling import as_written
from ..diagnostics import Cure, Diagnostic, Edit, Pos
from ..ir.clause_table import Trait, dropping
from ..ir.program import Site
from ..report import profile
from ..report.model import Transfer
from ..report.units import duration, size
from . import sections, writes
from .queues import on_queues
from .run import Run

_SMALLEST = 4096  # bytes in a copy that is worth a word
_ALWAYS = "that holds for every input, as it did in this run"
_COPIES: dict[str, Trait] = {"to-host": "copies out", "to-device": "copies in"}


def unused_transfers(run: Run, transfers: Iterable[Transfer]) -> Iterator[Diagnostic]:
    for moved in transfers:
        wasted = moved.unused == moved.count and moved.bytes >= _SMALLEST * moved.count
        if not wasted or not run.is_worthwhile(moved.seconds, [moved]):
            continue
        why = "the device had not changed it" if moved.direction == "to-host" else "nothing read it"
        message = (
            f"`{moved.variable}` was copied {moved.direction.replace('-', ' the ')} "
            f"({size(moved.bytes)}), though {why}."
        )
        site = run.sites.get((moved.file, moved.line))
        cures = tuple(_lighter(run, site, moved)) if site and not site.directive.openmp else ()
        pos = Pos(moved.file, moved.line)
        yield Diagnostic(
            "unused-transfer",
            "advice",
            pos,
            message,
            moved.variable,
            (),
            cures,
            None,
            moved.seconds,
        )


def _lighter(run: Run, site: Site, moved: Transfer) -> Iterator[Cure]:
    directive, editor, name = site.directive, run.editor(site), moved.variable
    named = [
        (c, o) for c in directive.clauses for o in c.operands if o.base.lower() == name.lower()
    ]
    if directive.name == "update" and named:
        edit = editor.without(directive, name, "")
        if len(directive.operands("host", "device")) == 1:
            edit = Edit(edit.file, edit.line, edit.remove, ())
        yield Cure(f"Leave `{name}` out of the update", (edit,), _ALWAYS)
    elif len(named) == 1:
        clause, operand = named[0]
        lighter = dropping(_COPIES[moved.direction], clause.name)
        if lighter and directive.name == "exit data":
            lighter = "delete"
        if lighter:
            text = as_written(directive, operand)
            edit = editor.without(directive, text, f"{lighter}({text})")
            yield _cure(run, site, moved, f"Use `{lighter}` in place of `{clause.name}`", edit)
    elif moved.implicit and (var := sections.variable(site, name)):
        lighter = dropping(_COPIES[moved.direction], "copy")
        # `copyout` of elements before those that the kernel writes would spoil them.
        is_pointer, exact = isinstance(var.type, ir.Pointer), lighter == "copyout"
        if section := sections.reached(run, [site], name, exact) if is_pointer else name:
            edit = editor.reword(directive, f"{lighter}({section})")
            yield _cure(run, site, moved, f"Say `{lighter}`: the default is `copy`", edit)


def _cure(run: Run, site: Site, moved: Transfer, title: str, edit: Edit) -> Cure:
    """No trial can show that every input has every element written, so that takes a proof."""
    if moved.direction == "to-host":
        is_proved = writes.leaves_alone(run, site, moved.variable)
        return Cure(title, (edit,), "" if is_proved else _ALWAYS)
    if writes.fills(run, site, moved.variable):
        return Cure(title, (edit,))
    return Cure(title, (), "the device writes every element before it is read or copied back")


def missed_overlap(run: Run) -> Iterator[Diagnostic]:
    """A GPU can copy each way and compute at once: only the slowest of the three must count."""
    report = run.report
    if report.device.kind != "gpu" or any(event.queue is not None for event in report.events):
        return
    parts = profile.breakdown(report)
    del parts["host"]
    total = sum(parts.values())
    saves = total - max(parts.values())
    # Data that a kernel sweeps many times must all be there first.
    rounds = max((t.count for t in report.transfers), default=0)
    streamed = all(kernel.launches <= rounds for kernel in report.kernels)
    if not streamed or not 0.1 * total < parts["kernel"] < 0.9 * total or saves < 2e-3:
        return
    kernel = max(report.kernels, key=lambda each: each.seconds)
    if run.is_worthwhile(saves / 5) and (site := run.site_of(kernel)):
        message = (
            f"Copies ({duration(total - parts['kernel'])}) and kernels "
            f"({duration(parts['kernel'])}) take turns, though the GPU can do both at once."
        )
        pos = site.directive.pos
        yield Diagnostic(
            "no-overlap", "advice", pos, message, cures=(_pipeline(run, site),), saves=saves
        )


def _pipeline(run: Run, site: Site) -> Cure:
    for loop in run.loops_around(site)[-1:]:
        if counter := loop.repeat.var:
            is_fortran = run.unit_of[site].language == "fortran"
            queue = f"mod({counter.name}, 3)" if is_fortran else f"{counter.name} % 3"
            if edits := on_queues(run, loop, f"async({queue})"):
                condition = "each round of the loop works on its own part of the arrays"
                return Cure("Give the rounds of the loop to three queues in turn", edits, condition)
    return Cure(
        "Work in blocks. For block `b`, give its `update device`, its kernel and its `update self` "
        "the clause `async(b)`, and put `wait` after the last block",
        condition="each block needs only its own part of the arrays",
    )
