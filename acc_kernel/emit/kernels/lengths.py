"""A limit on the length of an array that is declared inside loops.

    do k = 1, n - 1
      a(k+1:n, k) = a(k+1:n, k) / a(k, k)      ! needs a temporary of n - k elements

The launcher cannot know `k`, and the device's heap is hundreds of times slower than the memory that
a launcher provides. So the array gets room for the most that it needs on any trip.
"""

from __future__ import annotations

from ... import ir
from ...analysis.effects import EffectTable, root_of
from ...ir.loops import counters_in, crossings
from ...ir.trips import start_of, stop_of
from ...schedule.loops import is_signed


def longest(declaration: ir.Declare, body: ir.Block, effects: EffectTable) -> ir.Expr | None:
    """Its innermost elements at most, with the counters of the loops around it left out."""
    loops = [loop for loop in ir.find(body, ir.Loop) if declaration in ir.walk(loop.body)]
    named = _named_beside(declaration, body, effects)
    length: ir.Expr = ir.Const(1, type=ir.LONG)
    type = declaration.var.type
    while isinstance(type, ir.Array):
        for extent in (dim.extent and ir.substitute(dim.extent, named) for dim in type.dims):
            for loop in reversed(loops):
                if extent and loop.var in ir.free_variables(extent):
                    is_reached = _is_on_every_trip(declaration, loop)
                    extent = _at_either_end(extent, loop, effects) if is_reached else None
            if extent is None:
                return None
            length = ir.binary("*", length, _larger(extent, ir.integer(0)))
        type = type.element
    return length


def _named_beside(
    declaration: ir.Declare, body: ir.Block, effects: EffectTable
) -> dict[ir.Var, ir.Expr]:
    """The integers that its own block defines once. C keeps an array's extents in such."""
    parts = [
        p for block in ir.find(body, ir.Block) if declaration in block.body for p in block.body
    ]
    changed: set[ir.Var | None] = {*counters_in(body), *effects(body).escapes}
    changed |= {root_of(place)[0] for place in ir.changed_places(body)}
    changed |= {var for call in ir.find(body, ir.Call) for var in effects(call).writes}
    named: dict[ir.Var, ir.Expr] = {}
    for part in parts:
        if isinstance(part, ir.Declare) and part.init and ir.is_integer(part.var.type):
            if not (part.var.by_reference or part.var in changed):
                named[part.var] = ir.cast(ir.substitute(part.init, named), part.var.type)
    return named


def _is_on_every_trip(declaration: ir.Declare, loop: ir.Loop) -> bool:
    """Otherwise the loop's ends might ask for far more than the program ever does."""
    choices = (each for each in ir.walk(loop.body) if isinstance(each, ir.If | ir.Switch))
    is_chosen = any(declaration in ir.walk(choice) for choice in choices)
    return not (is_chosen or crossings(loop.body, loop.body))


def _at_either_end(extent: ir.Expr, loop: ir.Loop, effects: EffectTable) -> ir.Expr | None:
    bound = effects(loop.stop)
    is_fixed = bound.pure and bound.reads.isdisjoint(effects(loop).writes)
    is_counted = is_signed(ir.ref(loop.var)) and is_signed(loop.stop) and loop.compare != "!="
    if not (is_fixed and is_counted and _is_convex(extent, loop.var)):
        return None
    ends = (ir.cast(end, loop.var.type) for end in (start_of(loop), stop_of(loop)))
    return _larger(*(ir.substitute(extent, {loop.var: end}) for end in ends))


def _larger(a: ir.Expr, b: ir.Expr) -> ir.Expr:
    x, y = ir.constant_of(a), ir.constant_of(b)
    if x is not None and y is not None:
        return ir.Const(max(x, y), type=ir.LONG)
    return ir.Intrinsic("max", (ir.cast(a, ir.LONG), ir.cast(b, ir.LONG)), type=ir.LONG)


def _is_convex(expr: ir.Expr, var: ir.Var, may_bend: bool = True) -> bool:
    """Whether it is linear in `var`, or the greater of such values, and so greatest at an end."""
    if var not in ir.free_variables(expr):
        return True
    match expr:
        case _ if not is_signed(expr):
            return False
        case ir.Ref():
            return True
        case ir.Cast(operand):
            return _is_convex(operand, var, may_bend)
        case ir.Intrinsic("max", arguments) if may_bend:
            return all(_is_convex(each, var) for each in arguments)
        case ir.Binary("+" | "-" as op, a, b):
            return _is_convex(a, var, may_bend) and _is_convex(b, var, may_bend and op == "+")
        case ir.Binary("*", a, b) if ir.constant_of(a) or ir.constant_of(b):
            return _is_convex(a, var, False) and _is_convex(b, var, False)
    return False
