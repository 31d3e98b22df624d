"""The races that analysis leaves open in one kernel, and what it would take to settle them."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from ... import ir
from ...analysis.concurrency import Concurrency, gang_loop, is_gang_private, open_conflicts
from ...analysis.dependence.causes import index_arrays
from ...analysis.dependence.conflicts import Conflict
from ...analysis.symbolic.accesses import Access, LoopScope
from ...ir.loops import all_statements

Block = tuple[object, ...]


@dataclass
class OpenRaces:
    """The memory that may be raced for. Each table has one access for each block of it."""

    likely: dict[Block, Access] = field(default_factory=dict)  # worth watching the first launch
    guarded: dict[Block, Access] = field(default_factory=dict)  # the same, if a guard fails
    guards: dict[ir.Expr, None] = field(default_factory=dict)
    remote: dict[Block, Access] = field(default_factory=dict)  # watched only under `--check`
    aliases: dict[tuple[ir.Var, ir.Var], None] = field(default_factory=dict)  # seen at each launch
    blind: bool = False  # a default run does not look at all that is open

    def watched(self, everything: bool) -> dict[Block, Access]:
        return self.likely | self.guarded | (self.remote if everything else {})


def find_open_races(region: Concurrency, body: ir.Block, guarded: Set[ir.Loop]) -> OpenRaces:
    """Sorts what the kernel leaves open. `guarded` loops run in sequence if a guard fails."""
    races, facts, own = OpenRaces(), region.facts, set(all_statements(body))
    for scope in filter(region.levels, facts.run.counted):
        inside = facts.run.accesses[scope.entry : scope.exit]
        if (inside[0].statement if scope.called and inside else scope.statement) not in own:
            continue
        found = facts.findings(scope)
        for conflict in open_conflicts(region, scope):
            _add(races, region, conflict)
        if found.dependences.guards and scope.loop not in guarded:
            races.guards |= found.dependences.guards
            races.guarded |= _by_block(region, found.dependences.guarded)
        races.remote |= _by_block(region, found.dependences.unproved)
        for write, other in found.dependences.aliases:
            if write.is_direct and other.is_direct and write.place.root and other.place.root:
                if (other.place.root, write.place.root) not in races.aliases:
                    races.aliases[write.place.root, other.place.root] = None
            else:
                races.blind = True
    if region.site.directive.name == "parallel":
        _between_gang_loops(races, region)
    return races


def is_private(region: Concurrency, access: Access) -> bool:
    return access.place.root in region.facts.run.homes or is_gang_private(region, access)


def _by_block(region: Concurrency, accesses: Iterable[Access]) -> dict[Block, Access]:
    return {access.place.block(): access for access in accesses if not is_private(region, access)}


def _add(races: OpenRaces, region: Concurrency, conflict: Conflict) -> None:
    if conflict.kind == "alias" or conflict.benign:
        return
    both = conflict.write, conflict.other
    blocks = _by_block(region, both)
    if not blocks and "gang" not in region.levels(conflict.scope) and not both[0].is_scalar:
        blocks = {both[0].place.block(): both[0]}  # private to a gang, and shared by its lanes
    races.remote |= blocks
    indexed = any(index_arrays(access, conflict.scope.depth) for access in both)
    if conflict.example is not None or not blocks or (conflict.kind == "rows" and not indexed):
        races.blind = True
    else:
        races.likely |= blocks


def _between_gang_loops(races: OpenRaces, region: Concurrency) -> None:
    by_block: dict[Block, dict[LoopScope, list[Access]]] = {}
    for access in region.facts.run.accesses:
        if not access.is_scalar and (loop := gang_loop(region, access)) and not loop.called:
            by_block.setdefault(access.place.block(), {}).setdefault(loop, []).append(access)
    for loops in by_block.values():
        accesses = [access for inside in loops.values() for access in inside]
        again = len(loops) > 1 or any(loop.parent for loop in loops)
        if again and any(a.writes for a in accesses) and not all(a.atomic for a in accesses):
            races.remote |= _by_block(region, accesses)
            if any(index_arrays(access, 1) for access in accesses):
                races.likely |= _by_block(region, accesses)
