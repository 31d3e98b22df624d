"""The part of a launcher that applies the data clauses which the user left out.

An array `double a[8][4]` that no clause names gets `copy(a[0:8][0:4])`, as the specification says.
What a region reaches through a pointer in memory, as in `s.x[i]`, gets the section that its
subscripts imply.
"""

from __future__ import annotations

from ... import ir
from ...ir.show import show
from ...ir.slots import OperandSlots, SectionSlots, capture_slots
from ...schedule.linking import identity
from ...schedule.targets import Target, followed, targets_of
from ...schedule.variables import Variable
from .clauses import flags_that_hold
from .compute import ComputeLauncher


def implicit_clauses(out: ComputeLauncher) -> None:
    for operand in out.directive.operands("reduction"):
        variable = out.region.variables.get(identity(operand.var)) if operand.var else None
        is_section = operand.sections and isinstance(operand.expr, ir.Ref)
        if variable and is_section and not variable.clause:
            out.apply(operand, "COPY", ["IMPLICIT"])
            variable.clause = "copy"
    for key, variable in out.region.variables.items():
        for target in targets_of(out.region, variable):
            _map_target(out, target)
            out.implied.update([variable] if isinstance(target.base, ir.Ref) else [])
        if variable.implicit in ("copy", "copyin") and not variable.clause:
            _whole(out, variable, out.host.slots[key])


def _whole(out: ComputeLauncher, variable: Variable, slots: str) -> None:
    """The clause that the specification implies for an array or a struct."""
    type, sections = variable.var.type, []
    if isinstance(type, ir.Pointer) or (isinstance(type, ir.View) and type.assumed_size):
        return
    size = out.size_of(type.element if isinstance(type, ir.View) else ir.innermost(type))
    if isinstance(type, ir.View):
        for lower, extent, stride in capture_slots(slots + "[{}]", 0, type.rank).dimensions:
            sections.append(SectionSlots(lower, lower, extent, stride))
    while isinstance(type, ir.Array):
        step = out.size_of(type.element)
        for dim in type.dims:
            first, count = (out.known(e, hint=True) for e in (dim.lower, dim.extent))
            if not (first and count and step):
                return
            sections.append(SectionSlots(first, first, count, step))
            step = f"{step} * {count}"
        type = type.element
    if size and variable.implicit:
        out.implied.add(variable)
        values = OperandSlots(f"{slots}[0]", "0", size, sections)
        out.apply_implicit(variable.var.name, variable.implicit, [], values)


def _map_target(out: ComputeLauncher, target: Target) -> None:
    """Maps a section from `schedule/targets.py`, unless the program has mapped the way to it."""
    host, base = out.host, target.base
    sections = target.sections or ((ir.integer(0), ir.integer(-1)),)
    bounds, part = [], base
    for first, last in sections:
        part = ir.Index(part, (first,), type=ir.element_of(part.type))
        size = ir.bytes_in(part.type)
        count = f"acc_max({host.operand(last)} - {host.operand(first)} + 1, 0)"
        bounds.append(SectionSlots("0", host.operand(first), count, str(size)))
    is_pointer = isinstance(base.type, ir.Pointer)
    anchor = base
    if isinstance(base, ir.Ref):
        anchor = ir.Index(base, (sections[0][0],), type=ir.element_of(base.type))
    read = [place for end in (*sum(sections, ()), anchor) for place in followed(end)]
    tests = [f"acc_rt_whereabouts(region, {host.location(p)})" for p in dict.fromkeys(read)]
    tests.append(f"acc_rt_whereabouts(region, {host.location(anchor)}) == ACC_ABSENT")
    place = host.location(base)
    address, pointer = (f"*(acc_slot *){place}", place) if is_pointer else (place, "0")
    out.lines.append(f"if ({' && '.join(tests)}) {{")
    for end in sum(sections, ()):
        out.assume(end)
        numbers = (n for n in ir.find(end, ir.Expr) if isinstance(n, ir.Member | ir.Index))
        out.lines += [out.assumption(number) for number in numbers if ir.is_integer(number.type)]
    out.apply_implicit(
        show(base, out.region.language),
        "copy" if target.writes else "copyin",
        flags_that_hold(INFERRED=True, ESTIMATED=not target.exact),
        OperandSlots(address, pointer, bounds[-1].stride, bounds),
        indirect=(1 << len(sections)) - 2,  # every section but the first
    )
    out.lines.append("}")
