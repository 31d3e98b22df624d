"""The fastest layout of a kernel that is one nest: its order, and a tile for each thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.memory.extents import stride_of
from ..analysis.region import RegionFacts
from ..directives.rules import LEVELS
from ..ir.loops import all_statements, clauses_of, crossings, declared_in
from ..ir.trips import trips_of
from .loops import is_short, is_unrolled
from .plan import WARP, Grid, Kernel, Nest, Nests
from .tallies import simple_update

if TYPE_CHECKING:
    from .regions import Region

# The most nodes in a tile's copies of the body: it bounds the registers and the time to compile.
_BUDGET = 720
_MANY_PLANES = 4  # a stencil that reads fewer finds them in the second-level cache soon enough


def lay_out_kernel(region: Region, kernel: Kernel) -> None:
    """Sets how each of its nests is vectorised or unrolled, and a lone nest's grid."""
    effects, settings = region.schedules.linked.effects, region.schedules.settings
    nests = region.schedules.nests_in(kernel.body, calls=True)
    for nest in nests:
        if nest.run_by == "lane":
            nest.simd = _can_vectorize(nest, effects)
            if "gang" not in nest.levels and not settings.conventional:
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
        tiles = not names and not settings.conventional and settings.device == "gpu"
        nest.grid = _grid(nest, region.schedules.nests, region.facts, effects, tiles)


def _grid(nest: Nest, nests: Nests, facts: RegionFacts, effects: EffectTable, tiles: bool) -> Grid:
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
    heavy = any(isinstance(s, ir.Loop | ir.While) for s in all_statements(nest.body))
    if not tiles or block != (None, None) or not _can_interleave(nest, nests, effects):
        return Grid(
            tuple(order), block=block, heavy=heavy and not _is_straight(nest), suits_cpu=gains
        )
    most = _BUDGET // sum(1 for _ in ir.walk(nest.body))
    # The first that fits is taken. With a long inner loop, a square tile reuses each load most
    # often; without one, a column lets a stencil's rows share their loads.
    shapes = [(4, 1), (2, 1)]
    if len(order) > 1:
        is_stencil = all(map(is_short, ir.find(nest.body, ir.Loop)))
        shapes = (
            [(4, 4), (2, 4), (2, 2), (1, 2)]
            if heavy and not is_stencil
            else [(1, 8), (1, 4), (1, 2)]
        )
    elif any(ir.align_of(index.type) < 4 for index in ir.find(nest.body, ir.Index)):
        shapes.insert(0, (8, 1))  # it takes more loads of such small elements to keep memory busy
    if any(copy.op for copy in nest.copies) and not heavy:
        most = min(most, 4)
    tile = next((shape for shape in shapes if shape[0] * shape[1] <= most), (1, 1))
    x, shift = nest.loops[order[-1]], 0
    if tile[0] == 1 and ir.constant_of(x.step) == 1 and (first := ir.constant_of(x.start)):
        shift = (first - (facts.language == "fortran")) % WARP if len(order) > 1 else 0
    stacks = len(order) > 2 and tile[1] > 1
    stacks = stacks and _planes_read(nest.loops[order[-3]], facts) >= _MANY_PLANES
    return Grid(tuple(order), tile, shift=shift, heavy=heavy, stacks=stacks)


def _is_straight(nest: Nest) -> bool:
    """Whether its inner loops come to no more than a few dozen copies of their bodies."""
    loops = ir.find(nest.body, ir.Loop)
    simple = all(is_unrolled(loop) and not ir.find(loop.body, ir.Loop) for loop in loops)
    return simple and not ir.find(nest.body, ir.While)


def _planes_read(loop: ir.Loop, facts: RegionFacts) -> int:
    """The most places along this loop at which one array is read: 2 for `a[k-1] + a[k+1]`."""
    scope = facts.run.loops[loop]
    assert scope.counter is not None
    places: dict[ir.Var | None, set[int]] = {}
    for access in (access for access in facts.findings(scope).memory if not access.writes):
        for plane, rest in (subscript.split(scope.counter) for subscript in access.place.polys()):
            # In `(k+1)*ny*nx + j*nx`, the term in `ny*nx` tells the plane.
            if term := max(plane.terms.items(), key=lambda term: len(term[0]), default=None):
                distance = round(rest.terms.get(term[0], 0) / term[1])
                places.setdefault(access.place.root, set()).add(distance)
    return max(map(len, places.values()), default=0)


def _unrolling(nest: Nest, nests: Nests, effects: EffectTable) -> int:
    """How many iterations of a simple loop a lane runs together, so that their loads overlap."""
    if len(nest.loops) > 1 or ir.find(nest.body, ir.Loop) or nest.guards:
        return 1
    if any(c.last for c in nest.copies) or any(v.by_reference for v in declared_in(nest.body)):
        return 1
    fits = 4 * sum(1 for _ in ir.walk(nest.body)) <= _BUDGET
    return 4 if fits and _can_interleave(nest, nests, effects) else 1


def launch_bounds(kernel: Kernel, nests: list[Nest]) -> tuple[int, int] | None:
    """Left alone, ptxas saves registers by waiting for each load of a tile before the next.

    Bounds tell it how many it may use: 128 or 64. They are given only where those are enough.
    """
    if ir.find(kernel.body, ir.Call):
        return None
    for nest in nests:
        if nest.grid and min(nest.grid.tile) > 1:
            return None if all(map(is_short, ir.find(nest.body, ir.Loop))) else (256, 2)
    small = sum(1 for _ in ir.walk(kernel.body)) <= _BUDGET
    return (1024, 1) if small and any(nest.unroll > 1 for nest in nests) else None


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


def _can_interleave(nest: Nest, nests: Nests, effects: EffectTable) -> bool:
    """Whether the statements of several iterations can alternate, and would gain by it."""
    if _has_ordered_effects(nest.body, effects) or crossings(nest.body, nest.body):
        return False
    called = (effects.routines[call.name] for call in ir.find(nest.body, ir.Call))
    if any(ir.find(routine, ir.Loop) or ir.find(routine, ir.While) for routine in called):
        return False  # those loops would run one after the other
    if any(copy.is_array or copy.if_changed or not copy.is_whole for copy in nest.copies):
        return False
    varying = effects(nest.loops[0]).writes | effects(nest.body).writes_through
    for statement in all_statements(nest.body):
        match statement:
            case ir.Label() | ir.While() | ir.Switch() | ir.Break() | ir.Continue():
                return False
            case ir.Declare(var) if isinstance(var.type, ir.Array):
                return False
            case ir.Loop() if statement in nests and nests[statement].copies:
                return False
            case ir.Loop():
                bounds = (statement.start, statement.stop, statement.step)
                if any(not varying.isdisjoint(effects(bound).reads) for bound in bounds):
                    return False
    return bool(ir.find(nest.body, ir.Index))


def _has_ordered_effects(node: ir.Node, effects: EffectTable) -> bool:
    """Any effect on the outside, except an atomic update that no iteration can be waiting for."""
    if not effects(node).external:
        return False
    if isinstance(node, ir.Atomic) and not node.capture and simple_update(node):
        return not all(effects(part).pure for part in ir.children(node))
    if isinstance(node, ir.Block | ir.If):
        return any(_has_ordered_effects(child, effects) for child in ir.children(node))
    return True


def _can_vectorize(nest: Nest, effects: EffectTable) -> bool:
    """Whether the iterations share no storage at all: a CPU's lanes have one stack between them."""
    done = effects(nest.body)
    if (
        nest.guards
        or done.external
        or done.escapes
        or any(c.is_array or c.last for c in nest.copies)
    ):
        return False
    for node in ir.walk(nest.body):
        if isinstance(node, ir.Call | ir.Label | ir.Loop | ir.While | ir.Aggregate):
            return False
        if isinstance(node, ir.Declare) and not isinstance(node.var.type, ir.Scalar | ir.Pointer):
            return False
    return True
