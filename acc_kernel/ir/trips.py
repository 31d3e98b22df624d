"""How often a counted loop runs, as 64-bit expressions that a kernel or a launcher evaluates.

Most loops take the short formula, `max((stop - first + step - 1) / step, 0)`. It fails where the
bounds are 2**63 or more apart, as for a `size_t` that starts at -1, and where the step leads away
from the bound. Such loops make their own test first, and then divide an unsigned distance.
"""

from __future__ import annotations

from .. import ir

_NONE = ir.Const(0, type=ir.LONG)


def _compared_as(loop: ir.Loop) -> ir.Scalar:
    """The type in which the loop compares its variable with its bound."""
    return ir.promoted(loop.var.type, loop.var.type if loop.compare == "do" else loop.stop.type)


def _is_unsigned(type: ir.Type) -> bool:
    return isinstance(type, ir.Scalar) and type.kind == "uint"


def start_of(loop: ir.Loop) -> ir.Expr:
    return ir.cast(ir.cast(loop.start, loop.var.type), ir.LONG)


def stop_of(loop: ir.Loop) -> ir.Expr:
    common = _compared_as(loop)
    return ir.cast(ir.cast(loop.stop, common) if _is_unsigned(common) else loop.stop, ir.LONG)


def step_of(loop: ir.Loop) -> ir.Expr:
    """As a signed number: to add a large unsigned one is to count down."""
    step, size = loop.step, ir.align_of(loop.var.type)
    if _is_unsigned(step.type) and ir.align_of(step.type) >= max(size, 4):
        step = ir.cast(step, ir.Scalar("int", max(size, 4)))
    return ir.cast(step, ir.LONG)


def value_at(loop: ir.Loop, first: ir.Expr, step: ir.Expr, trip: ir.Expr) -> ir.Expr:
    """The loop's variable after so many trips."""
    if ir.align_of(loop.var.type) == 8 and not has_short_formula(loop):
        first, step = ir.cast(first, ir.ULONG), ir.cast(step, ir.ULONG)  # signed ones may overflow
    return ir.cast(ir.binary("+", first, ir.binary("*", trip, step)), loop.var.type)


def has_short_formula(loop: ir.Loop) -> bool:
    step = ir.constant_of(step_of(loop))
    if loop.origin or loop.var.synthetic and loop.compare == "do":
        return True  # it counts the elements of an array
    if loop.compare != "do" and (step is None or _is_unsigned(_compared_as(loop))):
        return False
    if ir.align_of(loop.var.type) < 8:
        return True
    return step == 1 and ir.constant_of(loop.start) in (0, 1)


def trips_of(loop: ir.Loop) -> ir.Expr:
    return trips_between(loop, start_of(loop), stop_of(loop), step_of(loop))


def trips_between(loop: ir.Loop, first: ir.Expr, stop: ir.Expr, step: ir.Expr) -> ir.Expr:
    """From what `start_of`, `stop_of` and `step_of` give. The short formula names `stop` once."""
    if not has_short_formula(loop):
        return _tested_trips(loop, first, stop, step)
    span = ir.binary("-", stop, first)
    if loop.compare != "!=":
        span = ir.binary("+", span, ir.binary("+", step, {"<": -1, ">": 1}.get(loop.compare, 0)))
    trips = ir.binary("/", span, step)
    if (known := ir.constant_of(trips)) is not None:
        return ir.Const(max(known, 0), type=ir.LONG)
    return ir.Intrinsic("max", (trips, _NONE), type=ir.LONG)


def _tested_trips(loop: ir.Loop, first: ir.Expr, stop: ir.Expr, step: ir.Expr) -> ir.Expr:
    common = _compared_as(loop)
    first, stop = ir.cast(first, common), ir.cast(stop, common)
    unsigned = ir.Scalar("uint", common.size)
    falls = ir.binary("<", step, 0)
    forward = ir.cast(step, ir.ULONG)
    backward = ir.binary("-", ir.cast(_NONE, ir.ULONG), forward)

    def count(low: ir.Expr, high: ir.Expr, stride: ir.Expr, reaches: bool) -> ir.Expr:
        """The values from `low` to `high`. The far end is one of them only if it `reaches`."""
        distance = ir.binary("-", ir.cast(high, unsigned), ir.cast(low, unsigned))
        steps = ir.binary("/", ir.binary("-", distance, int(not reaches)), stride)
        return ir.cast(ir.binary("+", steps, 1), ir.LONG)

    reaches = loop.compare in ("<=", ">=", "do")
    up, down = count(first, stop, forward, reaches), count(stop, first, backward, reaches)
    if loop.compare == "do":
        up = _choice(ir.binary("<=", first, stop), up, _NONE)
        return _choice(falls, _choice(ir.binary(">=", first, stop), down, _NONE), up)
    wraps = _is_unsigned(common) or _is_unsigned(loop.var.type)
    if loop.compare[0] == "<":
        # `for (size_t i = n - 1; i < n; i += step)` with a negative step ends below zero.
        down = count(_NONE, first, backward, True) if wraps else up
    elif loop.compare[0] == ">":
        largest = ir.cast(ir.integer(-1), loop.var.type)
        up = count(first, largest, forward, True) if wraps else down
    trips = up if up is down else _choice(falls, down, up)
    return _choice(ir.binary(loop.compare, first, stop), trips, _NONE)


def _choice(test: ir.Expr, then: ir.Expr, otherwise: ir.Expr) -> ir.Expr:
    if (known := ir.constant_of(test)) is not None:
        return then if known else otherwise
    return ir.Conditional(test, then, otherwise, type=ir.LONG)
