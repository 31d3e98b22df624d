"""Short ways to make integer expressions, folding constants on the way."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from ..diagnostics import NOWHERE, Pos
from .expressions import (
    Assign,
    Binary,
    Cast,
    Conditional,
    Const,
    Expr,
    Intrinsic,
    Ref,
    String,
    Unary,
    Var,
)
from .statements import Eval
from .types import (
    BOOL,
    CHAR,
    INT,
    LONG,
    LONG_DOUBLE,
    VOID,
    Array,
    Pointer,
    Scalar,
    Struct,
    Type,
    View,
    is_integer,
)


def failure(message: bytes, pos: Pos) -> Expr:
    """Stops the program. The runtime reads the place from the start of the text."""
    text = os.fsencode(f"{pos.file}:{pos.line}: ") + message
    string = String(text, type=Pointer(CHAR), pos=pos)
    return Intrinsic("fail", (string,), type=VOID, pos=pos)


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
_FOLDABLE = frozenset((Const, Binary, Cast, Unary, Conditional))
TESTS = frozenset("< <= > >= == != && ||".split())


def wrap(value: int, type: Type) -> int:
    """`value` as an integer of this type holds it."""
    assert isinstance(type, Scalar)
    if type.kind == "int" and abs(value) < 1 << 8 * type.size - 1:
        return int(value)
    if type.kind in ("bool", "logical"):
        return int(value != 0)
    span = 1 << 8 * type.size
    value %= span
    return value - span if type.kind == "int" and value >= span // 2 else value


def promoted(a: Type, b: Type = INT) -> Scalar:
    """The type in which C combines two real or integer operands."""
    assert isinstance(a, Scalar) and isinstance(b, Scalar)
    if (a is INT or a is LONG) and (b is INT or b is LONG):
        return a if a is b else LONG
    return max(INT, a, b, key=lambda t: (t.kind == "float", t.size, t.kind == "uint"))


def constant_of(expr: Expr | None) -> int | None:
    """The value of an integer constant expression."""
    if expr is None or expr.__class__ not in _FOLDABLE:
        return None
    if expr.type is not INT and expr.type is not LONG and not is_integer(expr.type):
        return None
    value: int | None = None
    if isinstance(expr, Const):
        value = expr.value if isinstance(expr.value, int) else _truncated(expr.value, expr.type)
    elif isinstance(expr, Binary):
        # Sums lean to the left, so the right operand is the quicker to find variable.
        if (b := constant_of(expr.right)) is not None and (a := constant_of(expr.left)) is not None:
            value = _folded(expr.op, a, b, expr.left, expr.right)
    elif isinstance(expr, Cast):
        operand = expr.operand
        if isinstance(operand, Const) and isinstance(operand.value, float):
            value = _truncated(operand.value, expr.type)
        else:
            value = constant_of(operand)
    elif isinstance(expr, Unary) and (a := constant_of(expr.operand)) is not None:
        value = -a if expr.op == "-" else ~a if expr.op == "~" else int(not a)
    elif isinstance(expr, Conditional) and (a := constant_of(expr.condition)) is not None:
        value = constant_of(expr.then if a else expr.otherwise)
    return None if value is None else wrap(value, expr.type)


def _truncated(number: float | Fraction | complex, type: Type) -> int | None:
    return None if isinstance(number, complex) else int(number != 0 if type == BOOL else number)


def _folded(op: str, a: int, b: int, left: Expr, right: Expr) -> int | None:
    """`a` and `b` are the values of `left` and `right`."""
    if op not in _FOLD:
        return None
    if (op in ("/", "%") and b == 0) or (op in ("<<", ">>") and b not in range(64)):
        return None
    if op not in ("<<", ">>"):
        common = promoted(left.type, right.type)
        a, b = wrap(a, common), wrap(b, common)
    return int(_FOLD[op](a, b))


@lru_cache(maxsize=256, typed=True)
def integer(value: int) -> Const:
    return Const(value, type=INT if -(2**31) < value < 2**31 else LONG)


def long_double(value: Fraction) -> Const:
    """A plain float stands for the value if it can, since that reads better in a kernel."""
    is_double = abs(value) <= sys.float_info.max and float(value) == value
    return Const(float(value) if is_double else value, type=LONG_DOUBLE)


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
    x, y = constant_of(a), constant_of(b)
    if x is not None and y is not None and (value := _folded(op, x, y, a, b)) is not None:
        return Const(wrap(value, type), type=type)
    if (op in ("+", "-") and y == 0) or (op in ("*", "/") and y == 1) or (op == "&&" and y):
        return cast(a, type)
    if (op == "+" and x == 0) or (op == "*" and x == 1) or (op == "&&" and x):
        return cast(b, type)
    if op == "*" and 0 in (x, y):
        return Const(0, type=type)
    return Binary(op, a, b, type=type, pos=a.pos)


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


def count_in(type: Type) -> int | None:
    """How many innermost elements a value of this type holds, where that is a constant."""
    count = 1
    while isinstance(type, Array):
        for dim in type.dims:
            if (extent := constant_of(dim.extent)) is None:
                return None
            count *= extent
        type = type.element
    return count


def bytes_in(type: Type) -> int | None:
    """`size_of`, where that is a constant."""
    return constant_of(size_of(type))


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
