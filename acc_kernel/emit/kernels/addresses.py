"""An element's address as a common part and a short distance from it, for a GPU.

    a[(i-1)*n + j+1]      becomes      (a + ((Long)i * n + j) - n)[1]

The CUDA compiler cannot see that two `int` subscripts are neighbours once it has widened them, and
spends four or five instructions on each address. In this form a stencil's accesses share one
address for each row, and the rest is a constant in the load. A tile's iterations are distances from
its first one too, and so are the trips of a short loop inside it. A variable such as
`at = i*n + j` is taken apart like its definition.
Only signed arithmetic is taken apart, since that may not overflow. Where the launcher has found an
array to be small, the common part and the rows are worked out in 32 bits, by `acc::near`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ... import ir
from ...analysis.effects import EffectTable
from ...schedule.linking import identity
from ...schedule.memory import array_of
from ..expressions import Expressions

_ZERO = ir.Const(0, type=ir.LONG)
_MOST_NEAR = 1 << 30  # see `acc::near`
MOST_COUNT = 1 << 10  # the size of a short loop's variable that counts as a distance


class _Split(NamedTuple):
    """The sum of its three parts, which are all 64 bits wide."""

    common: ir.Expr
    rows: ir.Expr = _ZERO  # a distance that is known only at run time
    near: ir.Expr = _ZERO  # a constant, or one as soon as short loops are unrolled

    @property
    def is_whole(self) -> bool:
        return _is_zero(self.rows, self.near)


def element(out: Expressions, index: ir.Index) -> str | None:
    """The element as C++, or None if there is nothing to take apart."""
    subscripts = [*index.subscripts]
    inner = index
    while isinstance(inner.base, ir.Index) and isinstance(inner.base.type, ir.Array):
        inner = inner.base
        subscripts += inner.subscripts
    if ir.assigns_or_calls(*subscripts):
        return None
    first, offset = _flattened(out, index)
    split, var = _split(out, offset), array_of(index)
    if var and out.bindings[identity(var)].small and _most(split.near) < _MOST_NEAR:
        parts = [
            _wide("+", split.common, split.rows),
            *([] if _is_zero(split.near) else [split.near]),
        ]
        return f"acc::near({', '.join([first, *(out.value(_bare(part)) for part in parts)])})"
    parts = [part for part in split if not _is_zero(part)] or [_ZERO]
    *before, last = map(_bare, parts)
    if before:
        first = f"({' + '.join([first, *map(out.operand, before)])})"
    return f"{first}[{out.value(last)}]"


def index_defined_by(
    statement: ir.Stmt, body: ir.Block, effects: EffectTable
) -> tuple[ir.Var, ir.Expr] | None:
    """The integer that only this statement of the body sets, and its value."""
    match statement:
        case ir.Declare(var, ir.Expr() as value) | ir.Eval(ir.Assign(ir.Ref(var), value, None)):
            done = effects(value)
        case _:
            return None
    if var.type != value.type or not _is_signed(var.type) or var.by_reference or var in done.reads:
        return None
    is_set_again = any(var in effects(part).writes for part in _all_but(statement, body))
    return None if is_set_again else (var, value)


def _all_but(statement: ir.Stmt, node: ir.Node) -> Iterator[ir.Node]:
    """The largest parts of `node` that leave out the statement."""
    for child in ir.children(node):
        if child is not statement:
            is_around = any(each is statement for each in ir.walk(child))
            yield from _all_but(statement, child) if is_around else [child]


def _flattened(out: Expressions, index: ir.Index) -> tuple[str, ir.Expr]:
    """A pointer and one offset from it, for `a[i][j]` as for `a[k]`."""
    base, offset = index.base, out.offset_of(index)
    if isinstance(base, ir.Index) and isinstance(base.type, ir.Array):
        first, before = _flattened(out, base)
        return first, ir.binary("+", ir.cast(before, ir.LONG), ir.cast(offset, ir.LONG))
    return out.start_of(index), offset


def _bare(expr: ir.Expr) -> ir.Expr:
    """It without a widening, for a place where C++ widens it anyway."""
    if (value := ir.constant_of(expr)) is not None:
        return ir.integer(value)
    if isinstance(expr, ir.Cast) and expr.type == ir.LONG and ir.is_integer(expr.operand.type):
        return expr.operand if ir.align_of(expr.operand.type) < ir.LONG.size else expr
    return expr


def _wide(op: str, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    """An operation in 64 bits, with at most one cast for the reader."""
    if ir.constant_of(a) is not None or ir.constant_of(b) is not None:
        return ir.binary(op, a, b)
    return ir.binary(op, _bare(a), b) if _bare(b) is b else ir.binary(op, a, _bare(b))


def _most(near: ir.Expr) -> int:
    """A bound on the size of a distance, which is made of constants and short loops' variables."""
    if (value := ir.constant_of(near)) is not None:
        return abs(value)
    if isinstance(near, ir.Ref):
        return MOST_COUNT
    parts = [_most(part) for part in ir.children(near) if isinstance(part, ir.Expr)]
    return math.prod(parts) if isinstance(near, ir.Binary) and near.op == "*" else sum(parts)


def _is_zero(*parts: ir.Expr) -> bool:
    return all(ir.constant_of(part) == 0 for part in parts)


def _is_signed(type: ir.Type) -> bool:
    return type in (ir.INT, ir.LONG)


def _split(out: Expressions, expr: ir.Expr) -> _Split:
    wide = ir.cast(expr, ir.LONG)
    if ir.constant_of(wide) is not None:
        return _Split(_ZERO, near=wide)
    match expr:
        case ir.Ref(var) if origin := out.bindings[identity(var)].origin:
            return _Split(ir.cast(origin[0], ir.LONG), near=ir.cast(origin[1], ir.LONG))
        case ir.Ref(var) if definition := out.bindings[identity(var)].definition:
            parts = _split(out, definition)
            return _Split(wide) if parts == _Split(ir.cast(definition, ir.LONG)) else parts
        case ir.Cast(operand) if expr.type == ir.LONG and _is_signed(operand.type):
            return _split(out, operand)
        case ir.Binary("+" | "-" | "*" as op, left, right) if _is_signed(expr.type):
            if ir.is_integer(left.type) and ir.is_integer(right.type):
                a, b = _split(out, left), _split(out, right)
                if op != "*":
                    return _Split(*(_wide(op, x, y) for x, y in zip(a, b, strict=True)))
                return _product(a, b) or _Split(wide)
    return _Split(wide)


def _product(a: _Split, b: _Split) -> _Split | None:
    for moved, factor in ((a, b), (b, a)):
        if _is_zero(factor.common, factor.rows) and ir.constant_of(factor.near) is not None:
            return _Split(*(_wide("*", part, factor.near) for part in moved))
    if a.is_whole and b.is_whole:
        return _Split(_wide("*", a.common, b.common))
    # The factor is written twice, so it must be cheap. In `(i+1) * (n+2)` it is the second.
    moved, factor = (b, a) if a.is_whole else (a, b)
    by = _wide("+", _wide("+", factor.common, factor.rows), factor.near)
    if any(isinstance(node, ir.Index | ir.Intrinsic) for node in ir.walk(by)):
        return None
    return _Split(_wide("*", moved.common, by), _wide("*", _wide("+", moved.rows, moved.near), by))
