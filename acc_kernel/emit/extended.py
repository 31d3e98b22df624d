"""What `long double` needs of the emitter. Its arithmetic is in acc_device_extended.h."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from .. import ir
from ..diagnostics import Diagnostic
from ..ir.intrinsics import COMPLEX, REAL

_NARROWER: dict[ir.Type, ir.Type] = {
    ir.LONG_DOUBLE: ir.DOUBLE,
    ir.Scalar("complex", 32): ir.Scalar("complex", 16),
}
_FULL_PRECISION = frozenset(
    """ceil complex conj copysign fabs fdim floor fmax fmin fmod hypot ilogb isfinite isinf isnan
    ldexp llrint llround logb lrint lround nearbyint rint round scalbn signbit sqrt trunc""".split()
)
_DOUBLE_PRECISION = (REAL | COMPLEX | {"sincos", "printf"}) - _FULL_PRECISION
_DIGITS = 128  # that the header rounds a constant from


def constant(value: Fraction) -> str:
    """A number that no `double` holds: its leading binary digits, for the header to round."""
    size = abs(value)
    scale = size.numerator.bit_length() - size.denominator.bit_length() - _DIGITS + 1
    digits, rest = divmod(size / Fraction(2) ** scale, 1)
    first, last = divmod(digits | bool(rest), 2 ** (_DIGITS // 2))
    text = f"acc::Extended({first:#x}ULL, {last:#x}ULL, {scale})"
    return f"(-{text})" if value < 0 else text


def narrowed(call: ir.Intrinsic, warnings: list[Diagnostic]) -> ir.Expr | None:
    """A call in `double`, with a warning, if devices have the function in nothing wider."""
    if call.name not in _DOUBLE_PRECISION or not any(a.type in _NARROWER for a in call.args):
        return None
    what = "Printing" if call.name == "printf" else f"`{call.name}`"
    message = (
        f"{what} has only the precision and range of a `double` in device code, and this value is "
        "wider. Convert it to double precision if that is enough, or do this on the host."
    )
    warnings.append(Diagnostic("lost-precision", "warning", call.pos, message))
    args = tuple(ir.cast(arg, _NARROWER.get(arg.type, arg.type)) for arg in call.args)
    return ir.cast(replace(call, args=args, type=_NARROWER.get(call.type, call.type)), call.type)
