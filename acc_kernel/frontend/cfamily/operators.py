"""C's operators on lowered operands: each function gives the node its type."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir.intrinsics import PURE

_ON_INTEGERS = ("%", "<<", ">>", "&", "|", "^")
_ADDRESS, _VALUE = (ir.Array, ir.Pointer), (ir.Scalar, ir.Pointer)
_BYTES = ir.Pointer(ir.CHAR)


def _invalid(op: str, pos: Pos) -> BuildError:
    return refuse(pos, f"`{op}` cannot be applied to operands of these types.", code="syntax")


def decayed(type: ir.Type) -> ir.Type:
    """The type of a value that is read from an object of this type."""
    return ir.Pointer(ir.element_of(type)) if isinstance(type, _ADDRESS) else type


def is_address(type: ir.Type) -> bool:
    return isinstance(type, _ADDRESS)


def part_of(type: ir.Scalar) -> ir.Scalar:
    return ir.Scalar("float", type.size // 2) if type.kind == "complex" else type


@cache
def common_type(a: ir.Scalar, b: ir.Scalar) -> ir.Scalar:
    """The usual arithmetic conversions."""
    real = ir.promoted(part_of(a), part_of(b))
    return ir.Scalar("complex", 2 * real.size) if "complex" in (a.kind, b.kind) else real


def convert(expr: ir.Expr, type: ir.Type) -> ir.Expr:
    if isinstance(type, ir.Pointer) and (
        ir.constant_of(expr) == 0 or (isinstance(expr, ir.Const) and is_address(expr.type))
    ):
        return ir.Const(0, type=type, pos=expr.pos)
    if isinstance(type, ir.Pointer) and decayed(expr.type) == decayed(type):
        return expr if isinstance(expr.type, ir.Pointer) else ir.cast(expr, type)
    if expr.type != type != ir.VOID and not all(
        isinstance(decayed(t), ir.Scalar | ir.Pointer) for t in (expr.type, type)
    ):
        raise refuse(expr.pos, "This value cannot be converted to that type.", code="syntax")
    return ir.cast(expr, type)


def nothing(pos: Pos) -> ir.Expr:
    return ir.Cast(ir.integer(0), type=ir.VOID, pos=pos)


def promote(expr: ir.Expr) -> ir.Expr:
    """A bit field is read as `int` if that holds it, whatever type it was declared with."""
    bits = ir.bits_of(expr.target if isinstance(expr, ir.Assign) else expr)
    return ir.cast(expr, ir.INT) if bits and bits[1] < 32 else expr


def unary(op: str, operand: ir.Expr, pos: Pos) -> ir.Expr:
    operand = promote(operand)
    if op == "!" and isinstance(decayed(operand.type), ir.Scalar | ir.Pointer):
        return ir.Unary("!", operand, type=ir.INT, pos=pos)
    if not isinstance(operand.type, ir.Scalar):
        raise _invalid(op, pos)
    type = common_type(operand.type, ir.INT)
    if op == "+":
        return ir.cast(operand, type)
    if op == "~" and ir.is_complex(type):
        return ir.Intrinsic("conj", (operand,), type=type, pos=pos)
    node = ir.Unary("-" if op == "-" else "~", operand, type=type, pos=pos)
    if isinstance(operand, ir.Const) and (value := ir.constant_of(node)) is not None:
        return ir.Const(value, type=type, pos=pos)
    return node


def negated(offset: ir.Expr) -> ir.Expr:
    """Minus an integer, also if it is unsigned."""
    signed = ir.promoted(offset.type).kind == "int"
    return unary("-", offset if signed else ir.cast(offset, ir.LONG), offset.pos)


def binary(op: str, left: ir.Expr, right: ir.Expr, pos: Pos) -> ir.Expr:
    left, right = promote(left), promote(right)
    a, b = decayed(left.type), decayed(right.type)
    if not (isinstance(a, _VALUE) and isinstance(b, _VALUE)):
        raise _invalid(op, pos)
    if op in ("&&", "||"):
        return ir.Binary(op, left, right, type=ir.INT, pos=pos)
    if isinstance(a, ir.Pointer) or isinstance(b, ir.Pointer):
        return _on_pointers(op, left, right, pos)
    type = ir.promoted(a) if op in ("<<", ">>") else common_type(a, b)
    if op in _ON_INTEGERS and not (ir.is_integer(a) and ir.is_integer(b)):
        raise _invalid(op, pos)
    return ir.Binary(op, left, right, type=ir.INT if op in ir.TESTS else type, pos=pos)


def _on_pointers(op: str, left: ir.Expr, right: ir.Expr, pos: Pos) -> ir.Expr:
    if op in ir.TESTS:
        type = decayed(left.type if is_address(left.type) else right.type)
        return ir.Binary(op, convert(left, type), convert(right, type), type=ir.INT, pos=pos)
    if op == "+" and not is_address(left.type):
        left, right = right, left
    if op not in ("+", "-") or not is_address(left.type):
        raise _invalid(op, pos)
    if ir.element_of(left.type) == ir.VOID:  # GNU C counts in bytes
        right = convert(right, _BYTES) if is_address(right.type) else right
        result = _on_pointers(op, convert(left, _BYTES), right, pos)
        return convert(result, left.type) if is_address(result.type) else result
    if op == "-" and is_address(right.type):
        return ir.Binary(op, left, right, type=ir.LONG, pos=pos)
    if not ir.is_integer(right.type):
        raise _invalid(op, pos)
    return address_of(index(left, right if op == "+" else negated(right), pos), pos)


def index(base: ir.Expr, subscript: ir.Expr, pos: Pos) -> ir.Expr:
    if is_address(subscript.type):
        base, subscript = subscript, base
    if not (is_address(base.type) and ir.is_integer(subscript.type)):
        raise _invalid("[]", pos)
    if isinstance(base, ir.AddressOf) and isinstance(inner := base.operand, ir.Index):
        # `(p + i)[j]` is `p[i + j]`, which analysis can read.
        offsets = [inner.subscripts[0], subscript]
        if any(ir.promoted(offset.type).kind == "uint" for offset in offsets):
            offsets = [ir.cast(offset, ir.LONG) for offset in offsets]
        base, subscript = inner.base, ir.binary("+", *offsets)
    return ir.Index(base, (subscript,), type=ir.element_of(base.type), pos=pos)


def dereference(pointer: ir.Expr, pos: Pos) -> ir.Expr:
    if isinstance(pointer, ir.AddressOf):
        return pointer.operand
    return index(pointer, ir.integer(0), pos)


def address_of(operand: ir.Expr, pos: Pos) -> ir.Expr:
    return ir.AddressOf(operand, type=ir.Pointer(operand.type), pos=pos)


def field_path(type: ir.Type, name: str) -> list[ir.Field]:
    """The field of this name, after the anonymous members that lead to it. Empty if none."""
    if own := ir.field_of(type, name):
        return [own]
    for field in type.fields if isinstance(type, ir.Struct) else ():
        if field.name.startswith("anonymous_") and (rest := field_path(field.type, name)):
            return [field, *rest]
    return []


def member(base: ir.Expr, name: str, pos: Pos) -> ir.Expr:
    path = field_path(base.type, name)
    if not path:
        raise refuse(pos, f"There is no member `{name}` that device code can use here.")
    for field in path:
        base = ir.Member(base, field.name, type=field.type, pos=pos)
    return base


def complex_part(value: ir.Expr, name: str, pos: Pos) -> ir.Expr:
    """`name` is "re" or "im"."""
    if not isinstance(value.type, ir.Scalar):
        raise _invalid(name, pos)
    if value.type.kind != "complex":
        return value if name == "re" else ir.cast(ir.integer(0), value.type)
    return ir.Member(value, name, type=part_of(value.type), pos=pos)


def conditional(test: ir.Expr, then: ir.Expr, otherwise: ir.Expr, pos: Pos) -> ir.Expr:
    then, otherwise = promote(then), promote(otherwise)
    a, b = decayed(then.type), decayed(otherwise.type)
    if isinstance(a, ir.Scalar) and isinstance(b, ir.Scalar):
        type: ir.Type = common_type(a, b)
        if not ir.is_complex(type):
            return ir.Conditional(test, then, otherwise, type=type, pos=pos)
    elif ir.VOID in (a, b):
        type = ir.VOID
    else:
        is_void = b == ir.Pointer(ir.VOID) and not isinstance(otherwise, ir.Const)
        type = b if isinstance(then, ir.Const) or is_void else a
    return ir.Conditional(test, convert(then, type), convert(otherwise, type), type=type, pos=pos)


def assign(
    target: ir.Expr, value: ir.Expr, pos: Pos, op: str | None = None, yields_old: bool = False
) -> ir.Expr:
    if not ir.is_designator(target) or isinstance(target.type, ir.Array):
        raise refuse(pos, "The left side of this assignment cannot be assigned.", code="syntax")
    if op is not None:
        result = binary(op, target, value, pos)
        if target.type == ir.Pointer(ir.VOID):
            return assign(target, result, pos)
    elif not (isinstance(target.type, ir.Scalar) and isinstance(value.type, ir.Scalar)):
        value = convert(value, target.type)
    return ir.Assign(target, promote(value), op, yields_old, type=target.type, pos=pos)


def sequence(parts: Sequence[ir.Expr]) -> ir.Expr:
    """The comma operator."""
    return reduce(lambda a, b: ir.Binary(",", a, b, type=decayed(b.type), pos=a.pos), parts)


def comma_parts(expr: ir.Expr) -> list[ir.Expr]:
    if isinstance(expr, ir.Binary) and expr.op == ",":
        return [*comma_parts(expr.left), *comma_parts(expr.right)]
    return [expr]


def has_effects(expr: ir.Expr) -> bool:
    return any(
        isinstance(node, ir.Assign | ir.Call)
        or (isinstance(node, ir.Intrinsic) and node.name not in PURE)
        for node in ir.walk(expr)
    )
