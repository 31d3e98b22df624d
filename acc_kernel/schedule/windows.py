"""Short loops around a place that moves, as in a blur or a search of the neighbouring cells.

    for (j = max(y-1, 0); j <= y+1; j++) sum += a[j];

runs at most three times, though its bounds differ from one `y` to the next. A tile's iterations
can share one loop only if its bounds are the same for them all, so in a tile it becomes

    for (d = -1; d <= 1; d++) if (y+d >= 0) sum += a[y+d];
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import product
from typing import NamedTuple

from .. import ir
from ..analysis.effects import EffectTable
from ..ir.trips import start_of, step_of, trips_of, value_at


class Window(NamedTuple):
    """The values from `centre + first` to `centre + last`, less those beyond the edges."""

    centre: ir.Var
    first: int
    last: int
    low_edge: ir.Expr | None
    high_edge: ir.Expr | None  # as the loop compares with it


def window_of(loop: ir.Loop) -> Window | None:
    is_upward = loop.compare in ("<", "<=", "do") and ir.constant_of(loop.step) == 1
    if not is_upward or {loop.var.type, loop.start.type, loop.stop.type} != {ir.INT}:
        return None
    for (start, low), (stop, high) in product(_ends(loop.start, ">"), _ends(loop.stop, "<")):
        first, last = _offset(start), _offset(stop)
        if first and last and first[0] is last[0]:
            return Window(*first, last[1] - (loop.compare == "<"), low, high)
    return None


def _ends(bound: ir.Expr, keeps: str) -> Iterator[tuple[ir.Expr, ir.Expr | None]]:
    """Each way to read it as an end and an edge. `keeps` is ">" for a maximum, and else "<"."""
    names = ("max", "larger") if keeps == ">" else ("min", "smaller")
    match bound:
        case ir.Intrinsic(name, (a, b)) if name in names:
            yield from ((a, b), (b, a))
        case ir.Conditional(ir.Binary("<" | "<=" | ">" | ">=" as op, left, right), a, b):
            if (a, b) == ((left, right) if op[0] == keeps else (right, left)):
                yield from ((a, b), (b, a))
        case _:
            yield bound, None


def _offset(expr: ir.Expr) -> tuple[ir.Var, int] | None:
    """It as an `int` variable and a constant, as in `y - 1`."""
    match expr:
        case ir.Ref(var) if var.type == ir.INT:
            return var, 0
        case ir.Binary("+" | "-" as op, left, right) if expr.type == ir.INT:
            if (found := _offset(left)) and (more := ir.constant_of(right)) is not None:
                return found[0], found[1] + (more if op == "+" else -more)
    return None


def centred(loop: ir.Loop, window: Window, own: Set[ir.Var], effects: EffectTable) -> ir.Stmt:
    """The loop with constant bounds, if that is the same. Only the iteration reaches its `own`."""
    done, bounds = effects(loop), ir.Block((ir.Eval(loop.start), ir.Eval(loop.stop)))
    named = {loop.var, *ir.free_variables(bounds)}
    changed = effects(loop.body).writes | done.writes_through | {loop.var}
    is_fixed = effects(bounds).pure and not effects(bounds).reads_through
    is_fixed &= changed.isdisjoint(effects(bounds).reads) and not ir.find(bounds, ir.Index)
    is_seen = not named.isdisjoint(done.escapes) or any(var.by_reference for var in named)
    leaves = any(isinstance(node, ir.Call | ir.Break | ir.Goto) for node in ir.walk(loop))
    if not (is_fixed and {loop.var, window.centre} <= own) or is_seen or leaves:
        return loop
    offset = ir.Var(f"{loop.var.name}_offset", ir.INT)
    place = ir.binary("+", ir.ref(window.centre), ir.ref(offset))
    body = ir.substitute(loop.body, {loop.var: place})
    if loop.var in ir.free_variables(body):  # in the bounds of a type
        return loop
    below = "<" if loop.compare == "<" else "<="
    for test, edge in ((below, window.high_edge), (">=", window.low_edge)):
        if edge:
            body = ir.Block((ir.If(ir.binary(test, place, edge), body, pos=loop.pos),))
    first, last, one = map(ir.integer, (window.first, window.last, 1))
    fixed = ir.Loop(offset, first, "<=", last, one, body, declares=True, pos=loop.pos)
    if loop.declares:
        return fixed
    final = value_at(loop, start_of(loop), step_of(loop), trips_of(loop))
    return ir.Block((fixed, ir.assign(ir.ref(loop.var), final, loop.pos)), pos=loop.pos)
