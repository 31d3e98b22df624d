"""The functions of the C library, and of GCC, that device code may call."""

from __future__ import annotations

import math
import re
import string
from collections.abc import Callable, Sequence
from functools import cache

from ... import ir
from ...diagnostics import Pos, refuse
from ...ir import intrinsics
from . import operators as ops
from .literals import UINT, string_of
from .refusals import host_only

Builder = Callable[[Sequence[ir.Expr], Pos], ir.Expr]

_ADDRESS, _TEXT = ir.Pointer(ir.VOID), ir.Pointer(ir.CHAR)
_BYTE = ir.Scalar("uint", 1)
_PRECISIONS = {"": ir.DOUBLE, "f": ir.FLOAT, "l": ir.LONG_DOUBLE}
_CLASSIFIERS = ("isnan", "isinf", "isfinite", "signbit")
_BINARY = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder".split()
_COMPARISONS = {"isgreater": ">", "isgreaterequal": ">=", "isless": "<", "islessequal": "<="}
# Without `__builtin_` before them, these names are the user's.
_ONLY_BUILTIN = re.compile(
    r"(popcount|clz|ctz|huge_val|inf|isinf_sign|complex|expect|constant_p)[fl]*"
)
_ON_HOST = 2  # acc_device_host
_GRAPHIC = string.digits + string.ascii_letters + string.punctuation
_CLASSES = {
    "isalnum": string.digits + string.ascii_letters,
    "isalpha": string.ascii_letters,
    "isblank": " \t",
    "iscntrl": "".join(map(chr, [*range(32), 127])),
    "isdigit": string.digits,
    "isgraph": _GRAPHIC,
    "islower": string.ascii_lowercase,
    "isprint": _GRAPHIC + " ",
    "ispunct": string.punctuation,
    "isspace": string.whitespace,
    "isupper": string.ascii_uppercase,
    "isxdigit": string.hexdigits,
}


def call(name: str, args: Sequence[ir.Expr], pos: Pos) -> ir.Expr | None:
    """A call of the library's function `name`; None if devices do not have it."""
    entry = _functions().get(name.removeprefix("__builtin_"))
    if entry is None or _ONLY_BUILTIN.fullmatch(name):
        return None
    count, build = entry
    if len(args) != count if count >= 0 else not args:
        raise refuse(pos, f"`{name}` is given the wrong number of arguments.", code="syntax")
    return build(args, pos)


def known_call(name: str, args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    """As `call`, but a function that devices do not have is refused."""
    if lowered := call(name, args, pos):
        return lowered
    raise host_only(name, pos)


def _intrinsic(name: str, result: ir.Type, *parameters: ir.Type) -> tuple[int, Builder]:
    def build(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
        converted = tuple(map(ops.convert, args, parameters))
        return ir.Intrinsic(name, converted, type=result, pos=pos)

    return len(parameters), build


def _constant(value: float, type: ir.Type, count: int = 0) -> tuple[int, Builder]:
    return count, lambda args, pos: ir.Const(value, type=type, pos=pos)


def _part(name: str, type: ir.Type) -> tuple[int, Builder]:
    return 1, lambda args, pos: ops.complex_part(ops.convert(args[0], type), name, pos)


def _maths(real: ir.Scalar) -> dict[str, tuple[int, Builder]]:
    """The functions of one precision, by their names for `double`."""
    both = ir.Scalar("complex", 2 * real.size)
    table = {name: _intrinsic(name, real, real) for name in intrinsics.REAL}
    table |= {name: _intrinsic(name, real, real, real) for name in _BINARY}
    table |= {name: _intrinsic(name, real, real, ir.INT) for name in ("ldexp", "scalbn")}
    table |= {name: _intrinsic(name, ir.INT, real) for name in ("ilogb", *_CLASSIFIERS)}
    table |= {n: _intrinsic(n, ir.LONG, real) for n in ("lrint", "llrint", "lround", "llround")}
    for name in intrinsics.COMPLEX & intrinsics.REAL - {"fabs", "pow"}:
        table[f"c{name}"] = _intrinsic(name, both, both)
    return table | {
        "fma": _intrinsic("fma", real, real, real, real),
        "frexp": _intrinsic("frexp", real, real, ir.Pointer(ir.INT)),
        "modf": _intrinsic("modf", real, real, ir.Pointer(real)),
        "sincos": _intrinsic("sincos", ir.VOID, real, ir.Pointer(real), ir.Pointer(real)),
        "cabs": _intrinsic("fabs", real, both),
        "carg": _intrinsic("arg", real, both),
        "conj": _intrinsic("conj", both, both),
        "cpow": _intrinsic("pow", both, both, both),
        "creal": _part("re", both),
        "cimag": _part("im", both),
        "huge_val": _constant(math.inf, real),
        "inf": _constant(math.inf, real),
        "nan": _constant(math.nan, real, 1),
    }


def _classifier(name: str) -> tuple[int, Builder]:
    def build(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
        is_real = args[0].type in _PRECISIONS.values()
        value = args[0] if is_real else ops.convert(args[0], ir.DOUBLE)
        return ir.Intrinsic(name, (value,), type=ir.INT, pos=pos)

    return 1, build


def _comparison(op: str) -> tuple[int, Builder]:
    return 2, lambda args, pos: ops.binary(op, args[0], args[1], pos)


def _character_class(members: str) -> tuple[int, Builder]:
    """Make a function such as `isdigit`, which behaves as in the "C" locale."""
    table = bytes(chr(code) in members for code in range(256))

    def build(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
        byte = ops.convert(ops.convert(args[0], ir.INT), _BYTE)  # `EOF` is 255, in no class
        entry = ir.Index(string_of(table, pos), (ir.cast(byte, ir.INT),), type=ir.CHAR, pos=pos)
        return ir.cast(ir.cast(entry, _BYTE), ir.INT)

    return 1, build


def _complex(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    type = ir.Scalar("complex", 2 * ir.align_of(args[0].type))
    return ir.Intrinsic("complex", tuple(args), type=type, pos=pos)


def _printf(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    def promoted(value: ir.Expr) -> ir.Expr:
        if ir.is_integer(value.type):
            return ir.cast(value, ir.promoted(ops.promote(value).type))
        return ir.cast(value, ir.DOUBLE) if value.type == ir.FLOAT else value

    return ir.Intrinsic("printf", tuple(map(promoted, args)), type=ir.INT, pos=pos)


def _printer(format: bytes) -> tuple[int, Builder]:
    return 1, lambda args, pos: _printf((string_of(format, pos), *args), pos)


def _assertion(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    condition = args[0].value if isinstance(args[0], ir.String) else b""
    return ir.failure(b"Assertion `%s` failed" % condition, pos)


def _is_initial_device(args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    return ir.Intrinsic("on_device", (ir.integer(_ON_HOST),), type=ir.INT, pos=pos)


@cache
def _functions() -> dict[str, tuple[int, Builder]]:
    """Map each name to its number of arguments (-1 for one or more) and to what lowers a call."""
    table = {
        name + suffix: entry
        for suffix, real in _PRECISIONS.items()
        for name, entry in _maths(real).items()
    }
    table |= {name: _classifier(name) for name in _CLASSIFIERS}
    table |= {name: _comparison(op) for name, op in _COMPARISONS.items()}
    table |= {name: _character_class(members) for name, members in _CLASSES.items()}
    table |= {name: _intrinsic(name, ir.INT, ir.INT) for name in intrinsics.CASES}
    for suffix, type in {"": UINT, "l": ir.ULONG, "ll": ir.ULONG}.items():
        table |= {n + suffix: _intrinsic(n, ir.INT, type) for n in ("popcount", "clz", "ctz")}
    table |= {n: _intrinsic("abs", ir.LONG, ir.LONG) for n in ("labs", "llabs", "imaxabs")}
    table |= {name: _intrinsic(name, ir.INT) for name in intrinsics.PLACES}
    for name in ("memcpy", "memmove"):
        table[name] = _intrinsic(name, _ADDRESS, _ADDRESS, _ADDRESS, ir.ULONG)
    return table | {
        "abs": _intrinsic("abs", ir.INT, ir.INT),
        "isinf_sign": _classifier("isinf"),
        "complex": (2, _complex),
        "constant_p": (1, lambda args, pos: ir.integer(0)),
        "expect": (2, lambda args, pos: ops.convert(args[0], ir.LONG)),
        "memset": _intrinsic("memset", _ADDRESS, _ADDRESS, ir.INT, ir.ULONG),
        "memcmp": _intrinsic("memcmp", ir.INT, _ADDRESS, _ADDRESS, ir.ULONG),
        "strlen": _intrinsic("strlen", ir.ULONG, _TEXT),
        "strcmp": _intrinsic("strcmp", ir.INT, _TEXT, _TEXT),
        "strncmp": _intrinsic("strncmp", ir.INT, _TEXT, _TEXT, ir.ULONG),
        "strcpy": _intrinsic("strcpy", _TEXT, _TEXT, _TEXT),
        "malloc": _intrinsic("malloc", _ADDRESS, ir.ULONG),
        "free": _intrinsic("free", ir.VOID, _ADDRESS),
        "printf": (-1, _printf),
        "puts": _printer(b"%s\n"),
        "putchar": _printer(b"%c"),
        "abort": (0, lambda args, pos: ir.failure(b"`abort` was called", pos)),
        "__assert_fail": (4, _assertion),
        "acc_on_device": _intrinsic("on_device", ir.INT, ir.INT),
        "omp_is_initial_device": (0, _is_initial_device),
    }
