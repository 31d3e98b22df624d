"""The part of an array that a region reaches, from its subscripts and its loops' bounds.

Two answers are kept apart. For

    for (i = 0; i < n; i++) { a[i] = 0; if (wanted[i]) a[i + 5] = 1; }

`find_extent` covers all that may be touched, which is a[0] to a[n+4], though the array may be
shorter. `certain_bytes` gives only ends that are sure to be touched: those of a[0] and a[n-1].
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial, reduce

from ... import ir
from ..facts import Extent
from ..symbolic.accesses import Access, Condition, Junction, LoopScope
from ..symbolic.places import START, Element, Follow
from ..symbolic.poly import ONE, ZERO, Atom, Poly, apply, launcher_knows, poly, to_expr
from ..symbolic.ranges import extreme, loop_limits, never_negative

_NEVER = ir.Const(2**62, type=ir.LONG)


def position(access: Access) -> Poly | None:
    """Which element of its variable it is to, counted from the first."""
    root, path = access.place.root, access.place.path
    assert root is not None
    step = next((s for s in path if not isinstance(s, Follow)), None)
    if not isinstance(step, Element) or step.offset is None:
        return None
    if step == START:
        return None if access.place.vague else ZERO
    if isinstance(ir.element_of(root.type), ir.Array):
        return step.subscripts[0] if step.subscripts else None
    if not isinstance(root.type, ir.View):
        return step.offset
    if not step.subscripts:
        return step.offset if root.type.contiguous and root.type.rank == 1 else None
    total = ZERO
    for subscript, axis in zip(step.subscripts, step.axes, strict=True):
        total = total * (axis.extent or ONE) + subscript - axis.lower
    return total


def _conjuncts(conditions: Sequence[Condition]) -> list[Condition]:
    return [
        part
        for c in conditions
        for part in (_conjuncts(c.parts) if isinstance(c, Junction) and c.op == "and" else [c])
    ]


class Reach:
    """The iterations that make one access: its loops, narrowed by conditions such as `i > 0`."""

    def __init__(self, scopes: Sequence[LoopScope], conditions: Sequence[Condition]) -> None:
        self.bounds = {s.counter: loop_limits(s.counter) for s in scopes if s.counter}
        self.exact = all(scope.counter and not scope.jump for scope in scopes)
        self._ends: dict[Poly, list[Poly | None]] = {}
        self.tests: list[Poly] = []  # the access is made only if none is negative
        for condition in _conjuncts(conditions):
            if isinstance(condition, Junction):
                possible = [part for part in condition.parts if not self._never(part)]
                condition = possible[0] if len(possible) == 1 else condition
            self.exact &= isinstance(condition, Poly) and self._narrow(condition)
        self.sure = self.exact  # every iteration within `bounds` makes the access
        # With a step that is known only at run time, the last iteration may fall short of them.
        self.exact &= all(counter.steps and counter.steps.stride for counter in self.bounds)
        for counter, (low, high) in self.bounds.items():
            span = low and high and high - low
            self.exact &= span is not None and span.depth == 0
            # Rounded to whole steps, a loop that just fails to start would seem to make one trip.
            written = counter.steps.span if counter.steps else None
            for length in (span, written):
                self._require(length and extreme(length, True, 1, self.limits))

    def limits(self, counter: Atom) -> tuple[Poly | None, Poly | None]:
        return self.bounds.get(counter, (None, None))

    def _never(self, condition: Condition) -> bool:
        most = extreme(condition, True, 1, self.limits) if isinstance(condition, Poly) else None
        return most is not None and never_negative(-most - 1)

    def _require(self, test: Poly | None) -> bool:
        if test is None or not launcher_knows(test):
            self.exact = False
        elif not never_negative(test) and test not in self.tests:
            self.tests.append(test)
        return self.exact

    def _narrow(self, condition: Poly) -> bool:
        if condition.depth == 0:
            return self._require(condition)
        if (excluded := self._counter_in(condition)) is None:
            return False
        counter, sign, rest = excluded
        low, high = self.bounds[counter]
        if sign > 0:
            self.bounds[counter] = apply("max", low, -rest) if low else -rest, high
        else:
            self.bounds[counter] = low, apply("min", high, rest) if high else rest
        return bool(counter.steps and counter.steps.stride in (1, -1))

    def _counter_in(self, condition: Poly) -> tuple[Atom, int, Poly] | None:
        for counter in reversed(self.bounds):
            factor, rest = condition.split(counter)
            known = all(a.at_launch or a.args or a.op == "counter" for a in rest.all_atoms())
            loads = any(a.op == "load" for a in rest.all_atoms())
            if factor.constant in (1, -1) and rest.depth < counter.depth and known and not loads:
                return counter, factor.constant or 1, rest
        return None

    def ends(self, value: Poly) -> tuple[Poly, Poly] | None:
        """In a rectangular nest, subscripts that differ by a fixed amount share the work."""
        bounds = (bound for atom in value.atoms() if atom.depth for bound in self.limits(atom))
        fixed = value.fixed_part() if all(b and not b.depth for b in bounds) else ZERO
        if (moving := value - fixed) not in self._ends:
            self._ends[moving] = [extreme(moving, side, 1, self.limits) for side in (False, True)]
        low, high = self._ends[moving]
        return low and high and (low + fixed, high + fixed)

    def touches_ends(self, value: Poly) -> bool:
        """Whether some iterations give a subscript the very values of its `ends`."""
        return self.exact and all(atom.op == "counter" for atom in value.atoms() if atom.depth)


@lru_cache(maxsize=64)
def reach_of(scopes: tuple[LoopScope, ...], conditions: tuple[Condition, ...]) -> Reach:
    return Reach(scopes, conditions)


def find_extent(accesses: Sequence[Access]) -> Extent | None:
    """`accesses` are those to what one variable holds or refers to."""
    found, exact = [], True
    for access in accesses:
        reach = reach_of(access.scopes, access.conditions)
        if (value := position(access)) is None or (ends := reach.ends(value)) is None:
            return None
        exact &= reach.touches_ends(value)
        found.append((reach, ends))
    return _hull(found, exact)


def certain_bytes(accesses: Iterable[Access]) -> Extent | None:
    """The first and the last byte of one variable that these accesses are sure to touch.

    A view is taken to have no gaps. None if no access is sure to be made.
    """
    found = []
    for access in accesses:
        reach = reach_of(access.scopes, access.conditions)
        size = ir.bytes_in(access.expr.type)
        if not (reach.exact and size and (located := _located(access))):
            continue
        value, unit = located
        ends = reach.ends(value) if reach.touches_ends(value) else None
        if ends and all(map(launcher_knows, ends)):
            found.append((reach, (ends[0] * unit, ends[1] * unit + (size - 1))))
    return _hull(found, True) if found else None


def _located(access: Access) -> tuple[Poly, int] | None:
    """How far into its variable an access is, and the bytes in each unit of that distance."""
    root = access.place.root
    if root is None or not (access.is_direct and access.place.exact):
        return None
    steps = [step for step in access.place.path if not isinstance(step, Follow)]
    type, total = root.type, ZERO
    for step in steps:
        if isinstance(step, Element):
            index = position(access) if isinstance(type, ir.View) else step.offset
            if not isinstance(type, ir.Pointer | ir.Array | ir.View):
                return None
            type = ir.innermost(ir.element_of(type))
            if index is None or not (size := ir.bytes_in(type)):
                return None
            if len(steps) == 1:
                return index, size
            total += index * size
        else:
            field = ir.field_of(type, step)
            if field is None or field.bits:
                return None
            type, total = field.type, total + field.offset
    return total, 1


def _hull(found: Sequence[tuple[Reach, tuple[Poly, Poly]]], exact: bool) -> Extent | None:
    """From the least to the greatest of these ends, leaving out those whose loops do not run."""
    ranges: dict[tuple[Poly, ...], list[tuple[Poly, Poly]]] = {}
    for reach, ends in found:
        ranges.setdefault(tuple(reach.tests), []).append(ends)
    firsts, lasts = [], []
    for tests, alike in ranges.items():
        lows, highs = zip(*alike, strict=True)
        low, high = _outermost("min", lows), _outermost("max", highs)
        first, last = to_expr(low), to_expr(high)
        if first is None or last is None:
            return None
        needed = (t for t in tests if len(ranges) > 1 or t != high - low)
        for test in filter(None, map(to_expr, needed)):
            runs = ir.binary(">=", test, 0)
            if len(ranges) > 1:
                first = ir.Conditional(runs, first, _NEVER, type=ir.LONG)
            none = ir.binary("-", first, 1) if len(ranges) == 1 else ir.binary("-", 0, _NEVER)
            last = ir.Conditional(runs, last, none, type=ir.LONG)
        firsts.append(first)
        lasts.append(last)
    if not ranges:
        return Extent(ir.Const(0, type=ir.LONG), ir.Const(-1, type=ir.LONG), True)
    return Extent(_combined("min", firsts), _combined("max", lasts), exact)


def _outermost(op: str, values: Sequence[Poly]) -> Poly:
    """Their "min" or "max", with what they share written once: a stencil's ends differ little."""
    alike: dict[Poly, Poly] = {}  # by all but the constant term
    for value in values:
        key = value - value.terms.get((), 0)
        alike[key] = apply(op, alike.get(key, value), value)
    first, *others = alike.values()
    shared = Poly(
        {m: c for m, c in first.terms.items() if all(o.terms.get(m) == c for o in others)}
    )
    return shared + reduce(partial(apply, op), (value - shared for value in alike.values()))


def _combined(name: str, values: list[ir.Expr]) -> ir.Expr:
    return reduce(lambda a, b: ir.Intrinsic(name, (a, b), type=ir.LONG), values)


def stride_of(access: Access, scope: LoopScope) -> int | None:
    """The elements from one iteration's access to the next one's; None if far or unpredictable."""
    counter = scope.counter
    assert counter is not None and counter.steps is not None
    elements = [step for step in access.place.path if isinstance(step, Element)]
    polys = [p for element in elements for p in element.polys()]
    moving = [k for k, p in enumerate(polys) if _follows(p, counter)]
    if not moving:
        return 0
    factor, rest = polys[-1].split(counter)
    if moving != [len(polys) - 1] or factor.constant is None or not counter.steps.stride:
        return None
    last = elements[-1]
    rows = last.axes and last.subscripts and (last.axes[-1].stride.constant or 1) > 1
    if rows or _follows(rest, counter):
        return None
    return abs(factor.constant * counter.steps.stride)


def _follows(value: Poly, counter: Atom) -> bool:
    atoms = value.all_atoms()
    return counter in atoms or any(a.op == "unknown" and a.depth >= counter.depth for a in atoms)


def neighbours(access: Access, scope: LoopScope) -> bool:
    """Whether it is like `a[(i+1) % n]` or `a[i/2]`, which keep iterations close together."""
    polys = access.place.polys()
    assert scope.counter is not None
    inner = [a for a in polys[-1].atoms() if a.op in ("%", "/", "min", "max")] if polys else []
    steps = [arg.split(scope.counter)[0].constant for a in inner for arg in a.args]
    rest = polys[-1].map(lambda a: poly(0) if a in inner else a) if polys else ZERO
    others = any(_follows(p, scope.counter) for p in (*polys[:-1], rest))
    return not others and any(steps) and all(step in (0, 1, -1) for step in steps)
