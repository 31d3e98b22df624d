"""The statements that accumulate into one place: `s += e`, `m = fmax(m, e)`, `if (e > m) m = e`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .. import ir

_COMPOUND = {"+": "+", "-": "+", "*": "*", "&": "&", "|": "|", "^": "^"}
_FUNCTIONS = {"fmax": "max", "max": "max", "fmin": "min", "min": "min"}


class Accumulation(NamedTuple):
    op: str  # as in a `reduction` clause
    mentions: tuple[ir.Expr, ...]  # the nodes that name the place


def accumulation(node: ir.Assign | ir.If) -> Accumulation | None:
    """An assignment's own value must be unused."""
    if isinstance(node, ir.If):
        return _guarded(node)
    target, type = node.target, node.target.type
    if not isinstance(type, ir.Scalar):
        return None
    value = _widened(node.value, type)
    if node.op is not None:
        op, mentions, others = _COMPOUND.get(node.op), [], [node.value]
    elif isinstance(value, ir.Conditional):
        return _chosen(target, value)
    else:
        op = _operator(value, type)
        terms = list(_terms(value, op, type, True)) if op else []
        mentions = [term for term, positive in terms if positive and term == target][:1]
        others = [term for term, _ in terms]
        if not mentions:
            return None
        others.remove(target)
    if op is None or any(target in ir.walk(other) for other in others):
        return None
    if op in "+*" and ir.is_integer(type):
        # Rounding to an integer, or to a truth value, at each step does not associate.
        if not ir.is_integer(value.type) or (type.kind == "bool" and node.op == "-"):
            return None
        op = {"+": "||", "*": "&&"}[op] if type.kind == "bool" else op
    if op in ("&&", "||") and any(map(_has_effects, others)):
        return None
    return Accumulation(op, (target, *mentions))


def atomic_operator(atomic: ir.Atomic) -> str | None:
    """The operator of an atomic update whose order does not matter."""
    if atomic.value is None or atomic.capture is not None:
        return None
    found = accumulation(ir.Assign(ir.ref(atomic.old), atomic.value, type=atomic.old.type))
    return found.op if found else None


def _has_effects(expr: ir.Expr) -> bool:
    return any(
        isinstance(node, ir.Assign)
        or (isinstance(node, ir.Call) and not all(isinstance(a.type, ir.Scalar) for a in node.args))
        for node in ir.walk(expr)
    )


def _widened(expr: ir.Expr, type: ir.Scalar) -> ir.Expr:
    """Without the casts that lose nothing of a value of this type."""
    while isinstance(expr, ir.Cast) and isinstance(to := expr.type, ir.Scalar):
        truth = type.kind in ("bool", "logical")
        same_kind = ir.is_integer(to) == ir.is_integer(type) and to.size >= type.size
        if not (truth or same_kind) or (to.kind in ("bool", "logical") and not truth):
            break
        expr = expr.operand
    return expr


def _operator(expr: ir.Expr, type: ir.Scalar) -> str | None:
    match expr:
        case ir.Intrinsic(name):
            return _FUNCTIONS.get(name)
        case ir.Binary("&&" | "||" as op):
            return op
        case ir.Binary("==" | "!=" as op) if type.kind == "logical":
            return op
        case ir.Binary(op):
            return _COMPOUND.get(op)
    return None


def _terms(
    expr: ir.Expr, op: str | None, type: ir.Scalar, positive: bool
) -> Iterator[tuple[ir.Expr, bool]]:
    stack = [(expr, positive)]
    while stack:
        top, sign = stack.pop()
        top = _uncast(top) if op in ("&&", "||") else _widened(top, type)
        if _operator(top, type) != op:
            yield top, sign
        elif isinstance(top, ir.Binary):
            stack += [(top.right, sign != (top.op == "-")), (top.left, sign)]
        elif isinstance(top, ir.Intrinsic):
            stack += [(arg, sign) for arg in top.args]


def _uncast(expr: ir.Expr) -> ir.Expr:
    while isinstance(expr, ir.Cast):
        expr = expr.operand
    return expr


def _extremum(target: ir.Expr, test: ir.Expr, value: ir.Expr, taken: bool) -> Accumulation | None:
    """`target` becomes `value` when `test` is `taken`."""
    type, test = target.type, _uncast(test)
    if not (isinstance(test, ir.Binary) and test.op in ("<", "<=", ">", ">=")):
        return None
    if not isinstance(type, ir.Scalar) or not isinstance(test.left.type, ir.Scalar):
        return None
    left, right, value = (_widened(e, type) for e in (test.left, test.right, value))
    if (left, right) not in ((target, value), (value, target)) or target in ir.walk(value):
        return None
    narrowed = ir.is_integer(type) and ir.promoted(value.type, type) != ir.promoted(type)
    narrowed |= ir.is_integer(type) and ir.align_of(value.type) > type.size
    if narrowed or _has_effects(value):
        return None
    greater = (test.op[0] == ">") == (left == value)
    mention = right if left == value else left
    return Accumulation("max" if greater == taken else "min", (target, mention))


def _chosen(target: ir.Expr, choice: ir.Conditional) -> Accumulation | None:
    assert isinstance(target.type, ir.Scalar)
    for value, other, taken in (
        (choice.then, choice.otherwise, True),
        (choice.otherwise, choice.then, False),
    ):
        kept = _widened(other, target.type)
        if kept == target and (found := _extremum(target, choice.condition, value, taken)):
            return Accumulation(found.op, (*found.mentions, kept))
    return None


def _guarded(statement: ir.If) -> Accumulation | None:
    body: ir.Stmt = statement.then
    while isinstance(body, ir.Block) and len(body.body) == 1:
        body = body.body[0]
    match body:
        case ir.Eval(ir.Assign(target, value, None)) if not statement.otherwise:
            return _extremum(target, statement.condition, value, True)
    return None
