"""Which loops are short, and which nest tightly enough to be shared out as one."""

from __future__ import annotations

from .. import ir
from ..analysis.effects import EffectTable, root_of
from ..ir.loops import declared_in, exits_from, flattened
from ..ir.trips import trips_of
from .plan import WARP, Nest

_FEW_TRIPS = 8  # not worth a team's barriers


def is_short(loop: ir.Loop) -> bool:
    trips = ir.constant_of(trips_of(loop))
    return trips is not None and trips <= _FEW_TRIPS


def is_unrolled(loop: ir.Loop) -> bool:
    """Whether it has too few trips to fill a warp, so few that a GPU's compiler writes them out."""
    trips = ir.constant_of(trips_of(loop))
    return trips is not None and trips < WARP


def may_trap(expr: ir.Expr) -> bool:
    """Whether it may crash where the program would not have evaluated it."""
    return any(
        isinstance(node, ir.Index | ir.Call)
        or (
            isinstance(node, ir.Binary) and node.op in ("/", "%") and not ir.constant_of(node.right)
        )
        for node in ir.walk(expr)
    )


def _spares_members(loop: ir.Loop, expr: ir.Expr, effects: EffectTable) -> bool:
    """Whether `expr` reads only members, such as `g->n`, where the loop stores only elements."""
    if ir.find(expr, ir.Call) or any(
        isinstance(index.type, ir.Scalar) for index in ir.find(expr, ir.Index)
    ):
        return False
    read = {member.name for member in ir.find(expr, ir.Member)}
    for node in ir.walk(loop):
        match node:
            case ir.Call() | ir.Intrinsic() if effects(node).writes_through:
                return False
            case ir.Assign(target) | ir.Atomic(target) if root_of(target)[1]:
                named = isinstance(target, ir.Member) and target.name in read
                if named or not isinstance(target.type, ir.Scalar):
                    return False
    return True


def deepened(nest: Nest, effects: EffectTable) -> Nest | None:
    """The nest with one more loop, if that is all its body holds and its bounds never change."""
    parts = list(flattened(nest.body))
    while parts and isinstance(parts[-1], ir.Label):  # Fortran's `continue` at a loop's end
        if any(jump.name == parts[-1].name for jump in ir.find(nest.body, ir.Goto)):
            return None
        parts.pop()
    if not parts or not isinstance(inner := parts[-1], ir.Loop):
        return None
    done = effects(nest.loops[0])
    changing = (done.writes | done.writes_through) - declared_in(ir.Block(nest.setup))
    hoisted: list[ir.Stmt] = []
    sunk: list[ir.Declare] = []

    def is_fixed(expr: ir.Expr) -> bool:
        touched = changing & effects(expr).reads
        return effects(expr).pure and (
            not touched
            or (touched.isdisjoint(done.writes) and _spares_members(nest.loops[0], expr, effects))
        )

    for part in parts[:-1]:
        if not isinstance(part, ir.Declare) or part.var.by_reference:
            return None
        if part.init is None:
            sunk.append(part)
        elif part.var in effects(inner).writes or isinstance(part.var.type, ir.Array):
            return None
        elif is_fixed(part.init):
            hoisted.append(part)
            changing.discard(part.var)
        elif effects(part.init).pure and effects(part.init).reads.isdisjoint(
            changing - {loop.var for loop in nest.loops} - {d.var for d in sunk}
        ):
            sunk.append(part)
        else:
            return None
    if not all(map(is_fixed, (inner.start, inner.stop, inner.step))):
        return None
    if exits_from(inner, nest.body):
        return None
    body = ir.Block((*sunk, inner.body), pos=inner.body.pos) if sunk else inner.body
    return Nest((*nest.loops, inner), body, (*nest.setup, *hoisted))
