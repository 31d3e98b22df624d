"""`printf` formats, rewritten to the part of C's that CUDA defines, or refused on every device."""

from __future__ import annotations

import re
from dataclasses import replace

from .. import ir
from ..diagnostics import refuse
from ..ir.intrinsics import MOST_PRINTED

_CONVERSION = re.compile(
    rb"%(?P<layout>[-+ #0]*(?:\*|\d*))(?P<precision>\.(?:\*|\d*))?"
    rb"(?P<size>hh|ll|[hlLqjzt])?(?P<kind>.?)",
    re.DOTALL,
)
_TEXT = ir.Pointer(ir.CHAR)
_SIZES = {b"hh": b"", b"L": b"", **dict.fromkeys((b"q", b"j", b"z", b"t"), b"ll")}


def literal_format(call: ir.Intrinsic) -> ir.String | None:
    format = ir.uncast(call.args[0])
    return format if isinstance(format, ir.String) else None


def _checked(call: ir.Intrinsic) -> ir.Intrinsic:
    """A format that only the run can read is checked then, on a GPU."""
    format, *given = call.args
    if any(value.type == ir.LONG_DOUBLE for value in given):
        raise refuse(
            call.pos,
            "In device code, `printf` needs a literal format to print a `long double`. "
            "Cast it to `double`, and use `%f`.",
        )
    message = (
        f"The format of the `printf` on line {call.pos.line} is not a literal, so on a GPU it "
        "cannot have `%n`, `%F`, `.*`, or a size other than `h`, `l` and `ll`."
    )
    args = ir.Cast(format, type=_TEXT), ir.String(message.encode(), type=_TEXT)
    return replace(call, args=(ir.Intrinsic("checked_format", args, type=_TEXT), *given))


def portable(call: ir.Intrinsic) -> ir.Intrinsic:
    format, given = literal_format(call), list(call.args[1:])
    if len(given) > MOST_PRINTED:
        raise refuse(call.pos, f"Device code can print at most {MOST_PRINTED} values at a time.")
    if format is None:
        return _checked(call)
    values: list[ir.Expr] = []

    def take() -> ir.Expr:
        if not given:
            raise refuse(call.pos, "This `printf` has fewer values than its format.", code="syntax")
        return given.pop(0)

    def rewrite(found: re.Match[bytes]) -> bytes:
        layout, precision, size, kind = found.groups(b"")
        if kind == b"%":
            return found[0]
        spelling = found[0].decode(errors="replace")
        if not kind or kind not in b"cdiouxXpeEfgGaAs" or (size and kind in b"cs"):
            raise refuse(call.pos, f"A device's `printf` has no `{spelling}`.")
        if layout.endswith(b"*"):
            values.append(take())
        if precision == b".*":
            digits = ir.constant_of(take())
            if digits is None:
                raise refuse(
                    call.pos, f"In device code, the precision of `{spelling}` must be fixed."
                )
            precision = b".%d" % digits if digits >= 0 else b""
        value = take()
        if size == b"hh":
            value = ir.cast(
                ir.cast(value, ir.Scalar("int" if kind in b"di" else "uint", 1)), ir.INT
            )
        values.append(value)
        size = b"ll" if size == b"L" and kind in b"diouxX" else _SIZES.get(size, size)
        return b"%" + layout + precision + size + kind

    text = _CONVERSION.sub(rewrite, format.value)
    return replace(call, args=(replace(format, value=text), *values, *given))
