"""`contended-atomic`: so many atomic updates of so few elements that the threads queue for them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .. import ir
from ..diagnose.spelling import as_written
from ..diagnostics import Cure, Diagnostic, Edit, Pos
from ..ir.program import Site
from ..report.units import counted
from ..schedule.tallies import array_of, simple_update
from .run import Run

_FEW_ELEMENTS = 256  # with more, a copy for each thread costs as much as the queueing
_MANY_UPDATES = 1000  # of each element in a launch
# The seconds that an update takes when all are of one element. On an H100 that falls with the
# square root of their number: 1.8 ns for 1 element, 0.64 for 4, 0.21 for 64 and 0.06 for 1,024.
_IN_TURN = {"gpu": 1.5e-9, "cpu": 5e-9, "multicore": 5e-9}
_IN_A_WARP = 0.18e-9  # and where there are many elements, but a warp's threads all update the same
_WARP = 32  # whose updates of one integer a GPU's compiler makes one
_LEAST_SHARE = 0.3  # of a kernel's time that the queueing must explain
_MOST_SHARE = 3  # a kernel that is so much faster than its queue cannot have made those updates
_ATOMIC = re.compile(r"(?i)\s*(#\s*pragma\s+|[!c*]\$)acc\s+atomic\b")
_END_ATOMIC = re.compile(r"(?i)\s*[!c*]\$acc\s+end\s*atomic\b")
_FORTRAN_OPERATORS = {"&": "iand", "|": "ior", "^": "ieor"}


class _Contention(NamedTuple):
    seconds: float  # that it makes an update take
    where: str  # the updates go
    cure: Cure


def contended_atomics(run: Run) -> Iterator[Diagnostic]:
    for kernel in (kernel for kernel in run.report.kernels if kernel.atomics and kernel.seconds):
        if not ((site := run.site_of(kernel)) and site.body):
            continue
        atomics = [each for each in ir.find(site.body, ir.Atomic) if kernel.has(each.pos)]
        for var, own in _updates(atomics).items():
            count = kernel.atomics * len(own) // len(atomics) // kernel.launches
            found = _of_few(run, site, var, own, count) or _of_neighbours(run, site, var, own[0])
            share = found.seconds * count * kernel.launches / kernel.seconds if found else 0.0
            saves = min(share, 0.9) * kernel.seconds
            if found and _LEAST_SHARE <= share <= _MOST_SHARE and run.is_worthwhile(saves):
                is_chosen = any(own[0] in ir.walk(each) for each in ir.find(site.body, ir.If))
                so = ". If many are made," if is_chosen else ", so"
                message = (
                    f"A launch makes up to {count:,} atomic updates, {found.where}{so} the threads "
                    "wait for each other."
                )
                pos, cures = own[0].pos, (found.cure,)
                yield Diagnostic(
                    "contended-atomic", "advice", pos, message, var.name, cures=cures, saves=saves
                )


def _updates(atomics: list[ir.Atomic]) -> dict[ir.Var, list[ir.Atomic]]:
    """Those that a reduction could make, by their variables."""
    updates: dict[ir.Var, list[ir.Atomic]] = defaultdict(list)
    for atomic in atomics:
        var = atomic.target.var if isinstance(atomic.target, ir.Ref) else array_of(atomic.target)
        if var and simple_update(atomic) and not atomic.capture:
            updates[var].append(atomic)
    return updates


def _of_few(
    run: Run, site: Site, var: ir.Var, atomics: list[ir.Atomic], count: int
) -> _Contention | None:
    kind, elements = run.report.device.kind, _elements(run, var, atomics)
    if not elements or elements > _FEW_ELEMENTS or count < _MANY_UPDATES * elements:
        return None
    seconds, is_scalar = _IN_TURN.get(kind, 0.0), isinstance(var.type, ir.Scalar)
    if kind == "gpu" and ir.is_integer(atomics[0].target.type):
        if not is_scalar:
            return None  # each gang has a copy of it already: see schedule/tallies.py
        seconds /= _WARP
    if kind == "gpu":
        seconds /= math.sqrt(elements)
    what = "" if is_scalar else f"the {counted(elements, 'element')} of "
    return _Contention(seconds, f"all of {what}`{var.name}`", _reduction(run, site, var, atomics))


def _of_neighbours(run: Run, site: Site, var: ir.Var, atomic: ir.Atomic) -> _Contention | None:
    """As in `sum[i] += a[i][j]`, where the lanes share the `j` loop."""
    if run.report.device.kind != "gpu" or ir.is_integer(atomic.target.type):
        return None
    loops = _loops_around(site, [atomic])
    if len(loops) < 2 or not set(ir.free_variables(atomic.target)) <= {
        var,
        *(each.var for each in loops[:-1]),
    }:
        return None
    inner, name = loops[-1].directive, loops[-1].var.name
    is_collapsed = any(each.directive and each.directive.get("collapse") for each in loops[:-1])
    if inner.get("seq") if inner else not is_collapsed:
        return None
    cure = Cure(
        f"Give the `{name}` loop a `reduction` of a scalar, and update `{var.name}` after it"
    )
    return _Contention(_IN_A_WARP, f"and a whole `{name}` loop's are of one element", cure)


def _loops_around(site: Site, atomics: list[ir.Atomic]) -> list[ir.Loop]:
    loops = ir.find(site.body, ir.Loop) if site.body else []
    return [loop for loop in loops if set(atomics) & set(ir.find(loop, ir.Atomic))]


def _elements(run: Run, var: ir.Var, atomics: list[ir.Atomic]) -> int | None:
    """How many there are to update, by the array's type or by its copies in the run."""
    each = ir.align_of(atomics[0].target.type)
    if not isinstance(var.type, ir.Pointer | ir.View):
        if size := ir.constant_of(ir.size_of(var.type)):
            return size // each
    copies = (t for t in run.report.transfers if t.variable.lower() == var.name.lower())
    return max((t.bytes // t.count // each for t in copies), default=None)


def _reduction(run: Run, site: Site, var: ir.Var, atomics: list[ir.Atomic]) -> Cure:
    """It has edits where one combined directive shares the loop, and only updates reach `var`."""
    assert site.body
    editor, directive = run.editor(site), site.directive
    operators = {update[0] for update in map(simple_update, atomics) if update}
    is_pointer = isinstance(var.type, ir.Pointer)
    operand = _section(run, site, var) if is_pointer else var.name
    title = f"Use a `reduction` of `{var.name}` in place of `atomic`"
    mentions = [each for each in ir.find(site.body, ir.Ref) if each.var is var]
    is_whole = directive.combined and not directive.openmp and len(mentions) == len(atomics)
    if not (is_whole and operand) or len(operators) > 1:
        return Cure(title)
    operator = operators.pop()
    operator = _FORTRAN_OPERATORS.get(operator, operator) if editor.fortran else operator
    loops = _loops_around(site, atomics)
    around = {loop.directive.pos.line: loop.directive for loop in loops if loop.directive}
    edits = [editor.reword(each, f"reduction({operator}:{operand})") for each in around.values()]
    for atomic in atomics:
        above, below = (Pos(atomic.pos.file, atomic.pos.line + step) for step in (-1, 1))
        if not _ATOMIC.match(editor.line(above)):
            return Cure(title)
        ended = [below] if _END_ATOMIC.match(editor.line(below)) else []
        edits += [Edit(pos.file, pos.line, 1, ()) for pos in (above, *ended)]
    return Cure(title, tuple(edits), f"the loop reaches `{var.name}` under no other name")


def _section(run: Run, site: Site, var: ir.Var) -> str | None:
    """As a clause in sight writes it."""
    for directive in (site.directive, *reversed(site.enclosing)):
        for operand in directive.every_operand:
            if operand.var is var and "[" in operand.text:
                return as_written(directive, operand)
    return None
