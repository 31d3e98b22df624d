"""The statements that accumulate into one place: `s += e`, `m = fmax(m, e)`, `if (e > m) m = e`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ... import ir
from ...ir import intrinsics
from ...ir.loops import unbraced
from ..effects import EffectTable
from ..origins import is_truth
from .accesses import Access, LoopScope

_COMPOUND = {"+": "+", "-": "+", "*": "*", "&": "&", "|": "|", "^": "^"}
_FUNCTIONS = {"fmax": "max", "max": "max", "fmin": "min", "min": "min"}
# C++'s `std::max` and `std::min` of reals, which give their first argument if either is a NaN.
_CHOICES = {"larger": "max", "smaller": "min"}
_FUNCTIONS |= _CHOICES
# The `origin` of the loops that `schedule/extremes.py` adds.
SECOND_RUN = "second run"


class Accumulation(NamedTuple):
    op: str  # as in a `reduction` clause
    mentions: tuple[ir.Expr, ...]  # the nodes that name the place
    skipped: tuple[ir.Expr, ...] = ()  # what `&&` or `||` leaves out once the result is known
    takes_nan: bool = False  # a NaN replaces the extreme so far, and the next value replaces that
    keeps_nan: bool = False  # an extreme that is a NaN stays one
    candidate: ir.Expr | None = None  # what an extreme is compared with, if that is one value
    narrows: bool = False  # an extreme keeps its integers in a narrower type than they come in


def accumulation(node: ir.Assign | ir.If) -> Accumulation | None:
    """An assignment's own value must be unused."""
    if isinstance(node, ir.If):
        return _guarded(node)
    target, type = node.target, node.target.type
    if not isinstance(type, ir.Scalar):
        return None
    value = _widened(node.value, type)
    skipped: list[ir.Expr] = []
    if node.op is not None:
        op, mentions, others = _COMPOUND.get(node.op), [], [node.value]
    elif isinstance(value, ir.Conditional):
        return _chosen(target, value)
    elif isinstance(value, ir.Intrinsic) and value.name == "fma" and value.args[2] == target:
        op, mentions, others = "+", [value.args[2]], list(value.args[:2])
    else:
        op = _operator(value, type)
        terms = list(_terms(value, op, type, True)) if op else []
        mentions = [term for term, positive in terms if positive and term == target][:1]
        others = [term for term, _ in terms]
        if not mentions:
            return None
        skipped = others[others.index(target) + 1 :] if op in ("&&", "||") else []
        others.remove(target)
    if op is None or any(target in ir.walk(other) for other in others):
        return None
    narrowed = [o for o in others if op in ("max", "min") and not _fits(o.type, type)]
    if not all(ir.is_integer(other.type) for other in narrowed):
        return None
    if type.kind == "bool" and op in "+^" and not all(map(is_truth, others)):
        return None
    if op in "+*" and ir.is_integer(type):
        # Rounding to an integer, or to a truth value, at each step does not associate.
        if not ir.is_integer(value.type) or (type.kind == "bool" and node.op == "-"):
            return None
        op = {"+": "||", "*": "&&"}[op] if type.kind == "bool" else op
    if op in ("&&", "||") and any(map(_has_effects, others)):
        return None
    around = [call for call in ir.find(value, ir.Intrinsic) if target in ir.walk(call)]
    is_first = [target in ir.walk(call.args[0]) for call in around if call.name in _CHOICES]
    return Accumulation(
        op,
        (target, *mentions),
        tuple(skipped),
        takes_nan=not all(is_first),
        keeps_nan=bool(around) and sum(is_first) == len(around),
        candidate=None if others[1:] else others[0],
        narrows=bool(narrowed),
    )


def why_ordered(found: Accumulation, effects: EffectTable, fortran: bool) -> str | None:
    """Why an accumulation may end otherwise if its updates are made in another order."""
    if found.takes_nan:
        function = found.op if fortran else f"f{found.op}"
        return f"this comparison, unlike `{function}`, forgets all the values before a NaN"
    if fortran:  # an overflow is the program's error, and `.and.` guards nothing
        return None
    if found.narrows:
        return "a value that is too large for the variable would wrap round"
    if any(_needs_guard(term, effects) for term in found.skipped):
        return f"`{found.op}` skips its right side once the result is known, which may guard it"
    return None


def keeps_nan(target: ir.Expr, code: ir.Stmt) -> bool:
    """Whether an extreme that starts as a NaN stays one: under `if (x > m)`, but not `fmax`."""
    if target.type not in (ir.FLOAT, ir.DOUBLE):
        return False
    for node in ir.walk(code):
        if isinstance(node, ir.Assign) and node.target == target:
            if (found := accumulation(node)) and not found.keeps_nan:
                return False
        elif isinstance(node, ir.Call) and any(target in ir.walk(arg) for arg in node.args):
            return False
    return True


def is_certain(scope: LoopScope, write: Access) -> bool:
    """Whether a loop makes this write at least once, whenever it is reached."""
    spans = [s.counter and s.counter.steps and s.counter.steps.span for s in write.scopes]
    runs = all(span and span.constant is not None for span in spans[scope.depth - 1 :])
    return runs and not write.conditions


def _needs_guard(term: ir.Expr, effects: EffectTable) -> bool:
    """Whether it may trap, never end or leave a trace where the program would not evaluate it."""
    calls = ir.find(term, ir.Call)
    if not all(effects(call).pure for call in calls):
        return True
    routines = [r for call in calls for r in effects.reached_from(effects.routines[call.name])]
    for node in (node for code in (term, *routines) for node in ir.walk(code)):
        match node:
            case ir.Binary("/" | "%", _, divisor) | ir.Assign(_, divisor, "/" | "%"):
                if ir.is_integer(node.type) and not ir.constant_of(divisor):
                    return True
            case ir.Index(_, subscripts) if any(ir.find(s, ir.Index) for s in subscripts):
                return True
            case ir.Member(ir.Index(ir.Index(type=ir.Pointer()), (ir.Const(0),))):
                return True
            case ir.Intrinsic(name) if name in intrinsics.EFFECTS:
                return True
            case ir.While():
                return True
    return False


def _fits(source: ir.Type, type: ir.Scalar) -> bool:
    """Whether converting to `type` keeps the order of values. Rounding to a real does."""
    if not ir.is_integer(type):
        return True
    if not (isinstance(source, ir.Scalar) and ir.is_integer(source)):
        return False
    widens = source.size < type.size and (type.kind == "int" or source.kind != "int")
    return widens or source == type or ir.is_logical(source)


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
    """Strips the casts that lose nothing of a value of this type."""
    while isinstance(expr, ir.Cast) and isinstance(to := expr.type, ir.Scalar):
        truth = ir.is_logical(type)
        same_kind = ir.is_integer(to) == ir.is_integer(type) and to.size >= type.size
        if not (truth or same_kind) or (ir.is_logical(to) and not truth):
            break
        expr = expr.operand
    return expr


def _as_compared(expr: ir.Expr, type: ir.Scalar) -> ir.Expr:
    """As `_widened`, but a cast that narrows an integer to `type` is part of the value."""
    if not ir.is_integer(type) or ir.is_logical(type):
        return _widened(expr, type)
    while isinstance(expr, ir.Cast) and isinstance(to := expr.type, ir.Scalar):
        narrows = to == type and not _fits(expr.operand.type, to)
        if narrows or _widened(expr, type) is expr:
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
        strip = _as_compared if op in ("max", "min") else _widened
        top = ir.uncast(top) if op in ("&&", "||") else strip(top, type)
        if _operator(top, type) != op:
            yield top, sign
        elif isinstance(top, ir.Binary):
            stack += [(top.right, sign != (top.op == "-")), (top.left, sign)]
        elif isinstance(top, ir.Intrinsic):
            stack += [(arg, sign) for arg in top.args]


def _extremum(target: ir.Expr, test: ir.Expr, value: ir.Expr, taken: bool) -> Accumulation | None:
    """`target` becomes `value` when `test` is `taken`."""
    type, test = target.type, ir.uncast(test)
    if not (isinstance(test, ir.Binary) and test.op in ("<", "<=", ">", ">=")):
        return None
    if not isinstance(type, ir.Scalar) or not isinstance(test.left.type, ir.Scalar):
        return None
    left, right, value = (_as_compared(e, type) for e in (test.left, test.right, value))
    if value not in (left, right):  # it may be narrowed only as it is assigned
        value = _widened(value, type)
    if (left, right) not in ((target, value), (value, target)) or target in ir.walk(value):
        return None
    compared = ir.promoted(test.left.type, test.right.type)
    narrows = not _fits(value.type, type)
    if (narrows and not ir.is_integer(value.type)) or not _fits(type, compared):
        return None
    if _has_effects(value):
        return None
    greater = (test.op[0] == ">") == (left == value)
    mention = right if left == value else left
    takes_nan = not taken and not ir.is_integer(value.type)
    op = "max" if greater == taken else "min"
    return Accumulation(
        op,
        (target, mention),
        takes_nan=takes_nan,
        keeps_nan=taken,
        candidate=value,
        narrows=narrows,
    )


def _chosen(target: ir.Expr, choice: ir.Conditional) -> Accumulation | None:
    assert isinstance(target.type, ir.Scalar)
    for value, other, taken in (
        (choice.then, choice.otherwise, True),
        (choice.otherwise, choice.then, False),
    ):
        kept = _widened(other, target.type)
        if kept == target and (found := _extremum(target, choice.condition, value, taken)):
            return found._replace(mentions=(*found.mentions, kept))
    return None


def _guarded(statement: ir.If) -> Accumulation | None:
    match unbraced(statement.then):
        case ir.Eval(ir.Assign(target, value, None)) if not statement.otherwise:
            return _extremum(target, statement.condition, value, True)
    return None
