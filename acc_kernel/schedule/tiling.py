"""The fastest layout of a kernel that is one nest: its order, and a tile for each thread."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.memory.extents import stride_of
from ..analysis.region import RegionFacts
from ..directives.rules import LEVELS
from ..ir import intrinsics
from ..ir.loops import all_statements, clauses_of, crossings, declared_in
from ..ir.trips import trips_of
from .interior import find_interior
from .linking import Linked
from .loops import (
    is_short,
    is_sliding,
    is_straight,
    is_streamed,
    is_tiny,
    is_unrolled,
    without_continues,
)
from .memory import array_of
from .plan import WARP, WIDEST_LOAD, Grid, Interior, Kernel, Nest, Nests
from .refills import find_refill
from .tallies import has_ordered_effects, pooled_updates
from .windows import centred, window_of

if TYPE_CHECKING:
    from .regions import Region

Tile = tuple[int, int]

# The most nodes in a tile's copies of the body: it bounds the registers and the time to compile.
BUDGET = 720
# A stencil's rows share their loads, which makes a tall tile worth a longer compilation.
_TALL_BUDGET = 2 * BUDGET
_SATURATING_BYTES = 16  # of one iteration: two of those in each thread keep the memory busy
_FILTER_BYTES = 32  # of a thread's results: with more, the loads of a warp collide in the cache
_MOST_FUNCTIONS = 2  # such as `exp`, in an iteration that still waits for the memory


def lay_out_kernel(region: Region, kernel: Kernel) -> None:
    """Sets how each of its nests is unrolled, and a lone nest's grid."""
    effects, settings = region.schedules.linked.effects, region.schedules.settings
    nests = region.schedules.nests_in(kernel.body, calls=True)
    for nest in nests:
        if nest.run_by == "lane" and "gang" not in nest.levels and not settings.conventional:
            nest.unroll = _unrolling(nest, region.schedules.nests, effects)
            # Rows of unequal length would wait for each other twice, once in each loop.
            is_even = region.host.value(trips_of(nest.loops[0]), hint=True) is not None
            nest.full_rounds = nest.unroll > 1 and is_even and settings.device == "gpu"
    if len(nests) != 1 or nests[0].loops[0] not in region.facts.loops:
        return
    (nest,), directive = nests, region.site.directive
    if nest.run_by != "lane" or "gang" not in nest.levels or nest.dimension > 1:
        return
    sizes = [c for loop in nest.loops for c in clauses_of(loop, *LEVELS) if c.arguments]
    names = {c.name for c in (*sizes, *directive.all("num_gangs", "num_workers", "vector_length"))}
    if names & {"num_gangs", "num_workers", "worker"} or ("gang" in names and len(sizes) < 3):
        return
    if not settings.conventional or len(sizes) > 1 or clauses_of(nest.loops[0], "tile"):
        if settings.device == "gpu" and not settings.conventional:
            updates = {copy.var: pooled_updates(nest, copy, effects) for copy in nest.copies}
            nest.pooled = {var: found for var, found in updates.items() if found}
        tiles = not names and not settings.conventional and settings.device == "gpu"
        nest.grid = _grid(
            nest, region.schedules.nests, region.facts, region.schedules.linked, tiles
        )
        if tiles and nest.grid.block == (None, None):
            refill = find_refill(region, nest) if nest.grid.tile == (1, 1) else None
            nest.grid = replace(nest.grid, is_open=True, refill=refill)


def keep_to_one_row(region: Region, kernel: Kernel) -> None:
    """A gang that has a copy of one row of a table needs tiles that lie along that row."""
    if any(tally.by_rows for tally in kernel.tallies):
        (nest,) = region.schedules.nests_in(kernel.body)
        assert nest.grid
        # An interior's tests hold only for the tile that they were made for.
        columns = 1 if nest.grid.interior else min(nest.grid.tile[0] * nest.grid.tile[1], 8)
        nest.grid = replace(nest.grid, tile=(columns, 1), shift=0, interior=None)


def _grid(nest: Nest, nests: Nests, facts: RegionFacts, linked: Linked, tiles: bool) -> Grid:
    order = list(range(len(nest.loops)))
    gains = False
    block = _asked_block(nest)
    if not nest.guards and block == (None, None) and not clauses_of(nest.loops[0], "collapse"):
        # A written `collapse` keeps its order: the wrong one is a lesson, and gets advice.
        def closeness(number: int) -> tuple[int, bool, int]:
            """Scattered loads find each other's lines in the cache, and scattered stores do not."""
            found, scope = facts.loops[nest.loops[number]], facts.run.loops[nest.loops[number]]
            stores = (a for a in facts.findings(scope).memory if a.writes and a.place.path)
            stores_together = all(stride_of(access, scope) == 1 for access in stores)
            return found.unit_strides - found.long_strides, stores_together, number

        best = max(order, key=closeness)
        gains = closeness(best)[0] > closeness(order[-1])[0]
        order.append(order.pop(best))
    bodies = [nest.body, *(routine.body for routine in linked.reached(nest.body))]
    heavy = not all(map(is_straight, bodies))
    plain = Grid(tuple(order), block=block, heavy=heavy, suits_cpu=gains)
    if not tiles or block != (None, None):
        return plain
    interior = None
    if len(order) > 1 and not facts.run.aliased:
        if (body := _with_plain_loops(nest, nests, linked.effects)) is not nest.body:
            nest, interior = replace(nest, body=body), Interior(body, ())
    if not can_interleave(nest, nests, linked.effects):
        return plain
    x = nest.loops[order[-1]]
    if len(order) == 1:
        return plain if _is_bound_by_functions(bodies) else _with_columns(plain, nest)
    if is_unrolled(x):
        return plain  # a warp lies across several rows as it is
    tile, shift = _tile_of_nest(nest, x, facts), 0
    if tile[0] == 1 and ir.constant_of(x.step) == 1 and (first := ir.constant_of(x.start)):
        shift = (first - (facts.language == "fortran")) % WARP
    *outer, y = (nest.loops[number] for number in order[:-1])
    deep = len(outer) == 1 and tile[0] == 1 < tile[1] and _reads_planes_around(outer[0], facts)
    if tile[0] == 1 and tile[1] > 2 and not facts.run.aliased:
        rows = {outer[0]: tile[1], y: 1} if deep else {y: tile[1]}
        interior = find_interior(nest, x, rows, linked.effects) or interior
    heavy = heavy or tile[0] > 1
    grid = Grid(tuple(order), tile, deep, shift=shift, heavy=heavy, interior=interior)
    return replace(grid, transposes=bool(facts.loops[y].unit_strides))


def _with_plain_loops(nest: Nest, nests: Nests, effects: EffectTable) -> ir.Block:
    """Its body, with constant bounds and no `continue` in the short loops, where that can be."""
    inner = ir.find(nest.body, ir.Loop)
    own = declared_in(nest.body) | {copy.var for copy in nest.copies if not copy.op}
    has_own_counters = all(loop.declares or loop.var in own for loop in inner)
    if nest.pooled or not has_own_counters or any(nests[s].copies for s in inner if s in nests):
        return nest.body
    own |= {loop.var for loop in (*nest.loops, *inner)}
    own -= effects(nest.body).escapes

    def plain(node: ir.Node) -> ir.Node:
        if not (isinstance(node, ir.Loop) and is_unrolled(node)):
            return node
        if (body := without_continues(node.body)) is not node.body:
            node = replace(node, body=body)
        return centred(node, window, own, effects) if (window := window_of(node)) else node

    return ir.rewrite(nest.body, plain)


def _reads_planes_around(loop: ir.Loop, facts: RegionFacts) -> bool:
    """Whether it reads one array at three places along this loop, as `a[k-1] + a[k] + a[k+1]` does.

    A tile along that loop shares those loads, while a block's rows share theirs in the cache.
    """
    scope = facts.run.loops[loop]
    assert scope.counter is not None
    places: dict[ir.Var | None, set[object]] = {}
    for access in (access for access in facts.findings(scope).memory if not access.writes):
        for plane, rest in (subscript.split(scope.counter) for subscript in access.place.polys()):
            if not plane.terms:
                continue
            # In `(k+r)*ny*nx + j*nx`, the terms in `ny*nx` tell the plane.
            factors, size = max(plane.terms.items(), key=lambda term: len(term[0]))
            steps = {t: round(n / size) for t, n in rest.terms.items() if set(factors) <= set(t)}
            distance = frozenset(step for step in steps.items() if step[1])
            places.setdefault(access.place.root, set()).add(distance)
    return any(len(distances) >= 3 for distances in places.values())


def _first_to_fit(tiles: Sequence[Tile], nest: Nest, budget: int = BUDGET) -> Tile:
    most = budget // len(ir.walk(nest.body))
    return next((tile for tile in tiles if tile[0] * tile[1] <= most), (1, 1))


def _is_bound_by_functions(bodies: Sequence[ir.Block]) -> bool:
    """Whether a tile would only repeat long code, which then no longer fits the cache for code."""
    used = (call.name for body in bodies for call in ir.find(body, ir.Intrinsic))
    has_loops = any(ir.find(body, ir.Loop) for body in bodies)
    return sum(name in intrinsics.SERIES for name in used) > _MOST_FUNCTIONS and not has_loops


def _with_columns(grid: Grid, nest: Nest) -> Grid:
    """The grid of a lone loop, with a tile."""
    if (run := _adjacent_run(nest)) and _first_to_fit([(run, 1)], nest) != (1, 1):
        return replace(grid, tile=(run, 1), adjacent=True)
    has_loops = bool(ir.find(nest.body, ir.Loop))
    # It takes more loads of small elements to keep the memory busy.
    is_small = any(ir.align_of(index.type) < 4 for index in ir.find(nest.body, ir.Index))
    tiles = [(8, 1), (4, 1), (2, 1)] if is_small else [(4, 1), (2, 1)]
    tile = _first_to_fit(tiles, nest)
    return replace(grid, tile=tile, heavy=grid.heavy or (has_loops and tile != (1, 1)))


def _tile_of_nest(nest: Nest, x: ir.Loop, facts: RegionFacts) -> Tile:
    """A column shares a stencil's loads. In a long loop, a square also shares those of a row."""
    if arrays := own_arrays(nest):
        # One that stores a whole row of results, as a lattice does, has no loads in common.
        stores = (s for loop in ir.find(nest.body, ir.Loop) for s in ir.find(loop, ir.Assign))
        if any(isinstance(s.target, ir.Index) and array_of(s.target) not in arrays for s in stores):
            return 1, 1
        return _first_to_fit([(1, 4)], nest, _TALL_BUDGET)
    if not all(map(is_short, ir.find(nest.body, ir.Loop))):
        if _shares_loads_along(x, facts):
            return _first_to_fit([(4, 4), (2, 4), (2, 2), (1, 2)], nest)
        return _first_to_fit([(1, 8), (1, 4), (1, 2)], nest)
    if _is_bound_by_memory(nest, x, facts):
        return _first_to_fit([(1, 2)], nest)
    return _first_to_fit([(1, 8), (1, 4)], nest, _TALL_BUDGET)


def _shares_loads_along(x: ir.Loop, facts: RegionFacts) -> bool:
    """Whether an inner loop reads an element that is the same for all of a row's iterations."""
    scope = facts.run.loops[x]
    inner = (a for a in facts.findings(scope).memory if a.place.path and a.scopes[-1] is not scope)
    return any(stride_of(access, scope) == 0 for access in inner)


def _is_bound_by_memory(nest: Nest, x: ir.Loop, facts: RegionFacts) -> bool:
    """Whether an iteration streams so many bytes, in so few loads, that sharing gains nothing.

    A stencil in three dimensions reads most of its planes from the second-level cache, and needs
    three times the bytes before that is hidden.
    """
    scope = facts.run.loops[x]
    moving = [a for a in facts.findings(scope).memory if a.place.path and stride_of(a, scope) != 0]
    streamed = sum({a.place.block(): ir.align_of(a.expr.type) for a in moving}.values())
    loads = len({access.place for access in moving if not access.writes})
    least = _SATURATING_BYTES * (3 if len(nest.loops) > 2 else 1)
    return streamed >= max(least, 2 * loads) and not ir.find(nest.body, ir.Loop)


def own_arrays(nest: Nest) -> list[ir.Var]:
    """Those of which each iteration has its own."""
    declared = (var for var in declared_in(nest.body) if isinstance(var.type, ir.Array))
    return [*declared, *(copy.var for copy in nest.copies if copy.is_array and not copy.op)]


def _adjacent_run(nest: Nest) -> int:
    """How many neighbouring iterations of a lone loop a thread takes, for wide loads; or 0.

    That pays for elements of one or two bytes, and for a filter, whose neighbours share their
    loads. Each access that moves with the loop must be an `a[i]` or the filter's. Any other would
    be scattered over the warp, and so would a store that only some iterations make.
    """
    (loop,), indices = nest.loops, ir.find(nest.body, ir.Index)
    sliding = [index for index in indices if is_sliding(index, loop)]
    streamed = sliding + [index for index in indices if is_streamed(index, loop)]
    first = ir.constant_of(loop.start)
    if first is None or (first and not sliding) or ir.constant_of(loop.step) != 1:
        return 0
    if any(not isinstance(i.type, ir.Scalar) or isinstance(i.base.type, ir.View) for i in streamed):
        return 0
    branches = ir.find(without_continues(nest.body), ir.If)
    chosen = (store for branch in branches for store in ir.find(branch, ir.Assign))
    counts = sum(ref.var is loop.var for ref in ir.find(nest.body, ir.Ref))
    if counts > len(streamed) or any(store.target in streamed for store in chosen):
        return 0
    size = max((ir.align_of(index.type) for index in streamed), default=WIDEST_LOAD)
    if sliding:
        return _FILTER_BYTES // max(size, 4)
    return WIDEST_LOAD // size if size <= 2 else 0


def _unrolling(nest: Nest, nests: Nests, effects: EffectTable) -> int:
    """How many iterations of a simple loop a lane runs together, so that their loads overlap."""
    if len(nest.loops) > 1 or ir.find(nest.body, ir.Loop) or own_arrays(nest):
        return 1
    if nest.guards or nest.overlaps:
        return 1
    if any(c.last for c in nest.copies) or any(v.by_reference for v in declared_in(nest.body)):
        return 1
    fits = 4 * sum(1 for _ in ir.walk(nest.body)) <= BUDGET
    return 4 if fits and can_interleave(nest, nests, effects) else 1


def _asked_block(nest: Nest) -> tuple[ir.Expr | None, ir.Expr | None]:
    sizes: list[ir.Expr | None] = []
    directive = nest.loops[0].directive
    if directive and (tile := directive.get("tile")):
        sizes = [argument.expr for argument in tile.arguments]
    elif len(nest.loops) > 1:
        for loop in reversed(nest.loops):
            clause = loop.directive.get("vector") if loop.directive else None
            sizes.append(clause.arguments[0].expr if clause and clause.arguments else None)
        if not any(sizes[1:]):
            return None, None
    x, y, *_ = *sizes, None, None
    return x, y


def can_interleave(nest: Nest, nests: Nests, effects: EffectTable) -> bool:
    """Whether the statements of several iterations can alternate, and would gain by it."""
    body = without_continues(nest.body)
    if has_ordered_effects(body, effects) or crossings(body, body):
        return False
    called = (effects.routines[call.name] for call in ir.find(nest.body, ir.Call))
    if any(ir.find(routine, ir.Loop) or ir.find(routine, ir.While) for routine in called):
        return False  # those loops would run one after the other
    if any(copy.if_changed or not copy.is_whole for copy in nest.copies):
        return False
    if arrays := own_arrays(nest):
        # They must stay in registers. Their loops are not interleaved, but still share their loads.
        if len(nest.loops) == 1 or not (all(map(is_tiny, arrays)) and is_straight(body)):
            return False
        counts = (s.count_expr for copy in nest.copies if not copy.op for s in copy.sections)
        if any(ir.constant_of(count) is None for count in counts):
            return False
    if _carries_totals(nest, effects):
        return False
    varying = effects(nest.loops[0]).writes | effects(nest.body).writes_through
    for statement in all_statements(body):
        match statement:
            case ir.Label() | ir.While() | ir.Switch() | ir.Break() | ir.Continue():
                return False
            case ir.Loop() if statement in nests and nests[statement].copies:
                return False
            case ir.Loop() if not arrays:
                bounds = (statement.start, statement.stop, statement.step)
                if any(not varying.isdisjoint(effects(bound).reads) for bound in bounds):
                    return False
    return bool(ir.find(nest.body, ir.Index))


def _carries_totals(nest: Nest, effects: EffectTable) -> bool:
    """Whether a reduction takes several statements, as in `t = sum + x; sum = t`.

    A tile's iterations have one `sum` between them, so each must finish its update in one step.
    """
    totals = {copy.var for copy in nest.copies if copy.op}
    for statement in all_statements(nest.body) if totals else ():
        parts = (child for child in ir.children(statement) if isinstance(child, ir.Expr))
        if any(not totals.isdisjoint(effects(part).reads) for part in parts):
            done = effects(statement)
            if not done.writes | done.writes_through <= totals:
                return True
    return False
