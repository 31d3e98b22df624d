"""Which loops are short, and which nest tightly enough to be shared out as one."""

from __future__ import annotations

from .. import ir
from ..analysis.effects import EffectTable, root_of
from ..ir.loops import declared_in, exits_from, flattened, statements
from ..ir.trips import trips_of
from .plan import WARP, Nest
from .windows import window_of

_TINY_BYTES = 64  # four such arrays take half of a thread's 128 registers
FEW_TRIPS = 8  # not worth a team's barriers


def _most_trips(loop: ir.Loop) -> int | None:
    window = window_of(loop)
    return window.last - window.first + 1 if window else ir.constant_of(trips_of(loop))


def is_short(loop: ir.Loop) -> bool:
    trips = _most_trips(loop)
    return trips is not None and trips <= FEW_TRIPS


def is_unrolled(loop: ir.Loop) -> bool:
    """Whether it has too few trips to fill a warp, so few that a GPU's compiler writes them out."""
    trips = _most_trips(loop)
    return trips is not None and trips < WARP


def is_straight(node: ir.Stmt, counters: frozenset[ir.Var] = frozenset()) -> bool:
    """Whether a GPU's compiler writes out all its loops, such as `j = i+1, 9` in `i = 1, 5`."""
    if isinstance(node, ir.While):
        return False
    if isinstance(node, ir.Loop):
        bounds = [node.start, node.stop, node.step]
        named = {var for bound in bounds for var in ir.free_variables(bound)}
        constants = (ir.constant_of(c) or 0 for bound in bounds for c in ir.find(bound, ir.Const))
        follows = named and named <= counters and all(abs(c) < WARP for c in constants)
        if not (is_unrolled(node) or follows) or (counters and not (is_short(node) or follows)):
            return False
        counters |= {node.var}
    return all(is_straight(child, counters) for child in statements(node))


def is_tiny(array: ir.Var) -> bool:
    """Whether each of a tile's iterations can keep one in registers."""
    size = ir.bytes_in(array.type) if isinstance(array.type, ir.Array) else None
    return size is not None and size <= _TINY_BYTES


def without_continues(body: ir.Block) -> ir.Block:
    """A loop's body with each `if (c) { a; continue; } b;` of its own as `if (c) a; else b;`."""
    parts = list(flattened(body))
    for at, part in enumerate(parts):
        if isinstance(part, ir.If) and not part.otherwise:
            then = tuple(flattened(part.then))
            if then and isinstance(then[-1], ir.Continue):
                rest = without_continues(ir.Block(tuple(parts[at + 1 :])))
                choice = ir.If(part.condition, ir.Block(then[:-1]), rest, pos=part.pos)
                return ir.Block((*parts[:at], choice), pos=body.pos)
    return body


def is_signed(expr: ir.Expr) -> bool:
    return expr.type in (ir.INT, ir.LONG)


def terms_of(expr: ir.Expr, sign: int = 1) -> list[tuple[int, ir.Expr]]:
    """It as a sum. Signed arithmetic may not overflow, so that is exact."""
    match expr:
        case ir.Binary("+" | "-" as op, a, b) if is_signed(a) and is_signed(b):
            return terms_of(a, sign) + terms_of(b, sign if op == "+" else -sign)
        case ir.Cast(operand) if expr.type == ir.LONG and is_signed(operand):
            return terms_of(operand, sign)
    return [(sign, expr)]


def is_streamed(index: ir.Index, loop: ir.Loop) -> bool:
    """Whether it is `a[i]`, for the loop's `i`."""
    is_counter = list(map(ir.uncast, index.subscripts)) == [ir.ref(loop.var)]
    return is_counter and isinstance(index.base, ir.Ref)


def is_sliding(index: ir.Index, loop: ir.Loop) -> bool:
    """Whether it is like a filter's `a[i + k - 3]`, for the loop's `i` and an inner loop's `k`."""
    if len(index.subscripts) != 1 or not isinstance(index.base, ir.Ref):
        return False
    moving = [each for each in terms_of(index.subscripts[0]) if ir.constant_of(each[1]) is None]
    own = (1, ir.ref(loop.var))
    return len(moving) == 2 and any(
        own in moving and {(1, ir.ref(inner.var)), (-1, ir.ref(inner.var))}.intersection(moving)
        for inner in ir.find(loop.body, ir.Loop)
        if ir.constant_of(inner.step) == 1
    )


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
