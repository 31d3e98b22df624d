"""Short ways to make integer expressions, folding constants on the way."""

from __future__ import annotations

import operator
from collections.abc import Callable

from ..diagnostics import NOWHERE, Pos
from .expressions import Assign, Binary, Cast, Conditional, Const, Expr, Ref, Unary, Var
from .statements import Eval
from .types import BOOL, INT, LONG, Array, Pointer, Scalar, Struct, Type, View, is_integer


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_FOLD: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b), "<<": operator.lshift, ">>": operator.rshift,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
TESTS = frozenset("< <= > >= == != && ||".split())


def wrap(value: int, type: Type) -> int:
    """`value` as an integer of this type holds it."""
    assert isinstance(type, Scalar)
    if type.kind in ("bool", "logical"):
        return int(value != 0)
    span = 1 << 8 * type.size
    value %= span
    return value - span if type.kind == "int" and value >= span // 2 else value


def promoted(a: Type, b: Type = INT) -> Scalar:
    """The type in which C combines two real or integer operands."""
    assert isinstance(a, Scalar) and isinstance(b, Scalar)
    if a is b and (a is INT or a is LONG):
        return a
    return max(INT, a, b, key=lambda t: (t.kind == "float", t.size, t.kind == "uint"))


def constant_of(expr: Expr | None) -> int | None:
    """The value of an integer constant expression."""
    if expr is None or isinstance(expr, Ref) or not is_integer(expr.type):
        return None
    value: int | None = None
    match expr:
        case Const(int() | float() as number) | Cast(Const(float() as number)):
            value = int(number != 0 if expr.type == BOOL else number)
        case Cast(operand):
            value = constant_of(operand)
        case Unary(op, operand) if (a := constant_of(operand)) is not None:
            value = -a if op == "-" else ~a if op == "~" else int(not a)
        case Conditional(test, then, otherwise) if (a := constant_of(test)) is not None:
            value = constant_of(then if a else otherwise)
        case Binary(op, left, right) if op in _FOLD and (a := constant_of(left)) is not None:
            b = constant_of(right)
            if (
                b is None
                or (op in ("/", "%") and b == 0)
                or (op in ("<<", ">>") and b not in range(64))
            ):
                return None
            if op not in ("<<", ">>"):
                common = promoted(left.type, right.type)
                a, b = wrap(a, common), wrap(b, common)
            value = int(_FOLD[op](a, b))
    return None if value is None else wrap(value, expr.type)


def integer(value: int) -> Const:
    return Const(value, type=INT if -(2**31) < value < 2**31 else LONG)


def ref(var: Var, pos: Pos = NOWHERE) -> Ref:
    return Ref(var, type=var.type, pos=pos)


def cast(expr: Expr, type: Type) -> Expr:
    if expr.type == type:
        return expr
    node = Cast(expr, type=type, pos=expr.pos)
    value = constant_of(node)
    return node if value is None else Const(value, type=type, pos=expr.pos)


def binary(op: str, left: Expr | int, right: Expr | int) -> Expr:
    """An operation on integers without side effects."""
    a = integer(left) if isinstance(left, int) else left
    b = integer(right) if isinstance(right, int) else right
    type = BOOL if op in TESTS else promoted(a.type, b.type)
    node = Binary(op, a, b, type=type, pos=a.pos)
    x, y = constant_of(a), constant_of(b)
    if x is not None and y is not None and (value := constant_of(node)) is not None:
        return Const(value, type=type)
    if (op in ("+", "-") and y == 0) or (op in ("*", "/") and y == 1) or (op == "&&" and y):
        return cast(a, type)
    if (op == "+" and x == 0) or (op == "*" and x == 1) or (op == "&&" and x):
        return cast(b, type)
    return Const(0, type=type) if op == "*" and 0 in (x, y) else node


def gathered(expr: Expr) -> Expr:
    """A sum with like terms collected: `2 + (i - 2)` is `i`."""
    counts: dict[Expr, int] = {}
    constant, pending = 0, [(expr, 1)]
    while pending:
        term, factor = pending.pop()
        if (value := constant_of(term)) is not None:
            constant += factor * value
        elif isinstance(term, Binary) and term.op in "+-":
            pending += [(term.right, factor if term.op == "+" else -factor), (term.left, factor)]
        elif isinstance(term, Binary) and term.op == "*" and (value := constant_of(term.left)):
            pending.append((term.right, factor * value))
        elif isinstance(term, Cast) and (term.operand.type, term.type) == (INT, LONG):
            pending.append((term.operand, factor))
        else:
            counts[term] = counts.get(term, 0) + factor
    total: Expr = integer(0)
    if not any(count > 0 for count in counts.values()):
        total, constant = integer(constant), 0
    for term, count in sorted(counts.items(), key=lambda pair: pair[1] < 0):
        if count:
            total = binary("+" if count > 0 else "-", total, binary("*", abs(count), term))
    return binary("+" if constant > 0 else "-", total, abs(constant))


def assign(target: Expr, value: Expr, pos: Pos = NOWHERE) -> Eval:
    return Eval(Assign(target, value, type=target.type, pos=pos), pos=pos)


def length_of(array: Array) -> Expr | None:
    """The number of elements in an array's own dimensions."""
    length: Expr = Const(1, type=LONG)
    for dim in array.dims:
        if dim.extent is None:
            return None
        length = binary("*", length, dim.extent)
    return length


def size_of(type: Type) -> Expr | None:
    """The bytes that a value of this type takes; None if the type is incomplete."""
    match type:
        case Scalar() | Struct() if type.size:
            return Const(type.size, type=LONG)
        case Pointer():
            return Const(8, type=LONG)
        case View():
            return Const((40 if type.descriptor else 8) + 24 * type.rank, type=LONG)
        case Array() if (length := length_of(type)) and (each := size_of(type.element)):
            return binary("*", length, each)
    return None
