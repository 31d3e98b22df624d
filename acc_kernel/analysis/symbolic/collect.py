"""Lists the accesses of a region, by running it on symbolic values until the list can be trusted.

A run (`execute.py`) starts from hopeful assumptions: what it loads from memory stays fixed, and no
pointer leads to a scalar of the host. In `a[p->n + i] = 0`, `p->n` is then a constant. If the run
finds a write that may change `p->n`, it is made again with that value unknown.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ... import ir
from ..effects import Effects, EffectTable
from ..origins import Origins
from .accesses import Access
from .aliasing import is_run, may_reach
from .execute import Collector
from .places import Place


@dataclass(frozen=True)
class Surroundings:
    """What the construct and its host procedure mean for the code that is analysed."""

    origins: Origins = Origins()
    # The host's scalars of which the region has no copy, each with whether it is a C++ member.
    in_memory: Mapping[ir.Var, bool] = field(default_factory=dict)
    in_kernels: bool = False


def collect(body: ir.Block, effects: EffectTable, fortran: bool, around: Surroundings) -> Collector:
    """The first run of `body` that none of its own writes contradicts."""
    written: list[Access] = []
    aliased: set[ir.Var] = set()
    while True:
        run = Collector(body, effects, fortran, written, around.origins, aliased)
        run.reaching = _reaching(run, effects(body), around)
        writes = {
            (a.place, a.expr.type): a
            for a in run.accesses
            if a.writes and (not a.is_scalar or a.place.root in run.escaped | aliased)
        }
        # Subscripts and pointers that were loaded from memory count as fixed until a write is seen.
        written = [*written, *writes.values()]
        if not run.distrusts(written) and run.reaching.keys() <= aliased:
            return run
        aliased = aliased | run.reaching.keys()


def _reaching(run: Collector, whole: Effects, around: Surroundings) -> dict[ir.Var, list[Access]]:
    """Finds, for each scalar of the host, the accesses that may reach it by another name."""
    found: dict[ir.Var, list[Access]] = {}
    counters = {scope.variable for scope in run.counted}
    others = [
        access
        for access in run.accesses
        if access.place.follows
        or not (access.place.root in run.homes or access.place.root in counters)
        and (not access.is_scalar or access.place.root in around.in_memory)
    ]
    # Unless one of the two is a second name, only a pointer can lead to a scalar.
    suspects = [
        a for a in others if not is_run(a) and (a.place.follows or _is_second_name(a.place.root))
    ]
    for var, is_member in around.in_memory.items():
        if var in counters:
            continue
        sources = around.origins.sources.get(var, frozenset())
        own = Access(Place(var), False, ir.ref(var), var.pos, 0, (), (), None, None, 0)
        own.sources = sources
        for access in others if _is_second_name(var) else suspects:
            if not (access.writes or var in whole.writes):
                continue
            if not may_reach(access, own, is_member, run.fortran):
                continue
            # Where the user promises independence, or a reduction, the two names are two places.
            if not any(
                var in scope.reduced
                or access.place.root in scope.reduced
                or (scope.is_promised(around.in_kernels) and var in scope.variables)
                for scope in access.scopes
            ):
                found.setdefault(var, []).append(access)
                if access.is_scalar and access.place.root:
                    found.setdefault(access.place.root, []).append(access)
    return found


def _is_second_name(var: ir.Var | None) -> bool:
    return var is None or var.reference or var.selector is not None
