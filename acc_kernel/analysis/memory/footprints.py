"""The parts of arrays that host statements, clauses and compute regions touch, in common terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from ... import ir
from ...diagnostics import Pos
from ...ir.directives import Operand
from ...ir.host import Use
from ...ir.show import show
from ..region import RegionFacts
from ..symbolic.accesses import Access, Opaque
from ..symbolic.places import Element
from ..symbolic.poly import ONE, ZERO, Poly, Steps, apply, new_atom, poly, to_expr
from ..symbolic.ranges import loop_limits
from .extents import Reach
from .spans import SOMEWHERE, WHOLE, Range, Span, swept

Key = tuple[ir.Var, tuple[str, ...]]  # a variable, and the members that lead to an array in it


@dataclass(frozen=True)
class Footprint:
    """`certain`: it happens and, if it is a read, sees what was there before the region."""

    key: Key
    find_span: Callable[[], Span]  # to be called before the host changes any variable
    writes: bool
    pos: Pos
    certain: bool = True
    used: bool = False  # a write that the region itself goes on to read

    @cached_property
    def span(self) -> Span:
        """It is costly, and that of a read matters only where the two copies may differ."""
        return self.find_span()


def key_of(operand: Operand) -> Key | None:
    members: list[str] = []
    expr = operand.expr
    while isinstance(expr, ir.Member | ir.Index):
        members[:0] = [expr.name] if isinstance(expr, ir.Member) else []
        expr = expr.base
    return (operand.var, tuple(members)) if operand.var else None


class HostScalars:
    """Integer expressions of the host. A variable stands for a new unknown after each write."""

    def __init__(self, fortran: bool) -> None:
        self.fortran = fortran
        self.values: dict[ir.Var, Poly] = {}

    def change(self, var: ir.Var, depth: int = 0) -> None:
        self.values[var] = poly(new_atom("unknown", depth, ir.ref(var)))

    def count(self, var: ir.Var, first: ir.Expr | None, last: ir.Expr | None, depth: int) -> None:
        low, high = self.of(first), self.of(last)
        steps = Steps(low or ZERO, ONE, low, high)
        self.values[var] = poly(new_atom("counter", depth, ir.ref(var), steps))

    def of(self, expr: ir.Expr | None) -> Poly | None:
        if expr is None or not ir.is_integer(expr.type):
            return None
        if (constant := ir.constant_of(expr)) is not None:
            return poly(constant)
        match expr:
            case ir.Ref(var):
                return self._current(var)
            case ir.Cast(operand):
                return self.of(operand)
            case ir.Binary("+" | "-" | "*" | "/" as op, x, y) | ir.Intrinsic(
                "min" | "max" as op, (x, y)
            ):
                a, b = self.of(x), self.of(y)
                if a and b and op in "+-*":
                    return a + b if op == "+" else a - b if op == "-" else a * b
                return a and b and apply(op, a, b)
            case ir.Member() | ir.Bound() if len(used := ir.free_variables(expr)) == 1:
                return apply(f"load {show(expr, 'c')}", self._current(used[0]), expr=expr)
        return None

    def _current(self, var: ir.Var) -> Poly:
        if var not in self.values:
            self.change(var)
        return self.values[var]

    def section(self, operand: Operand) -> Span:
        """Where a bound is not known, the section is taken to reach the end of the array."""
        ranges: list[Range] = []
        for section in operand.sections:
            low = self.of(section.lower_expr)
            if low is None and section.lower is None and not self.fortran:
                low = ZERO
            count = ONE if section.single else self.of(section.count_expr)
            whole = section.lower is None and section.end is None
            ranges.append((None, None) if whole else (low, low and count and low + count - 1))
        return Span(tuple(reversed(ranges) if self.fortran else ranges))

    def use(self, use: Use, sure: bool) -> Span:
        subscripts = [self.of(subscript) for subscript in use.subscripts]
        varies = any(subscript is None or subscript.depth for subscript in subscripts)
        return swept(subscripts[:: -1 if self.fortran else 1], loop_limits, sure or not varies)

    def from_region(self, value: Poly | None) -> Poly | None:
        if value is None or any(atom.op == "unknown" for atom in value.all_atoms()):
            return None
        return self.of(to_expr(value, for_launch=False))

    def region(self, facts: RegionFacts) -> Iterator[Footprint]:
        blocks: dict[Key, list[Access]] = {}
        for access in facts.run.accesses:
            if (root := access.place.root) is not None and root not in facts.run.homes:
                members = tuple(step for step in access.place.path if isinstance(step, str))
                blocks.setdefault((root, members), []).append(access)
        for key, accesses in blocks.items():
            writes = [access for access in accesses if access.writes]
            last_read = max((a.time for a in accesses if not a.writes), default=-1)
            distinct = {(a.place, a.writes, a.scopes, a.conditions): a for a in reversed(accesses)}
            for access in reversed(distinct.values()):
                if access.is_scalar and not isinstance(key[0].type, ir.Scalar):
                    continue
                certain = access.writes or is_exposed(access, writes)
                used = access.writes and last_read > writes[-1].time
                span = partial(self._span, access)
                yield Footprint(key, span, access.writes, access.pos, certain, used)

    def _span(self, access: Access) -> Span:
        if access.is_scalar:
            return WHOLE
        path = access.place.path
        start = max((k + 1 for k, step in enumerate(path) if isinstance(step, str)), default=0)
        before, elements = (
            [step for step in part if isinstance(step, Element)]
            for part in (path[:start], path[start:])
        )
        if access.place.vague or any(e.offset != ZERO for e in before):
            return SOMEWHERE
        if any(not element.subscripts for element in elements):
            return SOMEWHERE
        reach = Reach(access.scopes, access.conditions)
        span = swept([p for e in elements for p in e.polys()], reach.limits, reach.sure)
        ranges = tuple((self.from_region(a), self.from_region(b)) for a, b in span.ranges)
        known = all(low and high for low, high in ranges)
        distance, length = map(self.from_region, span.rows or (None, None))
        return Span(
            ranges, span.fill if known else "some", distance and length and (distance, length)
        )


def is_exposed(read: Access, writes: list[Access]) -> bool:
    if any(isinstance(condition, Opaque) for condition in read.conditions):
        return False
    if read.conditions and not Reach(read.scopes, read.conditions).sure:
        return False
    return all(
        write.time > read.time
        and (write.place == read.place or not set(write.scopes) & set(read.scopes))
        for write in writes
    )
