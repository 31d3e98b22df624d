"""Whether the vector lanes serve a nest best, or a loop inside it.

    for (w = 0; w < words; w++) {
      for (j = 0; j <= m; j++) row[j] = j;
      for (i = 0; i < length[w]; i++)
        for (j = 1; j <= m; j++) row[j] = min(row[j], row[j-1]) + ...;
    }

The first `j` loop is independent and walks along a row, which is what lanes are good at. But with
the lanes there, one of them would run the second nest alone, and that is most of the work. So
they stay with `w`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import ir
from ..analysis.memory.extents import stride_of
from ..ir.loops import declared_in, outer_loops, statements
from ..ir.trips import trips_of
from .independence import Independence
from .loops import is_short, is_unrolled
from .plan import Nest

# Guesses, for loops whose trips are not constant: a row's, and any other's.
_ROW_TRIPS, _OTHER_TRIPS = 256, 8


def wants_lanes_inside(planner: Independence, nest: Nest) -> bool:
    if nest.coalesced and len(nest.loops) > 1 and not planner.conventional:
        return False
    rows = list(_vector_loops(planner, nest, nest.body))
    if not rows or planner.conventional or any(loop.directive for loop in rows):
        return bool(rows)
    shared, alone = _trips_inside(nest.body, rows)
    return shared > 2 * alone


def _vector_loops(
    planner: Independence, nest: Nest, body: ir.Block, short_around: int = 0
) -> Iterator[ir.Loop]:
    """The outermost loops that would make good use of lanes, or that the user has marked."""
    for loop in outer_loops(body):
        if not is_short(loop) and planner.is_parallel(loop):
            # The particles of one cell in a window: they are few, and neighbours read the same.
            is_a_cell = short_around > 1 and ir.constant_of(loop.start) is None
            suits = not (nest.coalesced or is_a_cell) and _walks_along_rows(planner, nest, loop)
            if loop.directive or suits:
                yield loop
                continue
        yield from _vector_loops(planner, nest, loop.body, short_around + is_short(loop))


def _walks_along_rows(planner: Independence, nest: Nest, loop: ir.Loop) -> bool:
    """A few elements of a private array are no row: one thread has them in its registers."""
    facts = planner.facts
    if not is_unrolled(loop):
        return facts.loops[loop].unit_strides > 0
    scope = facts.run.loops[loop]
    private = {var for var in declared_in(nest.body) if isinstance(var.type, ir.Array)}
    private |= {copy.var for copy in nest.copies}
    private |= {copy for copy, var in facts.run.originals.items() if var in private}
    return any(
        access.place.path and stride_of(access, scope) in (1, 2)
        for access in facts.findings(scope).memory
        if access.place.root not in private
    )


def _trips_inside(node: ir.Stmt, rows: Sequence[ir.Loop]) -> tuple[int, int]:
    """Of the innermost loops, about: those that the lanes would share, and the others."""
    shared = alone = 0
    for child in statements(node):
        inside = _trips_inside(child, rows)
        shared, alone = shared + inside[0], alone + inside[1]
    if not isinstance(node, ir.Loop | ir.While):
        return shared, alone
    trips = _guessed_trips(node, rows)
    if node in rows:
        return trips * max(alone, 1), 0
    return trips * shared, trips * (alone if shared else max(alone, 1))


def _guessed_trips(loop: ir.Loop | ir.While, rows: Sequence[ir.Loop]) -> int:
    """A loop is as long as a row if their bounds have a variable in common."""
    if isinstance(loop, ir.While):
        return _OTHER_TRIPS
    if (trips := ir.constant_of(trips_of(loop))) is not None:
        return trips
    own = set(ir.free_variables(trips_of(loop)))
    is_a_row = any(own.intersection(ir.free_variables(trips_of(row))) for row in rows)
    return _ROW_TRIPS if is_a_row else _OTHER_TRIPS
