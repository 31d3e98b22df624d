"""`portability`: uses of data that work here, and that the specification does not promise."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from .. import ir
from ..diagnostics import Cure, Diagnostic, Related
from ..ir.host import Invoke, Outline, Point, Use, flattened, sites_in
from ..ir.program import Site
from ..schedule.linking import Linked
from ..schedule.wording import listed


def undeclared_globals(linked: Linked, site: Site, told: set[str]) -> Iterator[Diagnostic]:
    """The globals of the region's routines that no `declare` names, unless already `told`."""
    assert site.body is not None
    for routine in () if site.directive.openmp else linked.reached(site.body):
        used = [
            var
            for var in ir.free_variables(routine.body)
            if var.link_name in linked.globals and not linked.globals[var.link_name].declared
            if not (var.constant or var.synthetic or var.link_name in told)
        ]
        if not used or routine.pos.file not in linked.sources:
            continue
        told.update(var.link_name for var in used if var.link_name)
        names = [var.name for var in used]
        message = (
            f"`{routine.name}` runs on the device and uses {listed(names)}, which no `declare` "
            "directive names. Other compilers refuse that."
        )
        cure = Cure(
            f"Put `declare create({', '.join(names)})` after the declaration, and "
            f"`update device({', '.join(names)})` after the host's assignments"
        )
        related = (Related(site.directive.pos, f"This region calls `{routine.name}`."),)
        yield Diagnostic("portability", "advice", routine.pos, message, names[0], related, (cure,))


def present_device_memory(outline: Outline) -> Iterator[Diagnostic]:
    """`present` clauses that name a pointer to memory from `acc_malloc`."""
    pointers = _device_pointers(outline)
    for site in sites_in(outline.steps) if pointers else ():
        for operand in site.directive.operands("present"):
            if operand.var in pointers and operand.base == operand.root:
                name, pos = operand.root, site.directive.pos
                message = (
                    f"`{name}` points to memory from `acc_malloc`, which is not in the present "
                    "table. Other compilers stop here, for want of its data."
                )
                title = f"Write `deviceptr({name})`"
                if isinstance(operand.var.type, ir.View):
                    title = f"Pass `{name}` to a procedure that names its dummy in `deviceptr`"
                cures = (Cure(title),)
                yield Diagnostic("portability", "advice", pos, message, name, cures=cures)


def _device_pointers(outline: Outline) -> set[ir.Var]:
    """The procedure's pointers that are given nothing but the result of `acc_malloc`."""
    steps = list(flattened(outline.steps))
    found = {
        after.var
        for call, after in itertools.pairwise(steps)
        if isinstance(call, Invoke) and call.name == "acc_malloc"
        if isinstance(after, Point) or (isinstance(after, Use) and after.mode == "write")
    }
    calls = {step.pos.line: step.name for step in steps if isinstance(step, Invoke)}
    for before, step in itertools.pairwise(steps):
        match before, step:
            case _, Point(var, _, pos) if calls.get(pos.line) != "acc_malloc":
                found.discard(var)
            # An outline leaves `call c_f_pointer(address, pointer)` out, but for its arguments.
            case Use(address, "lend", pos), Use(pointer, "lend", other) if pos.line == other.line:
                if address in found and isinstance(pointer.type, ir.View) and pos.line not in calls:
                    found.add(pointer)
    return found
