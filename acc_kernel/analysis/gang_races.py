"""Races between the gangs of a `parallel` region, which nothing makes wait for each other.

Every gang runs what is outside the gang loops, and one may be in the second loop while another is
still in the first.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .concurrency import Concurrency, gang_loop, governing, has_one_gang, is_gang_private
from .dependence.equations import Pair
from .dependence.solver import Relation, example, pin_opaque
from .symbolic.accesses import Access, LoopScope
from .symbolic.poly import Monomial, poly
from .symbolic.state import may_touch

_MOST_PAIRS = 24  # for one block of memory


class GangRace(NamedTuple):
    """Two accesses that are certain to meet, and values with which they do."""

    pair: Pair
    values: dict[Monomial, int]


def gang_races(region: Concurrency) -> Iterator[GangRace]:
    directive, facts = region.site.directive, region.facts
    clause = directive.get("num_gangs")
    if has_one_gang(directive):
        return
    shares = any("gang" in levels for levels in region.parallel.values())
    if directive.name != "parallel" or not (clause or shares):
        return
    blocks: dict[object, dict[object, Access]] = {}
    for access in facts.run.accesses:
        root = access.place.root
        shared = not access.is_scalar or (root in facts.rules.shared and not access.counts)
        reduced = any(root in scope.reduced for scope in access.scopes)
        if shared and access.place.exact and not reduced and not is_gang_private(region, access):
            key = access.place, access.writes, access.scopes, access.conditions
            blocks.setdefault(access.place.block(), {}).setdefault(key, access)
    for block in blocks.values():
        pairs = islice(_suspects(region, list(block.values())), _MOST_PAIRS)
        yield from islice(filter(None, (_proved(region, *pair) for pair in pairs)), 1)


def _suspects(region: Concurrency, block: list[Access]) -> Iterator[tuple[Access, Access]]:
    loops = {access: gang_loop(region, access) for access in block}
    for write in (access for access in block if access.writes):
        for other in block:
            mine, theirs = loops[write], loops[other]
            if mine is None and theirs is None:
                # Gangs that all write one value and then read it agree with each other.
                suspect = not other.writes and other.time < write.time
            elif mine is None:
                suspect = other.writes or other.time < write.time
            elif mine is theirs:
                suspect = bool(mine.parent and mine.parent.counter)
            else:
                suspect = not other.writes or (theirs is not None and other.time > write.time)
            if suspect and not (write.atomic and other.atomic):
                if may_touch(write, other, region.facts.rules.fortran):
                    yield write, other


def _proved(region: Concurrency, write: Access, other: Access) -> GangRace | None:
    mine, theirs = gang_loop(region, write), gang_loop(region, other)
    common = sum(a is b for a, b in zip(write.scopes, other.scopes, strict=False))
    depth = mine.depth - 1 if mine is not None and mine is theirs else common + 1
    pair, relations = Pair(write, other, depth), [None]
    if not pin_opaque(pair):
        return None
    if mine and theirs and mine.counter and theirs.counter:
        relation = _other_iteration(pair, mine, theirs)
        fixed = mine is theirs or all(map(_is_static, (mine, theirs)))
        relations = [relation] if fixed else [relation, None]  # type: ignore[list-item]
    lowest = int(region.facts.rules.fortran)
    found = (example(pair, relation, lowest) for relation in relations)
    return next((GangRace(pair, values) for values in found if values is not None), None)


def _other_iteration(pair: Pair, mine: LoopScope, theirs: LoopScope) -> Relation:
    assert mine.counter and mine.counter.steps and theirs.counter and theirs.counter.steps
    there = poly(pair.prime(theirs.counter)) - pair.primed(theirs.counter.steps.start)
    return Relation(there - poly(mine.counter) + mine.counter.steps.start)


def _is_static(scope: LoopScope) -> bool:
    """`gang(static:...)` gives the same iteration of every such loop to the same gang."""
    directive = governing(scope)
    clauses = directive.all("gang") if directive else []
    return any(argument.key == "static" for clause in clauses for argument in clause.arguments)
