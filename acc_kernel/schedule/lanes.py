"""Whether the vector lanes serve a nest best, or loops inside it that have no directive.

    for (w = 0; w < words; w++) {
      for (j = 0; j <= m; j++) row[j] = j;
      for (i = 0; i < length[w]; i++)
        for (j = 1; j <= m; j++) row[j] = min(row[j], row[j-1]) + ...;
    }

The first `j` loop is independent and walks along a row, which is what lanes are good at. But with
the lanes there, one of them would run the second nest alone, and that is most of the work. So
they stay with `w`. Such choices are made by estimating the steps that a warp takes for one
iteration of the nest: one for each access, and more where its lanes reach scattered elements.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import ir
from ..analysis.memory.extents import stride_of
from ..analysis.symbolic.accesses import Access, LoopScope
from ..analysis.symbolic.ranges import most_trips
from ..analysis.symbolic.reductions import SECOND_RUN
from ..ir.loops import declared_in, outer_loops
from ..ir.trips import trips_of
from .independence import Independence
from .joining import merged
from .plan import WARP, Nest

# Guesses, for loops whose trips have no constant limit: a row's, and any other's.
_ROW_TRIPS, _OTHER_TRIPS = 256, 8
# In steps. A scalar's stands for the arithmetic around it.
_SCALAR, _ELEMENT, _SCATTERED = 0.25, 1, 7
_SHARING_OUT, _COMBINING = 6, 18  # a loop among lanes, and their results after it
_ENOUGH_THREADS = 32768  # with fewer, a GPU is idle in proportion
# Lanes inside win up to this ratio, since the launcher can then still adapt to the trips.
_BENEFIT_OF_DOUBT = 2


class _Choice(NamedTuple):
    saving: float = 0  # the steps, against one lane running it all
    loops: tuple[ir.Loop, ...] = ()  # that get the lanes


def loops_for_lanes(planner: Independence, nest: Nest) -> Sequence[ir.Loop] | None:
    """The loops inside that are to have the lanes, if any. None leaves it to each loop."""
    if nest.coalesced and len(nest.loops) > 1 and not planner.conventional:
        return ()
    rows = list(_rows(planner, nest, nest.body))
    if not rows:
        return ()
    if planner.conventional or any(loop.directive for loop in rows):
        return None
    estimate = _Estimate(planner, rows)
    scopes = [planner.facts.run.loops[loop] for loop in nest.loops]
    limits = list(map(most_trips, scopes))
    threads = math.prod(limit or _ENOUGH_THREADS for limit in limits)
    choice = estimate.best_inside(nest.body)
    inside = estimate.steps(scopes[-1]) - choice.saving
    outside = min(estimate.steps(scopes[-1], across=scope) for scope in scopes) / WARP
    inside *= max(_ENOUGH_THREADS / (threads * WARP), 1)
    outside *= max(_ENOUGH_THREADS / threads, 1)
    return choice.loops if inside < _BENEFIT_OF_DOUBT * outside else ()


def _rows(
    planner: Independence, nest: Nest, body: ir.Block, short_around: int = 0
) -> Iterator[ir.Loop]:
    """The parallel loops that walk along rows, and those that the user has marked."""
    for loop in outer_loops(body):
        is_short = planner.is_short(loop)
        if not is_short and planner.is_parallel(loop):
            # The particles of one cell in a window: they are few, and neighbours read the same.
            is_a_cell = short_around > 1 and ir.constant_of(loop.start) is None
            suits = not (nest.coalesced or is_a_cell) and _walks_along_rows(planner, nest, loop)
            if loop.directive or suits:
                yield loop
        yield from _rows(planner, nest, loop.body, short_around + is_short)


def _walks_along_rows(planner: Independence, nest: Nest, loop: ir.Loop) -> bool:
    """A few elements of a private array are no row: one thread has them in its registers."""
    facts = planner.facts
    scope = facts.run.loops[loop]
    if (most_trips(scope) or WARP) >= WARP:
        return facts.loops[loop].unit_strides > 0
    private = {var for var in declared_in(nest.body) if isinstance(var.type, ir.Array)}
    private |= {copy.var for copy in nest.copies}
    private |= {copy for copy, var in facts.run.originals.items() if var in private}
    return any(
        access.place.path and stride_of(access, scope) in (1, 2)
        for access in facts.findings(scope).memory
        if access.place.root not in private
    )


class _Estimate:
    def __init__(self, planner: Independence, rows: Sequence[ir.Loop]) -> None:
        self._planner, self._run = planner, planner.facts.run
        self._row_sizes = {var for row in rows for var in ir.free_variables(trips_of(row))}
        self._trips: dict[LoopScope, int] = {}

    def trips(self, scope: LoopScope) -> int:
        """A loop is taken to be as long as a row if their bounds have a variable in common."""
        if scope not in self._trips:
            loop = scope.statement
            sizes = ir.free_variables(trips_of(loop)) if isinstance(loop, ir.Loop) else ()
            guess = _OTHER_TRIPS if self._row_sizes.isdisjoint(sizes) else _ROW_TRIPS
            self._trips[scope] = most_trips(scope) or guess
        return self._trips[scope]

    def steps(self, scope: LoopScope, across: LoopScope | None = None) -> float:
        """For one iteration. The lanes have neighbouring iterations of the loop `across`."""
        return sum(
            _steps_of(access, across) * math.prod(map(self.trips, access.scopes[scope.depth :]))
            for access in self._run.accesses[scope.entry : scope.exit]
            if not any(map(_is_second_run, access.scopes))
        )

    def best_inside(self, body: ir.Block) -> _Choice:
        choices = [self._best(loop) for loop in outer_loops(body) if loop in self._run.loops]
        loops = (loop for choice in choices for loop in choice.loops)
        return _Choice(sum(choice.saving for choice in choices), tuple(loops))

    def _best(self, loop: ir.Loop) -> _Choice:
        """The lanes go to this loop and those that are joined to it, or to some inside it."""
        planner, scope = self._planner, self._run.loops[loop]
        saving, loops = self.best_inside(loop.body)
        further_in = _Choice(saving * self.trips(scope), loops)
        if planner.is_short(loop) or not planner.is_parallel(loop):
            return further_in
        joined = merged(planner, Nest((loop,), loop.body), anything=False).loops
        scopes = [self._run.loops[each] for each in joined]
        rounds = math.ceil(math.prod(map(self.trips, scopes)) / WARP)
        shared = rounds * self.steps(scopes[-1], across=scopes[-1]) + _SHARING_OUT
        shared += _COMBINING * len(planner.facts.loops[loop].reductions)
        here = _Choice(self.trips(scope) * self.steps(scope) - shared, joined)
        return max(further_in, here, key=lambda choice: choice.saving)


def _is_second_run(scope: LoopScope) -> bool:
    """Such a loop runs only after a NaN."""
    return isinstance(scope.statement, ir.Loop) and scope.statement.origin == SECOND_RUN


def _steps_of(access: Access, across: LoopScope | None) -> float:
    if not access.place.path:
        return _SCALAR
    is_scattered = across is not None and stride_of(access, across) not in (0, 1, 2)
    return _SCATTERED if is_scattered else _ELEMENT
