"""On the host, `b = a` gives an allocatable `b` the shape of `a`. A device cannot allocate.

So before a region starts, its glue checks that no such assignment would have to. Those that
the host cannot judge are left to the test that `assignments` puts before each one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ... import ir
from ...ir.loops import counters_in
from . import expressions, glue
from .assignments import is_allocatable, sides
from .context import Context
from .designators import describe
from .syntax import Item
from .values import Elements


def checks(cx: Context, items: Sequence[Item], body: ir.Block) -> Iterator[str]:
    """Check the shapes of the assignments that are sure to run, where the host knows them."""
    changed = counters_in(body)
    changed |= {n.target.var for n in ir.find(body, ir.Assign) if isinstance(n.target, ir.Ref)}
    for item in (item for item in items if item.kind == "assignment_statement"):
        left, right = sides(item)
        if not is_allocatable(cx, left):
            continue
        with cx.nested():
            value = expressions.value(cx, right)
        if isinstance(value, Elements):
            known = (changed.isdisjoint(ir.free_variables(extent)) for extent in value.shape)
            extents = [_text(cx, e) if k else None for e, k in zip(value.shape, known, strict=True)]
            yield from glue.conforming(describe(cx, left.text, left.pos), extents, left.pos)


def _text(cx: Context, expr: ir.Expr) -> str | None:
    match expr:
        case ir.Const(int() as value):
            return f"({value}_8)"
        case ir.Ref(var) if ir.is_integer(var.type):
            return cx.texts.get(var)
        case ir.Bound(ir.Ref(var), dim, "lower" | "extent" as which) if var in cx.texts:
            array = describe(cx, cx.texts[var], cx.pos)
            return array.inquire("lbound", dim) if which == "lower" else array.extent(dim)
        case ir.Binary("+" | "-" | "*" | "/" as op, left, right):
            sides = _text(cx, left), _text(cx, right)
            return f"({sides[0]} {op} {sides[1]})" if all(sides) else None
    return None
