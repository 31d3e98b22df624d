"""The least and greatest values of a polynomial, as its loops run."""

from __future__ import annotations

from collections.abc import Callable

from .accesses import LoopScope
from .poly import ZERO, Atom, Poly, apply, poly

Limits = Callable[[Atom], tuple[Poly | None, Poly | None]]
_MOST_FORKS = 6  # Each `min` or `max` that is followed doubles the work.


def loop_limits(counter: Atom) -> tuple[Poly | None, Poly | None]:
    """The first and last values that a counter really takes, the lesser first."""
    steps = counter.steps
    assert steps is not None
    low, high, stride = steps.low, steps.high, abs(steps.stride or 1)
    if low is None or high is None or stride == 1:
        return low, high
    reach = apply("/", high - low, poly(stride)) * stride
    return (low, low + reach) if low == steps.start else (high - reach, high)


def extreme(
    value: Poly, upper: bool, depth: int = 1, limits: Limits = loop_limits, forks: int = 0
) -> Poly | None:
    """A bound on `value` in terms of what does not vary in the loops from `depth` inwards."""
    while varying := [atom for atom in value.atoms() if atom.depth >= depth]:
        # An operation goes before the counters in it, and a counter before those in its bounds.
        atom = max(varying, key=lambda a: (a.depth, len(a)))
        factor, rest = value.split(atom)
        if any(a.depth >= depth for a in factor.atoms()) or len(repr(value)) > 4000:
            return None
        if (sign := factor.constant) is None:
            ends = [_end(atom, side, depth, limits) for side in (False, True)]
            if ends[0] is None or ends[1] is None:
                return None
            value = apply("max" if upper else "min", factor * ends[0], factor * ends[1]) + rest
        elif atom.op in ("min", "max"):
            if forks == _MOST_FORKS:
                return None
            a, b = (extreme(factor * x + rest, upper, depth, limits, forks + 1) for x in atom.args)
            op = "min" if (atom.op == "min") == (sign > 0) else "max"
            return apply(op, a, b) if a and b else (a or b) if (op == "min") == upper else None
        elif (end := _end(atom, upper == (sign > 0), depth, limits)) is None:
            return None
        else:
            value = factor * end + rest
    return value


def most_trips(scope: LoopScope) -> int | None:
    """A constant limit on a loop's trips, which may follow from those of the loops around it."""
    steps = scope.counter and scope.counter.steps
    span = extreme(steps.span, upper=True) if steps and steps.span else None
    if not (steps and steps.stride and span) or span.constant is None:
        return None
    return max(span.constant // abs(steps.stride) + 1, 1)


def _end(atom: Atom, upper: bool, depth: int, limits: Limits) -> Poly | None:
    if atom.op == "counter":
        return limits(atom)[upper]
    if atom.op in ("min", "max"):
        return extreme(poly(atom), upper, depth, limits)
    if atom.op == "/" and (divisor := atom.args[1].constant):
        end = extreme(atom.args[0], upper == (divisor > 0), depth, limits)
        return end and apply("/", end, atom.args[1])
    if atom.op == "%" and atom.args[1].depth < depth:
        most = apply("max", atom.args[1], -atom.args[1]) - 1
        if upper:
            return most
        least = extreme(atom.args[0], False, depth, limits)
        return apply("max", -most, apply("min", least, ZERO)) if least else -most
    if atom.op == "&" and (mask := atom.args[1].constant) is not None and mask >= 0:
        return poly(mask if upper else 0)
    return None


def never_negative(value: Poly) -> bool:
    """Whether `value >= 0` is plain, whatever the atoms are."""
    if (constant := value.constant) is not None:
        return constant >= 0
    choices = [atom for atom in value.atoms() if atom.op in ("min", "max")]
    if not choices or len(repr(value)) > 1000:
        return False
    factor, rest = value.split(choices[0])
    if (sign := factor.constant) is None:
        return False
    cases = (never_negative(factor * arg + rest) for arg in choices[0].args)
    return all(cases) if (choices[0].op == "min") == (sign > 0) else any(cases)
