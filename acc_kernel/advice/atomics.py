"""`contended-atomic`: so many atomic updates of so few elements that the threads queue for them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from .. import ir
from ..diagnostics import Cure, Diagnostic, Edit, Pos
from ..ir.program import Site
from ..report.model import Kernel
from ..report.units import counted
from ..schedule.tallies import array_of, simple_update
from .run import Run
from .sections import spelt

_FEW_ELEMENTS = 256  # with more, a GPU's threads seldom meet, and a copy for each is dear
_MANY_UPDATES = 1000  # of each element in a launch
# The seconds that an update takes when all are of one element, by the kind of device.
_IN_TURN = {"gpu": 1.5e-9, "cpu": 5e-9, "multicore": 5e-9}
_WARP = 32  # whose integer updates of one element a GPU's compiler makes one
_LEAST_SHARE = 0.3  # of a kernel's time that the queueing must explain
_MOST_SHARE = 3  # a kernel that is so much faster than its queue cannot have made those updates
_ATOMIC = re.compile(r"(?i)\s*(#\s*pragma\s+|[!c*]\$)acc\s+atomic\b")
_END_ATOMIC = re.compile(r"(?i)\s*[!c*]\$acc\s+end\s*atomic\b")
_FORTRAN_OPERATORS = {"&": "iand", "|": "ior", "^": "ieor"}


def contended_atomics(run: Run) -> Iterator[Diagnostic]:
    for kernel in (kernel for kernel in run.report.kernels if kernel.atomics and kernel.seconds):
        site = run.site_of(kernel)
        atomics = (
            [a for a in ir.find(site.body, ir.Atomic) if kernel.has(a.pos)]
            if site and site.body
            else []
        )
        updates: dict[ir.Var, list[ir.Atomic]] = defaultdict(list)
        for atomic in atomics:
            target = atomic.target
            var = target.var if isinstance(target, ir.Ref) else array_of(target)
            if var and simple_update(atomic) and not atomic.capture:
                updates[var].append(atomic)
        for var, own in updates.items():
            assert site
            yield from _advice(
                run, site, kernel, var, own, kernel.atomics * len(own) // len(atomics)
            )


def _advice(
    run: Run, site: Site, kernel: Kernel, var: ir.Var, atomics: list[ir.Atomic], count: int
) -> Iterator[Diagnostic]:
    report, elements = run.report, _elements(run, var, atomics)
    if (
        not elements
        or elements > _FEW_ELEMENTS
        or count < _MANY_UPDATES * elements * kernel.launches
    ):
        return
    queueing = count * _IN_TURN.get(report.device.kind, 0.0)
    if report.device.kind == "gpu":
        if ir.is_integer(atomics[0].target.type):
            if not isinstance(var.type, ir.Scalar):
                return  # each gang has a copy of it already: see schedule/tallies.py
            queueing /= _WARP
        queueing /= elements
    saves = min(queueing, 0.9 * kernel.seconds)
    if not (_LEAST_SHARE <= queueing / kernel.seconds <= _MOST_SHARE and run.is_worthwhile(saves)):
        return
    what = (
        f"`{var.name}`"
        if isinstance(var.type, ir.Scalar)
        else f"{counted(elements, 'element')} of `{var.name}`"
    )
    message = (
        f"Up to {count // kernel.launches:,} atomic updates in a launch go to {what}, so the "
        "threads wait for each other."
    )
    cure = _reduction(run, site, var, atomics, elements)
    yield Diagnostic(
        "contended-atomic", "advice", atomics[0].pos, message, var.name, cures=(cure,), saves=saves
    )


def _elements(run: Run, var: ir.Var, atomics: list[ir.Atomic]) -> int | None:
    """How many there are to update, by the array's type or by its copies in the run."""
    each = ir.align_of(atomics[0].target.type)
    if not isinstance(var.type, ir.Pointer | ir.View):
        if size := ir.constant_of(ir.size_of(var.type)):
            return size // each
    copies = (t for t in run.report.transfers if t.variable.lower() == var.name.lower())
    return max((t.bytes // t.count // each for t in copies), default=None)


def _reduction(run: Run, site: Site, var: ir.Var, atomics: list[ir.Atomic], elements: int) -> Cure:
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
    loops = (
        loop for loop in ir.find(site.body, ir.Loop) if set(atomics) & set(ir.find(loop, ir.Atomic))
    )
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
                return spelt(run, directive, operand)
    return None
