"""The part of a launcher that maps the sections of `schedule/targets.py`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import ir
from ...ir.show import show
from ...schedule.targets import Target, followed

if TYPE_CHECKING:
    from .mapping import Mapper


def map_target(out: Mapper, target: Target) -> None:
    """Only where the way to it is absent: what the program has put there itself is left alone."""
    host, base = out.host, target.base
    sections = target.sections or ((ir.integer(0), ir.integer(-1)),)
    slots, part = [], base
    for first, last in sections:
        part = ir.Index(part, (first,), type=ir.element_of(part.type))
        size = ir.constant_of(ir.size_of(part.type))
        count = f"acc_max({host.operand(last)} - {host.operand(first)} + 1, 0)"
        slots += ["0", host.operand(first), count, str(size)]
    is_pointer = isinstance(base.type, ir.Pointer)
    anchor = base
    if isinstance(base, ir.Ref):
        anchor = ir.Index(base, (sections[0][0],), type=ir.element_of(base.type))
    read = [place for end in (*sum(sections, ()), anchor) for place in followed(end)]
    tests = [f"acc_rt_whereabouts(region, {host.location(p)})" for p in dict.fromkeys(read)]
    tests.append(f"acc_rt_whereabouts(region, {host.location(anchor)}) == ACC_ABSENT")
    place = host.location(base)
    head = [f"*(acc_slot *){place}", place] if is_pointer else [place, "0"]
    operand = f"(acc_slot[]){{{', '.join([*head, slots[-1], *slots])}}}"
    out.lines.append(f"if ({' && '.join(tests)}) {{")
    for end in sum(sections, ()):
        out.assume(end)
        numbers = (n for n in ir.find(end, ir.Expr) if isinstance(n, ir.Member | ir.Index))
        out.lines += [out.assumption(number) for number in numbers if ir.is_integer(number.type)]
    out.item(
        show(base, out.region.language),
        "COPY" if target.writes else "COPYIN",
        ["IMPLICIT", "INFERRED", *([] if target.exact else ["ESTIMATED"])],
        len(sections),
        operand,
        indirect=(1 << len(sections)) - 2,
    )
    out.lines.append("}")
