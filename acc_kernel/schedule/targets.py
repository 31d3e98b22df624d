"""Implicit sections that only a look into the host's memory can settle.

These are the rows of a `T **a`, what a member such as `s.x` points to, and an array whose loop
ends at a member such as `p->n`. NVIDIA's compiler infers them all, so courses leave them out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import holds_address
from ..analysis.memory.extents import reach_of
from ..analysis.memory.spans import is_dense
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.places import Element, Follow, Step
from ..analysis.symbolic.poly import Poly, apply, to_expr
from ..ir.program import Capture
from .linking import identity
from .variables import Variable

if TYPE_CHECKING:
    from .regions import Region


@dataclass(frozen=True)
class Target:
    """`base[first:count]...`: each section but the last is of pointers."""

    base: ir.Expr
    sections: tuple[tuple[ir.Expr, ir.Expr], ...]  # each one's first and last; none if unknown
    writes: bool
    exact: bool  # every row is touched at both ends; else the sections are over-estimates


def targets_of(region: Region, variable: Variable) -> list[Target]:
    """The longest paths come first, so that each finds the way to it still absent."""
    settings, var = region.schedules.settings, variable.var
    if settings.strict or settings.managed or settings.device == "multicore":
        return []
    if region.language == "fortran" or variable.implicit not in ("copy", "copyin"):
        return []
    if variable.clause or not _is_readable(region, ir.ref(var)):
        return []
    accesses = region.facts.by_root.get(var, [])
    if None in region.facts.by_root or any(a.place.vague or _moves_pointer(a) for a in accesses):
        return []
    groups: dict[ir.Expr, list[tuple[Access, list[Element]]]] = {}
    for access in accesses:
        if found := _split(ir.ref(var), access.place.path):
            groups.setdefault(found[0], []).append((access, found[1]))
    targets = []
    for base, group in groups.items():
        rank = max(len(elements) for _, elements in group)
        is_root = isinstance(base, ir.Ref)
        if is_root and rank == 1 and (not variable.is_address or region.extent(variable)):
            continue
        sections = [_section(region, group, at) for at in range(rank)]
        known = tuple(filter(None, sections)) if all(sections) else ()
        if known or not is_root:
            writes = any(access.writes for access, _ in group)
            targets.append(Target(base, known, writes, not known or _is_exact(group, rank)))
    return sorted(targets, key=lambda target: -sum(1 for _ in ir.walk(target.base)))


def _moves_pointer(access: Access) -> bool:
    return access.writes and holds_address(access.expr.type)


def _split(base: ir.Expr, path: Sequence[Step]) -> tuple[ir.Expr, list[Element]] | None:
    """`p->a[i][j].x` is `p->a` and its two subscripts. None if the way to it has a subscript."""
    last = max((at for at, step in enumerate(path) if isinstance(step, Follow)), default=-1)
    start = max((at + 1 for at in range(last) if isinstance(path[at], str)), default=0)
    for step in path[:start]:
        if isinstance(step, Element):
            at = step.offset and step.offset.constant
            if at is None or not _is_flat(base.type):
                return None
            base = ir.Index(base, (ir.integer(at),), type=ir.element_of(base.type))
        elif isinstance(step, str):
            if (field := ir.field_of(base.type, step)) is None:
                return None
            base = ir.Member(base, step, type=field.type)
    elements = [step for step in path[start : last + 2] if isinstance(step, Element)]
    type = base.type
    for _ in elements:
        if not _is_flat(type):
            return None
        type = ir.element_of(type)
    return (base, elements) if last >= 0 and ir.bytes_in(type) else None


def _is_flat(type: ir.Type) -> bool:
    return isinstance(type, ir.Pointer | ir.Array) and not isinstance(ir.element_of(type), ir.Array)


def _is_exact(group: list[tuple[Access, list[Element]]], rank: int) -> bool:
    """Whether each access sweeps the same box, which is empty if any of its loops is."""
    boxes = set()
    for access, elements in group:
        if len(elements) < rank:  # it only fetches the pointer to a row
            continue
        reach = reach_of(access.scopes, access.conditions)
        offsets = [element.offset for element in elements if element.offset]
        counters = sorted(atom for offset in offsets for atom in offset.atoms() if atom.depth)
        limits = (limit for bounds in reach.bounds.values() for limit in bounds)
        rectangular = all(limit and not limit.depth for limit in limits)
        if access.conditions or not (reach.sure and rectangular):
            return False
        if len(offsets) < rank or counters != sorted(reach.bounds):
            return False
        if not all(is_dense(offset, reach.limits) for offset in offsets):
            return False
        boxes.add(tuple(map(reach.ends, offsets)))
    return len(boxes) == 1


def _section(
    region: Region, group: list[tuple[Access, list[Element]]], at: int
) -> tuple[ir.Expr, ir.Expr] | None:
    ends: list[tuple[Poly, Poly]] = []
    for access, elements in group:
        if at >= len(elements):
            continue
        reach, offset = reach_of(access.scopes, access.conditions), elements[at].offset
        if offset is None or (found := reach.ends(offset)) is None:
            return None
        ends.append(found)
    first, last = (
        _on_host(region, reduce(lambda a, b: apply(name, a, b), values))  # noqa: B023
        for name, values in zip(("min", "max"), zip(*ends, strict=True), strict=True)
    )
    return (first, last) if first and last else None


def _on_host(region: Region, value: Poly) -> ir.Expr | None:
    for atom in value.all_atoms():
        if atom.op.startswith("load"):
            if atom.expr is None or not _is_readable(region, atom.expr):
                return None
        elif atom.op in ("/", "%"):
            if not atom.args[1].constant:
                return None
        elif atom.op not in ("min", "max"):
            if not atom.at_launch or region.host.value(atom.expr, hint=True) != atom.expr:
                return None
    return to_expr(value, for_launch=False)


def _is_readable(region: Region, expr: ir.Expr) -> bool:
    """Whether the launcher can follow it from a variable of the host's."""
    match expr:
        case ir.Ref(var):
            variable = region.variables.get(identity(var))
            source = variable and variable.source
            given = isinstance(source, Capture) and source.by_value
            moves = isinstance(var.type, ir.Pointer) and var in region.host.assigned
            return bool(source) and not (given or moves)
        case ir.Member(base) if isinstance(base.type, ir.Struct):
            return not ir.bits_of(expr) and _is_readable(region, base)
        case ir.Index(base, (subscript,)) if ir.constant_of(subscript) is not None:
            return _is_flat(base.type) and _is_readable(region, base)
    return False


def followed(expr: ir.Expr) -> Iterator[ir.Expr]:
    """The elements that it reaches through a pointer, in the order of evaluation."""
    for child in ir.children(expr):
        assert isinstance(child, ir.Expr)
        yield from followed(child)
    if isinstance(expr, ir.Index) and isinstance(expr.base.type, ir.Pointer):
        yield expr
