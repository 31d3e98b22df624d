"""What an expression lowers to: an IR expression if it is a scalar, else `Elements`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

from ... import ir
from ...diagnostics import NOWHERE, Pos
from ...ir.frozen import statically_frozen

ONE, ZERO = ir.integer(1), ir.integer(0)
LOGICAL = ir.Scalar("logical", 4)
CHARACTER = ir.Scalar("uint", 1)  # of length one; Fortran has no other unsigned type
TEXT = ir.Pointer(ir.CHAR)  # the type of a character literal
LONGEST_TABLE = 65536

Indices = Sequence[ir.Expr]


@statically_frozen()
class Elements:
    """An array value, as a recipe for its element at given offsets from the first.

    `at` may add statements to the block being lowered. An extent may be negative.
    """

    type: ir.Type
    shape: tuple[ir.Expr, ...]
    at: Callable[[Indices], ir.Expr]
    starts: tuple[ir.Expr, ...] = ()  # the subscripts of its first element, if it has any
    whole: ir.Expr | None = None  # the array itself, if it is no section
    strides: tuple[ir.Expr, ...] = ()  # in elements, if it lies in memory at regular steps
    contiguous: bool | None = False  # None if only the run can tell
    named: bool = False  # its lower bounds are `starts`, not ones

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def lowers(self) -> tuple[ir.Expr, ...]:
        return self.starts if self.named else (ONE,) * self.rank

    def first(self) -> ir.Expr:
        """The address of its first element."""
        pointer = ir.Pointer(self.type)
        if self.whole and isinstance(self.whole.type, ir.View):
            return ir.Intrinsic("first", (self.whole,), type=pointer, pos=self.whole.pos)
        return address(self.at([ZERO] * self.rank))

    def view(self, type: ir.Type, lowers: Indices) -> ir.Expr:
        if self.whole and self.whole.type == type and tuple(lowers) == self.starts:
            return self.whole
        extents = tuple(map(at_least_zero, self.shape))
        return ir.MakeView(self.first(), tuple(lowers), extents, self.strides, type=type)

    def size(self) -> ir.Expr:
        size: ir.Expr = ONE
        for extent in self.shape:
            size = ir.binary("*", size, at_least_zero(extent))
        return size

    def items(self) -> list[ir.Expr] | None:
        """All its elements, in order, if their number is a modest constant."""
        count = ir.constant_of(self.size())
        if count is None or count > LONGEST_TABLE:
            return None
        ranges = [range(ir.constant_of(extent) or 0) for extent in reversed(self.shape)]
        return [self.at([*map(ir.integer, at[::-1])]) for at in itertools.product(*ranges)]


Value = ir.Expr | Elements


def rank_of(value: Value) -> int:
    return value.rank if isinstance(value, Elements) else 0


def element(value: Value, at: Indices) -> ir.Expr:
    return value.at(at) if isinstance(value, Elements) else value


def address(designator: ir.Expr) -> ir.Expr:
    pointer = ir.Pointer(designator.type)
    return pointer_behind(designator) or ir.AddressOf(designator, type=pointer, pos=designator.pos)


def pointer_behind(value: ir.Expr) -> ir.Expr | None:
    """The IR pointer of a scalar that is a Fortran pointer, allocatable or optional."""
    if isinstance(value, ir.Index) and isinstance(value.base.type, ir.Pointer):
        return value.base
    return None


def stored(expr: ir.Expr, lowers: Sequence[int | None] = (), dense: bool = False) -> Value:
    """The value of a variable or component. `lowers` and `dense` add to what a view's type says."""
    type = expr.type
    strides: list[ir.Expr]
    if isinstance(type, ir.Pointer):
        return ir.Index(expr, (ZERO,), type=type.to, pos=expr.pos)
    if isinstance(type, ir.Array):
        starts = [dim.lower for dim in type.dims]
        shape = [dim.extent or ZERO for dim in type.dims]
        strides = dense_strides(shape)
    elif isinstance(type, ir.View):
        dims = range(type.rank)
        known = [*lowers, *[None] * type.rank]
        starts = [
            ir.Bound(expr, d, "lower") if lower is None else ir.integer(lower)
            for d, lower in zip(dims, known, strict=False)
        ]
        shape = [ir.Bound(expr, d, "extent") for d in dims]
        strides = [ir.Bound(expr, d, "stride") for d in dims]
        strides[0] = ONE if type.contiguous else strides[0]
    else:
        return expr

    def at(offsets: Indices) -> ir.Expr:
        subscripts = tuple(map(add, offsets, starts))
        return ir.Index(expr, subscripts, type=ir.element_of(type), pos=expr.pos)

    contiguous = True if dense or isinstance(type, ir.Array) else None
    return Elements(
        type.element, tuple(shape), at, tuple(starts), expr, tuple(strides), contiguous, True
    )


def dense_strides(shape: Indices) -> list[ir.Expr]:
    strides: list[ir.Expr] = [ir.Const(1, type=ir.LONG)]
    for extent in shape[:-1]:
        strides.append(ir.binary("*", strides[-1], extent))
    return strides


def flat_offset(offsets: Indices, shape: Indices) -> ir.Expr:
    total = offsets[-1]
    for offset, extent in zip(offsets[-2::-1], shape[-2::-1], strict=True):
        total = add(offset, ir.binary("*", total, extent))
    return total


def at_least_zero(extent: ir.Expr) -> ir.Expr:
    if (value := ir.constant_of(extent)) is not None:
        return ir.integer(max(value, 0))
    if isinstance(extent, ir.Bound) or (isinstance(extent, ir.Intrinsic) and ZERO in extent.args):
        return extent
    return ir.Intrinsic("max", (extent, ir.cast(ZERO, extent.type)), type=extent.type)


def trips(first: ir.Expr, last: ir.Expr, step: ir.Expr) -> ir.Expr:
    if ir.constant_of(step) == -1:
        return add(subtract(first, last), ONE)
    return ir.binary("/", add(subtract(last, first), step), step)


def add(left: ir.Expr, right: ir.Expr) -> ir.Expr:
    return ir.gathered(ir.binary("+", left, right))


def subtract(left: ir.Expr, right: ir.Expr) -> ir.Expr:
    return ir.gathered(ir.binary("-", left, right))


def offsets_at(flat: ir.Expr, shape: Indices) -> list[ir.Expr]:
    """The inverse of `flat_offset`."""
    offsets = []
    for extent in shape[:-1]:
        offsets.append(ir.binary("%", flat, extent))
        flat = ir.binary("/", flat, extent)
    return [*offsets, flat]


def null_view(type: ir.View) -> ir.Expr:
    null = ir.Const(0, type=ir.Pointer(type.element))
    return ir.MakeView(null, (ONE,) * type.rank, (ZERO,) * type.rank, (ONE,) * type.rank, type=type)


def literal(text: str, pos: Pos = NOWHERE) -> ir.Expr:
    return ir.String(text.encode("utf-8", "surrogateescape"), type=TEXT, pos=pos)
