"""The intrinsic functions on the bits of an integer."""

from __future__ import annotations

from functools import partial

from ... import ir
from . import datatypes
from .arithmetic import cast, constant, family, function, integer_operation, unary
from .context import Context
from .values import ONE, ZERO

SIGNATURES: dict[str, str] = {
    "iand ior ieor bge bgt ble blt": "i j",
    "not popcnt poppar leadz trailz": "i",
    "ishft shiftl shiftr shifta": "i shift",
    "ishftc": "i shift size?",
    "btest ibset ibclr": "i pos",
    "ibits": "i pos len",
    "maskl maskr": "i kind?",
    "merge_bits": "i j mask",
    "dshiftl dshiftr": "i j shift",
}
_BITWISE = {"iand": "&", "ior": "|", "ieor": "^"}
_UNSIGNED = {"bge": ">=", "bgt": ">", "ble": "<=", "blt": "<"}


def call(cx: Context, name: str, kind: int | None, x: ir.Expr, *more: ir.Expr) -> ir.Expr | None:
    type = datatypes.scalar_type(cx, "integer", kind) if name.startswith("mask") else x.type
    if family(type) != "int":
        return None
    width = ir.integer(8 * ir.align_of(type))

    def shift(value: ir.Expr, by: ir.Expr) -> ir.Expr:
        bits, count = ir.constant_of(value), ir.constant_of(by)
        if bits is None or count is None or abs(count) > 64:
            return function("ishft", type, value, cast(by, ir.INT))
        bits %= 1 << int(width.value.real)
        return constant(bits << count if count >= 0 else bits >> -count, type)

    def inverse(value: ir.Expr) -> ir.Expr:
        return integer_operation("^", value, constant(-1, type))

    def lowest(count: ir.Expr) -> ir.Expr:
        return inverse(shift(constant(-1, type), count))

    both, either = partial(integer_operation, "&"), partial(integer_operation, "|")
    match name:
        case "iand" | "ior" | "ieor":
            return integer_operation(_BITWISE[name], x, more[0])
        case "not":
            return inverse(x)
        case "popcnt" | "leadz" | "trailz" | "poppar":
            counted = function({"leadz": "clz", "trailz": "ctz"}.get(name, "popcount"), ir.INT, x)
            return both(counted, ONE) if name == "poppar" else counted
        case "ishft" | "shiftl" | "shiftr":
            return shift(x, unary("-", more[0]) if name == "shiftr" else more[0])
        case "shifta":
            by = function("min", ir.INT, cast(more[0], ir.INT), ir.binary("-", width, 1))
            return cast(integer_operation(">>", x, by), type)
        case "btest":
            return integer_operation("!=", both(x, shift(constant(1, type), more[0])), ZERO)
        case "ibset":
            return either(x, shift(constant(1, type), more[0]))
        case "ibclr":
            return both(x, inverse(shift(constant(1, type), more[0])))
        case "ibits":
            return both(shift(x, unary("-", more[0])), lowest(more[1]))
        case "maskr":
            return lowest(x)
        case "maskl":
            return inverse(lowest(ir.binary("-", width, x)))
        case "merge_bits":
            mask = cx.once(more[1])
            return either(both(x, mask), both(more[0], inverse(mask)))
        case "dshiftl" | "dshiftr":
            left = cx.once(more[1] if name == "dshiftl" else ir.binary("-", width, more[1]))
            return either(shift(x, left), shift(more[0], ir.binary("-", left, width)))
        case "bge" | "bgt" | "ble" | "blt":
            a, b = (ir.cast(v, ir.Scalar("uint", ir.align_of(v.type))) for v in (x, more[0]))
            return ir.binary(_UNSIGNED[name], a, b)
        case "ishftc":
            x, size = cx.hold(x), cx.hold(cast(more[1], ir.INT)) if more[1:] else width
            by = cx.hold(function("modulo", ir.INT, cast(more[0], ir.INT), size))
            field = both(x, lowest(size))
            turned = either(shift(field, by), shift(field, ir.binary("-", by, size)))
            return either(both(x, inverse(lowest(size))), both(turned, lowest(size)))
    return None
