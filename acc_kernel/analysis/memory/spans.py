"""Rectangular parts of an array, with bounds in the host's variables.

The data-flow warnings must never be false, so each operation errs towards "no overlap". The one
thing assumed is that the variables in a part's length are not trivially small.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from ..symbolic.poly import ONE, ZERO, Atom, Monomial, Poly, poly
from ..symbolic.ranges import Limits, extreme

Range = tuple[Poly | None, Poly | None]  # inclusive; None is the array's own end
_LONGEST_SPLIT = 600  # characters of a formula: each `min` in it doubles the cases to try


@dataclass(frozen=True)
class Span:
    """`ranges` has the slowest dimension first; those left out are whole.

    It has "all" the elements in these ranges, whole "rows" with gaps between them, or "some".
    """

    ranges: tuple[Range, ...] = ()
    fill: Literal["all", "rows", "some"] = "all"
    rows: tuple[Poly, Poly] | None = None  # their distance and their length, in one dimension

    def sizes(self) -> set[Atom]:
        lengths = (high - low for low, high in self.ranges if low and high)
        return {atom for length in lengths for atom in length.all_atoms()}

    @property
    def single(self) -> bool:
        return bool(self.ranges) and self.ranges[-1][0] == self.ranges[-1][1] is not None


WHOLE = Span()
SOMEWHERE = Span(fill="some")


def _paired(a: Span, b: Span) -> list[tuple[Range, Range]]:
    rank = max(len(a.ranges), len(b.ranges))
    x, y = ((*span.ranges, *[(None, None)] * (rank - len(span.ranges))) for span in (a, b))
    return list(zip(x, y, strict=True))


def _growth(value: Poly, scale: Fraction | int, total: dict[Monomial, Fraction | int]) -> None:
    """Add up its terms, with `n/2` as half of `n`."""
    for monomial, factor in value.terms.items():
        atom = monomial[0] if len(monomial) == 1 else None
        if atom and atom.op == "/" and (divisor := atom.args[1].constant):
            _growth(atom.args[0], Fraction(scale * factor, divisor), total)
        elif monomial:
            total[monomial] = total.get(monomial, 0) + scale * factor


def _ordered(low: Poly, high: Poly, sizes: Set[Atom]) -> bool:
    """Whether `low <= high`, when the `sizes` are large."""
    if (gap := high - low).constant is not None:
        return gap.constant >= 0
    # A `min` may stay small, however large the sizes are.
    choices = [atom for atom in gap.atoms() if atom.op in ("min", "max")]
    if choices and len(repr(gap)) < _LONGEST_SPLIT:
        factor, rest = gap.split(choices[0])
        if sign := factor.constant:
            cases = (_ordered(ZERO, factor * arg + rest, sizes) for arg in choices[0].args)
            return all(cases) if (choices[0].op == "min") == (sign > 0) else any(cases)
    total: dict[Monomial, Fraction | int] = {}
    _growth(gap, 1, total)
    terms = {monomial: factor for monomial, factor in total.items() if factor}
    rising = [monomial for monomial, factor in terms.items() if factor > 0]
    return bool(terms) and all(
        set(monomial) <= sizes
        and (factor > 0 or any(len(m) > len(monomial) and set(monomial) <= set(m) for m in rising))
        for monomial, factor in terms.items()
    )


def contains(outer: Span, inner: Span) -> bool:
    sizes = outer.sizes()
    return all(
        (low is None or (first is not None and _ordered(low, first, sizes)))
        and (high is None or (last is not None and _ordered(last, high, sizes)))
        for (low, high), (first, last) in _paired(outer, inner)
    )


def _is_in_row(span: Span, element: Span) -> bool:
    if span.rows is None or len(element.ranges) != 1:
        return False
    (distance, length), first, at = span.rows, span.ranges[0][0], element.ranges[0][0]
    if first is None or at is None:
        return False
    offset, atoms = at - first, list(distance.atoms())
    if distance.constant and offset.constant is not None:
        column = poly(offset.constant % distance.constant)
    elif len(atoms) == 1 and distance.split(atoms[0])[0] == ONE:
        column = offset - offset.split(atoms[0])[0] * distance
    else:
        return False
    return _ordered(ZERO, column, span.sizes()) and _ordered(column + 1, length, span.sizes())


def _share_columns(a: Span, b: Span) -> bool:
    """Whether neither fits into the gaps between the other's rows."""
    if a.fill != "rows":
        a, b = b, a
    if b.fill == "rows":
        if not (a.rows and b.rows):
            return a.ranges == b.ranges
        return a.rows[0] == b.rows[0] and (_is_in_row(a, b) or _is_in_row(b, a))
    if b.single:
        return _is_in_row(a, b)
    if _is_in_row(a, b) or contains(b, a):
        return True
    low, high = b.ranges[0]
    return bool(a.rows and low and high and _ordered(a.rows[0], high - low + 1, b.sizes()))


def meet(a: Span, b: Span, mapped: Span = WHOLE) -> bool:
    """Whether they surely share an element. Neither reaches outside `mapped`."""
    if "some" in (a.fill, b.fill):
        full, part = (a, b) if b.fill == "some" else (b, a)
        return full.fill == "all" and (contains(full, part) or contains(full, mapped))
    if "rows" in (a.fill, b.fill) and not _share_columns(a, b):
        return False
    sizes = a.sizes() | b.sizes()
    return all(
        low is None or high is None or _ordered(low, high, sizes)
        for mine, theirs in _paired(a, b)
        for low, high in ((mine[0], theirs[1]), (theirs[0], mine[1]))
    )


def apart(a: Span, b: Span) -> bool:
    """Whether one ends before the other starts, in some dimension."""
    sizes = a.sizes() | b.sizes()
    return any(
        high and low and _ordered(high + 1, low, sizes)
        for mine, theirs in _paired(a, b)
        for high, low in ((mine[1], theirs[0]), (theirs[1], mine[0]))
    )


def without(span: Span, cut: Span) -> Iterator[Span]:
    """Parts of `span` that are surely not in `cut`."""
    pairs, sizes = _paired(span, cut), span.sizes()
    ranges = [mine for mine, _ in pairs]
    for d, ((low, high), (first, last)) in enumerate(pairs):
        if (first and high and _ordered(high + 1, first, sizes)) or (
            last and low and _ordered(last + 1, low, sizes)
        ):
            yield span
            return
        pieces: list[Range] = []
        if low and first and _ordered(low + 1, first, sizes):
            pieces += [(low, first - 1)] if high is None or _ordered(first - 1, high, sizes) else []
        if high and last and _ordered(last + 1, high, sizes):
            pieces += [(last + 1, high)] if low is None or _ordered(low, last + 1, sizes) else []
        if span.fill == "all":
            yield from (replace(span, ranges=(*ranges[:d], p, *ranges[d + 1 :])) for p in pieces)


def _ends(value: Poly, limits: Limits) -> Range:
    """Each `extreme`, where the `m` of `j*m + i` is positive because a loop counts up to it."""
    counters = (atom for atom in value.atoms() if atom.depth and atom.steps)
    bounds = [bound for counter in counters for bound in limits(counter) if bound]
    given = {atom for each in (value, *bounds) for atom in each.all_atoms()}
    sizes = {atom for bound in bounds for atom in bound.all_atoms()}

    def settled(atom: Atom) -> Poly | Atom:
        if atom.op in ("min", "max") and atom not in given:
            for low, high in (atom.args, atom.args[::-1]):
                if _ordered(low, high, sizes):
                    return high if atom.op == "max" else low
        return atom

    low, high = (extreme(value, upper, 1, limits) for upper in (False, True))
    return low and low.map(settled), high and high.map(settled)


def swept(subscripts: Sequence[Poly | None], limits: Limits, sure: bool) -> Span:
    """The elements that these subscripts reach. `sure`: in every iteration of their loops."""
    ranges: list[Range] = []
    fills = {"all" if sure else "some"}
    counters: list[Atom] = []
    for value in subscripts:
        low, high = _ends(value, limits) if value else (None, None)
        ranges.append((low, high) if low and high else (None, None))
        fills.add(_fill(value, limits) if value and low and high else "some")
        counters += [atom for atom in value.atoms() if atom.depth] if value else []
    if "some" in fills or len(counters) > len(set(counters)):
        return Span(tuple(ranges), "some")
    if "rows" not in fills:
        return Span(tuple(ranges))
    value = subscripts[0]
    if len(subscripts) > 1 or len(counters) != 2 or value is None:
        return Span(tuple(ranges), "rows")
    across, along = sorted(counters, key=lambda atom: value.split(atom)[0] in (ONE, -ONE))
    low, high = limits(along)
    return Span(tuple(ranges), "rows", low and high and (value.split(across)[0], high - low + 1))


def is_dense(value: Poly | None, limits: Limits) -> bool:
    """Whether this subscript reaches every element from its least to its greatest."""
    return bool(value and _fill(value, limits) == "all" and all(_ends(value, limits)))


def _fill(value: Poly, limits: Limits) -> str:
    varying = [atom for atom in value.atoms() if atom.depth]
    if not all(atom.steps and atom.steps.stride in (1, -1) for atom in varying):
        return "some"
    covered: Poly | None = ONE
    left = list(varying)
    while covered and (atom := _with_factor(value, left, covered)):
        low, high = limits(atom)
        covered = low and high and covered * (high - low + 1)
        left.remove(atom)
    return "all" if not left else "rows" if len(left) < len(varying) else "some"


def _with_factor(value: Poly, atoms: Iterable[Atom], factor: Poly) -> Atom | None:
    return next((atom for atom in atoms if value.split(atom)[0] in (factor, -factor)), None)
