"""Times, sizes and counts, as people read them."""

from __future__ import annotations

_TIMES = ((1.0, "s"), (1e-3, "ms"), (1e-6, "\N{MICRO SIGN}s"), (1e-9, "ns"))
_SIZES = ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"))
_FLOPS = ((1e12, "TFLOP"), (1e9, "GFLOP"), (1e6, "MFLOP"), (1e3, "kFLOP"))


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def _scaled(value: float, units: tuple[tuple[float, str], ...]) -> str | None:
    return next((f"{figure(value / u)} {name}" for u, name in units if value >= 0.9995 * u), None)


def duration(seconds: float) -> str:
    return _scaled(seconds, _TIMES) or "0 s"


def size(count: float) -> str:
    return _scaled(count, _SIZES) or f"{count:.0f} B"


def rate(count: float, seconds: float) -> str:
    return f"{size(count / seconds)}/s" if seconds > 0 else ""


def flops(speed: float) -> str:
    """Floating-point operations a second."""
    return f"{_scaled(speed, _FLOPS) or f'{speed:.0f} FLOP'}/s"


def percent(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if whole > 0 else ""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
