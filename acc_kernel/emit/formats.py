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
_SIZES = {b"hh": b"", b"L": b"", **dict.fromkeys((b"q", b"j", b"z", b"t"), b"ll")}


def portable(call: ir.Intrinsic) -> ir.Intrinsic:
    """A format that is not a literal is left as it is."""
    format, *given = call.args
    if len(given) > MOST_PRINTED:
        raise refuse(call.pos, f"Device code can print at most {MOST_PRINTED} values at a time.")
    while isinstance(format, ir.Cast):
        format = format.operand
    if not isinstance(format, ir.String):
        return call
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
