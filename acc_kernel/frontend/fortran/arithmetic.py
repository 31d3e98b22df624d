"""Fortran's operators and conversions on scalars. Constants are folded in their own precision."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from ... import ir
from .context import Context
from .values import CHARACTER, LOGICAL, ONE, TEXT, address

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_COMPARISONS = {"==": "==", "/=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_CONNECTIVES = {".and.": "&&", ".or.": "||", ".eqv.": "==", ".neqv.": "!="}
_FOLDED: dict[str, Callable[..., Any]] = {
    name: getattr(math, name)
    for name in """acos acosh asin asinh atan atan2 atanh ceil cos cosh erf erfc exp floor fmod
        hypot lgamma log log10 sin sinh sqrt tan tanh trunc""".split()
} | {
    "abs": abs, "fabs": abs, "min": min, "max": max, "pow": pow, "modulo": operator.mod,
    "tgamma": math.gamma, "complex": complex,
    "round": lambda x: math.copysign(math.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
    "sign": lambda a, b: abs(a) if math.copysign(1, b) > 0 else -abs(a),
    "powi": lambda a, n: a**n if n < 4096 else math.inf,
}  # fmt: skip


def family(type: ir.Type) -> str:
    """Classify a type as "int", "float", "complex", "logical", "character" or "derived"."""
    if isinstance(type, ir.Scalar):
        return "character" if type == CHARACTER else type.kind.replace("bool", "logical")
    return "character" if type == TEXT or length_of(type) is not None else "derived"


def is_numeric(type: ir.Type) -> bool:
    return family(type) in ("int", "float", "complex")


def part_type(type: ir.Type) -> ir.Scalar:
    """The real type of the same kind."""
    return ir.Scalar("float", ir.align_of(type))


def in_memory(type: ir.Type) -> ir.Type:
    """A comparison gives a default logical."""
    return LOGICAL if type == ir.BOOL else type


@cache
def character(length: int) -> ir.Type:
    """A string is a struct, so that it is assigned whole and is not taken for an array."""
    if length == 1:
        return CHARACTER
    letters = ir.Array(CHARACTER, (ir.Dim(ONE, ir.integer(length)),))
    return ir.Struct(f"character_{length}", (ir.Field("letters", letters, 0),), length)


def length_of(type: ir.Type) -> int | None:
    if isinstance(type, ir.Struct) and type.size > 1 and type is character(type.size):
        return type.size
    return 1 if type == CHARACTER else None


def constant(value: Any, type: ir.Type) -> ir.Const:
    assert isinstance(type, ir.Scalar)
    if type.kind == "complex":
        real, imaginary = (constant(x, part_type(type)).value for x in (value.real, value.imag))
        return ir.Const(complex(real, imaginary), type=type)
    if type == ir.LONG_DOUBLE and not isinstance(value.real, float):
        return ir.long_double(Fraction(value.real))
    if type.kind == "float":
        value = float(value.real)
        return ir.Const(ctypes.c_float(value).value if type.size == 4 else value, type=type)
    return ir.Const(ir.wrap(int(value.real), type), type=type)


def _folded(function: Callable[..., Any] | None, node: ir.Expr, *args: ir.Expr) -> ir.Expr:
    values = [arg.value for arg in args if isinstance(arg, ir.Const)]
    if function is None or len(values) < len(args):
        return node
    if any(ir.align_of(e.type) > ir.DOUBLE.size for e in (node, *args)):
        return node  # Python has no arithmetic so wide, so the device computes it
    try:
        value = function(*values)
        if isinstance(value, complex) and not any(isinstance(v, complex) for v in values):
            return constant(value, node.type) if function is complex else node
        return constant(value, node.type)
    except (ArithmeticError, ValueError, TypeError):
        return node


def function(name: str, type: ir.Type, *args: ir.Expr) -> ir.Expr:
    node = ir.Intrinsic(name, args, type=type, pos=args[0].pos)
    return _folded(_FOLDED.get(name), node, *args)


def part(value: ir.Expr, which: str) -> ir.Expr:
    node = ir.Member(value, which, type=part_type(value.type), pos=value.pos)
    return _folded(operator.attrgetter("real" if which == "re" else "imag"), node, value)


def cast(value: ir.Expr, type: ir.Type) -> ir.Expr:
    """Between numeric types, or between logical ones."""
    if value.type == type:
        return value
    if ir.is_complex(value.type) and not ir.is_complex(type):
        return cast(part(value, "re"), type)
    if ir.is_complex(type) and not ir.is_complex(value.type):
        real = part_type(type)
        return function("complex", type, cast(value, real), constant(0, real))
    return _folded(lambda x: x, ir.Cast(value, type=type, pos=value.pos), value)


def convert(cx: Context, value: ir.Expr, type: ir.Type) -> ir.Expr:
    """Convert a value as an assignment to a variable of `type` would."""
    if value.type == type:
        return value
    if (length := length_of(type)) and family(value.type) == "character":
        return string_of(letters_of(cx, value, length))
    families = {family(value.type), family(type)}
    if families <= {"int", "float", "complex"} or families <= {"logical", "int"}:
        return cast(value, type)
    raise cx.invalid("The two sides have types that do not convert to each other.")


def string_of(letters: Sequence[ir.Expr]) -> ir.Expr:
    type = character(len(letters))
    if isinstance(type, ir.Struct):
        return ir.Aggregate((ir.Aggregate(tuple(letters), type=type.fields[0].type),), type=type)
    return letters[0]


def letter_of(string: ir.Expr, place: ir.Expr) -> ir.Expr:
    """The character at `place`, counted from 1. A string of length one is that character."""
    if not isinstance(string.type, ir.Struct):
        return string
    letters = ir.Member(string, "letters", type=string.type.fields[0].type, pos=string.pos)
    return ir.Index(letters, (place,), type=CHARACTER, pos=string.pos)


def letters_of(cx: Context, value: ir.Expr, length: int) -> list[ir.Expr]:
    """A string's characters, cut or padded to `length`."""
    letters: list[ir.Expr] = [value]
    if isinstance(value, ir.String):
        letters = [ir.Const(code, type=CHARACTER) for code in value.value]
    elif isinstance(value.type, ir.Struct):
        held = cx.hold(value) if isinstance(value, ir.Aggregate) else cx.once(value)
        letters = [letter_of(held, ir.integer(at + 1)) for at in range(value.type.size)]
    return [*letters, *[ir.Const(32, type=CHARACTER)] * length][:length]


def text_length(value: ir.Expr) -> int:
    return len(value.value) if isinstance(value, ir.String) else length_of(value.type) or 0


def common_type(*types: ir.Type) -> ir.Scalar:
    scalars = [type for type in types if isinstance(type, ir.Scalar)]
    precisions = [ir.align_of(type) for type in scalars if type.kind in ("float", "complex")]
    if not precisions:
        return max(scalars, key=lambda type: type.size)
    if any(map(ir.is_complex, scalars)):
        return ir.Scalar("complex", 2 * max(precisions))
    return ir.Scalar("float", max(precisions))


def applies(op: str, *types: ir.Type) -> bool:
    """Whether this is one of the language's own operations."""
    families = set(map(family, types))
    if op in _CONNECTIVES or op == ".not.":
        return families == {"logical"}
    if families == {"character"}:
        return op in _COMPARISONS
    return all(map(is_numeric, types)) and (op in _ARITHMETIC or op in _COMPARISONS or op == "**")


def unary(op: str, value: ir.Expr) -> ir.Expr:
    if op == "+":
        return value
    if op == ".not.":
        return _folded(operator.not_, ir.Unary("!", value, type=ir.BOOL, pos=value.pos), value)
    type = ir.promoted(value.type) if family(value.type) == "int" else value.type
    return cast(
        _folded(operator.neg, ir.Unary("-", value, type=type, pos=value.pos), value), value.type
    )


def integer_operation(op: str, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    """C computes in `int` at least, so the result is brought back to the operands' kind."""
    type = ir.BOOL if op in ir.TESTS else ir.promoted(left.type, right.type)
    node: ir.Expr = ir.Binary(op, left, right, type=type, pos=left.pos)
    if isinstance(left, ir.Const) and (value := ir.constant_of(node)) is not None:
        node = ir.Const(value, type=type, pos=left.pos)
    return node if op in ir.TESTS else cast(node, common_type(left.type, right.type))


def binary(cx: Context, op: str, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    if op in _CONNECTIVES:
        return integer_operation(_CONNECTIVES[op], left, right)
    if family(left.type) == "character":
        return _on_strings(cx, op, left, right)
    if op == "**":
        return _power(left, right)
    op, type = _COMPARISONS.get(op, op), common_type(left.type, right.type)
    if type.kind == "int":
        return integer_operation(op, left, right)
    left, right = cast(left, type), cast(right, type)
    node = ir.Binary(op, left, right, type=ir.BOOL if op in ir.TESTS else type, pos=left.pos)
    return _folded(_ARITHMETIC.get(op), node, left, right)


def _power(base: ir.Expr, exponent: ir.Expr) -> ir.Expr:
    type = common_type(base.type, exponent.type)
    if family(exponent.type) == "int":
        return function("powi", type, cast(base, type), exponent)
    if type.kind == "float" and isinstance(exponent, ir.Const) and exponent.value == 2:
        return function("powi", type, cast(base, type), ir.integer(2))
    return function("pow", type, cast(base, type), cast(exponent, type))


def _on_strings(cx: Context, op: str, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    length = max(text_length(left), text_length(right), 1)
    left, right = (convert(cx, side, character(length)) for side in (left, right))
    if length > 1:
        pair = (address(cx.hold(side)) for side in (left, right))
        left, right = function("memcmp", ir.INT, *pair, ir.integer(length)), ir.integer(0)
    return integer_operation(_COMPARISONS[op], left, right)
