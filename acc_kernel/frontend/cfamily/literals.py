"""The values and types of C's numbers, characters and strings."""

from __future__ import annotations

import ctypes
import math
import re
import struct
from dataclasses import replace
from fractions import Fraction

from ... import ir
from ...diagnostics import Pos, refuse
from .tokens import QUOTED

UINT = ir.Scalar("uint", 4)
_INTEGER = re.compile(r"(0x[\da-f]+|0b[01]+|\d+)([ul]*)")
_REAL = re.compile(r"(0x[\da-f.]+p[-+]?\d+|[\d.]+(?:e[-+]?\d+)?)([ij]?)(f|l|f32|f64|f32x|)([ij]?)")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([\da-fA-F]+)|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))")
_NAMED = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


def number(text: str, pos: Pos) -> ir.Expr:
    plain = text.lower().replace("'", "")
    if found := _INTEGER.fullmatch(plain):
        return _integer(found[1], found[2], pos)
    found = _REAL.fullmatch(plain)
    if not found or found[1].count(".") > 1:
        raise refuse(pos, f"The number `{text}` has a form that device code cannot use.")
    digits, suffix = found[1], found[3]
    is_imaginary = found[2] or found[4]
    if suffix == "l":
        exact = replace(ir.long_double(_exactly(digits)), pos=pos)
        if not is_imaginary:
            return exact
        parts = ir.long_double(Fraction(0)), exact
        return ir.Intrinsic("complex", parts, type=ir.Scalar("complex", 32), pos=pos)
    value = float.fromhex(digits) if digits.startswith("0x") else float(digits)
    type = ir.FLOAT if suffix in ("f", "f32") else ir.DOUBLE
    if type == ir.FLOAT:
        value = _single(value, _exactly(digits))
    if is_imaginary:
        return ir.Const(complex(0, value), type=ir.Scalar("complex", 2 * type.size), pos=pos)
    return ir.Const(value, type=type, pos=pos)


def _exactly(digits: str) -> Fraction:
    """The value of a real number in decimal or, as in `0x1.8p3`, in hexadecimal."""
    if not digits.startswith("0x"):
        return Fraction(digits)
    mantissa, _, exponent = digits.partition("p")
    whole, _, fraction = mantissa.partition(".")
    return int(whole + fraction, 16) * Fraction(2) ** (int(exponent) - 4 * len(fraction))


def _single(rounded: float, exact: Fraction) -> float:
    """The nearest `float`. Rounding to a `double` may have made a tie, which one step breaks."""
    if rounded != exact and struct.unpack("Q", struct.pack("d", rounded))[0] % 2 == 0:
        rounded = math.nextafter(rounded, math.inf if exact > rounded else 0)
    return ctypes.c_float(rounded).value


def _integer(digits: str, suffix: str, pos: Pos) -> ir.Const:
    """An integer has the first type that holds it, of those that its base and suffix allow."""
    decimal = digits[0] != "0"
    if not decimal and re.fullmatch(r"0\d*[89]\d*", digits):
        raise refuse(pos, f"`{digits}` is not an octal number.", code="syntax")
    value = int(digits, 8 if not decimal and digits.isdigit() else 0)
    for type in (ir.INT, UINT, ir.LONG):
        allowed = ("u" in suffix or not decimal) if type.kind == "uint" else "u" not in suffix
        if allowed and (type.size == 8 or "l" not in suffix) and ir.wrap(value, type) == value:
            return ir.Const(value, type=type, pos=pos)
    return ir.Const(ir.wrap(value, ir.ULONG), type=ir.ULONG, pos=pos)


def _unescaped(found: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, other = found.groups()
    if short or long:
        return chr(min(int(short or long, 16), 0x10FFFF)).encode(errors="replace")
    if other:
        return bytes([_NAMED.get(other[0], other[0])])
    return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF])


def _bytes(literal: str, pos: Pos) -> bytes:
    literal = literal.removeprefix("u8")
    if literal[0] not in "'\"":
        raise refuse(pos, f"`{literal}`: device code has no wide or raw strings and characters.")
    return _ESCAPE.sub(_unescaped, literal[1:-1].encode(errors="surrogateescape"))


def plain_char(is_unsigned: bool) -> ir.Scalar:
    """`char` has no sign on Arm, or under `-funsigned-char`."""
    return ir.Scalar("uint", 1) if is_unsigned else ir.CHAR


def character(text: str, pos: Pos, char: ir.Scalar) -> ir.Const:
    data = _bytes(text, pos)
    value = ir.wrap(int.from_bytes(data, "big"), char if len(data) == 1 else ir.INT)
    return ir.Const(value, type=ir.INT, pos=pos)


def string(text: str, pos: Pos, char: ir.Scalar) -> ir.String:
    """`text` is one literal, or several side by side."""
    value = b"".join(_bytes(part[0], pos) for part in re.finditer(QUOTED, text))
    return string_of(value, pos, char)


def string_of(value: bytes, pos: Pos, char: ir.Scalar = ir.CHAR) -> ir.String:
    return ir.String(value, type=array_of(char, ir.integer(len(value) + 1)), pos=pos)


def array_of(element: ir.Type, extent: ir.Expr | None) -> ir.Array:
    return ir.Array(element, (ir.Dim(ir.integer(0), extent),))
