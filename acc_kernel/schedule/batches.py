"""A thread's own loops that update an array in place, and so take several iterations at a time.

    do k = 1, nz
      c(i,k) = c(i,k) + flux(k)

The CUDA compiler cannot tell that `c(i,k)` and `c(i,k+1)` are two elements, since their distance is
known only at run time. So each load would wait for the store before it, and that for its own load.
Where the iterations are proved independent, a batch of them loads first, as a tile does.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import ir
from ..ir.loops import all_statements
from .copies import inherited_copies
from .memory import is_local
from .plan import Batch, Kernel, Nest
from .tiling import BUDGET, can_interleave

if TYPE_CHECKING:
    from .regions import Region

_MOST_TRIPS = 8


def find_batches(region: Region, kernel: Kernel) -> dict[ir.Loop, Batch]:
    if region.facts.run.summarised or region.facts.run.aliased:
        return {}
    found = {}
    for loop in ir.find(kernel.body, ir.Loop):
        trips = min(_MOST_TRIPS, BUDGET // len(ir.walk(loop.body)))
        if trips > 1 and _is_plain(region, loop) and _updates_in_place(region, loop):
            found[loop] = Batch(trips, tuple(ir.in_order(_temporaries(region, loop))))
    return found


def _temporaries(region: Region, loop: ir.Loop) -> frozenset[ir.Var]:
    return region.facts.loops[loop].privates - {loop.var}


def _is_plain(region: Region, loop: ir.Loop) -> bool:
    """Whether its iterations are independent as they stand, given a copy of each temporary."""
    facts, nests, effects = region.facts, region.schedules.nests, region.schedules.linked.effects
    found, nest = facts.loops.get(loop), nests.get(loop)
    if not found or found.verdict != "independent" or (nest and (nest.levels or nest.copies)):
        return False
    if found.guards or found.reductions or found.conditional or found.all_or_none:
        return False
    counts_by_one = ir.constant_of(loop.step) in (1, -1) and loop.compare != "!="
    if not counts_by_one or {loop.var.type, loop.stop.type} != {ir.INT}:
        return False
    done, bound = effects(loop.body), effects(loop.stop)
    changed = done.writes | done.writes_through
    if not bound.pure or not changed.isdisjoint(bound.reads | bound.reads_through):
        return False  # Fortran reads it only once
    if done.external or done.escapes or ir.find(loop, ir.Call):
        return False
    if any(isinstance(s, ir.Loop | ir.Continue) for s in all_statements(loop.body)):
        return False
    copied = (inherited_copies(loop, facts, clause) for clause in ("private", "reduction"))
    borrowed = {copy.var for copies in copied for copy in copies}
    return (
        borrowed.isdisjoint(changed)
        and all(isinstance(var.type, ir.Scalar) for var in _temporaries(region, loop))
        and can_interleave(Nest((loop,), loop.body), nests, effects)
    )


def _updates_in_place(region: Region, loop: ir.Loop) -> bool:
    inside = region.facts.findings(region.facts.run.loops[loop]).memory
    shared = [access for access in inside if access.place.path and not is_local(region, access)]
    written = {access.place.block() for access in shared if access.writes}
    return any(access.place.block() in written for access in shared if not access.writes)
