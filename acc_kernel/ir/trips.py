"""How often a counted loop runs, as 64-bit expressions that a kernel or a launcher evaluates.

Most loops take the short formula, `max((stop - first + step - 1) / step, 0)`. It fails where the
bounds are 2**63 or more apart, as for a `size_t` that starts at -1, and where the step leads away
from the bound. Such loops make their own test first, and then divide an unsigned distance.
"""

from __future__ import annotations

from .build import binary, cast, constant_of, integer, promoted
from .expressions import Conditional, Const, Expr, Intrinsic
from .statements import Loop
from .types import LONG, ULONG, Scalar, align_of, is_unsigned

_NONE = Const(0, type=LONG)


def _compared_as(loop: Loop) -> Scalar:
    """The type in which the loop compares its variable with its bound."""
    return promoted(loop.var.type, loop.var.type if loop.compare == "do" else loop.stop.type)


def start_of(loop: Loop) -> Expr:
    return cast(cast(loop.start, loop.var.type), LONG)


def stop_of(loop: Loop) -> Expr:
    common = _compared_as(loop)
    return cast(cast(loop.stop, common) if is_unsigned(common) else loop.stop, LONG)


def step_of(loop: Loop) -> Expr:
    """As a signed number: to add a large unsigned one is to count down."""
    step, size = loop.step, align_of(loop.var.type)
    if is_unsigned(step.type) and align_of(step.type) >= max(size, 4):
        step = cast(step, Scalar("int", max(size, 4)))
    return cast(step, LONG)


def value_at(loop: Loop, first: Expr, step: Expr, trip: Expr) -> Expr:
    """The loop's variable after so many trips."""
    if align_of(loop.var.type) == 8 and not has_short_formula(loop):
        first, step = cast(first, ULONG), cast(step, ULONG)  # signed ones may overflow
    return cast(binary("+", first, binary("*", trip, step)), loop.var.type)


def has_short_formula(loop: Loop) -> bool:
    step = constant_of(step_of(loop))
    if loop.origin or loop.var.synthetic and loop.compare == "do":
        return True  # it counts the elements of an array
    if loop.compare != "do" and (step is None or is_unsigned(_compared_as(loop))):
        return False
    if align_of(loop.var.type) < 8:
        return True
    return step == 1 and constant_of(loop.start) in (0, 1)


def trips_of(loop: Loop) -> Expr:
    return trips_between(loop, start_of(loop), stop_of(loop), step_of(loop))


def trips_between(loop: Loop, first: Expr, stop: Expr, step: Expr) -> Expr:
    """From what `start_of`, `stop_of` and `step_of` give. The short formula names `stop` once."""
    if not has_short_formula(loop):
        return _tested_trips(loop, first, stop, step)
    span = binary("-", stop, first)
    if loop.compare != "!=":
        span = binary("+", span, binary("+", step, {"<": -1, ">": 1}.get(loop.compare, 0)))
    trips = binary("/", span, step)
    if (known := constant_of(trips)) is not None:
        return Const(max(known, 0), type=LONG)
    return Intrinsic("max", (trips, _NONE), type=LONG)


def _tested_trips(loop: Loop, first: Expr, stop: Expr, step: Expr) -> Expr:
    common = _compared_as(loop)
    first, stop = cast(first, common), cast(stop, common)
    unsigned = Scalar("uint", common.size)
    falls = binary("<", step, 0)
    forward = cast(step, ULONG)
    backward = binary("-", cast(_NONE, ULONG), forward)

    def count(low: Expr, high: Expr, stride: Expr, reaches: bool) -> Expr:
        """The values from `low` to `high`. The far end is one of them only if it `reaches`."""
        distance = binary("-", cast(high, unsigned), cast(low, unsigned))
        steps = binary("/", binary("-", distance, int(not reaches)), stride)
        return cast(binary("+", steps, 1), LONG)

    reaches = loop.compare in ("<=", ">=", "do")
    up, down = count(first, stop, forward, reaches), count(stop, first, backward, reaches)
    if loop.compare == "do":
        up = _choice(binary("<=", first, stop), up, _NONE)
        return _choice(falls, _choice(binary(">=", first, stop), down, _NONE), up)
    wraps = is_unsigned(common) or is_unsigned(loop.var.type)
    if loop.compare[0] == "<":
        # `for (size_t i = n - 1; i < n; i += step)` with a negative step ends below zero.
        down = count(_NONE, first, backward, True) if wraps else up
    elif loop.compare[0] == ">":
        largest = cast(integer(-1), loop.var.type)
        up = count(first, largest, forward, True) if wraps else down
    trips = up if up is down else _choice(falls, down, up)
    return _choice(binary(loop.compare, first, stop), trips, _NONE)


def _choice(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    if (known := constant_of(test)) is not None:
        return then if known else otherwise
    return Conditional(test, then, otherwise, type=LONG)
