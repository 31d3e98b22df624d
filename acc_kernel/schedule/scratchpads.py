"""A thread's small arrays that cannot stay in registers, and so go to a GPU's shared memory.

    int row[33];
    for (j = 1; j <= m; j++) row[j] = min(row[j], row[j-1]) + 1;

Registers have no addresses, so an array whose subscripts are not known when the kernel is compiled
lies in the device's memory. Every store to it then goes out to the second-level cache.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import ir
from ..ir.trips import trips_of
from .memory import array_of, is_only_subscripted, lone_grid
from .plan import Kernel
from .tiling import own_arrays

if TYPE_CHECKING:
    from .regions import Region

# Of a thread. A block then has 32 kB, and nearly half of an H100's threads can run at once.
_MOST_BYTES = 256


def find_scratchpad(region: Region, kernel: Kernel) -> dict[ir.Var, range]:
    """Each such array's bytes among a thread's. The kernel must have its tallies."""
    settings, nest = region.schedules.settings, lone_grid(region, kernel)
    if settings.device != "gpu" or settings.conventional or not (nest and nest.grid):
        return {}
    is_untiled = nest.grid.heavy and nest.grid.tile == (1, 1)
    if not (is_untiled and nest.grid.is_open) or kernel.tallies or nest.needs_shared_memory:
        return {}
    unfit = {c.var for c in nest.copies if c.initialized or not c.is_whole}
    unfit |= {each.var for each in ir.find(nest.body, ir.Declare) if each.init}
    inner = filter(None, map(region.schedules.nests.get, ir.find(nest.body, ir.Loop)))
    unfit |= {copy.var for each in inner for copy in each.copies}  # there are two of those at once
    found: dict[ir.Var, range] = {}
    end = 0
    for var in ir.in_order(set(own_arrays(nest)) - unfit):
        size = isinstance(var.type, ir.Array) and ir.bytes_in(var.type)
        if size and is_only_subscripted(var, nest.body, region.schedules.linked):
            if _is_stored_anywhere(var, nest.body):
                found[var] = range(end, end := end + size)
    return found if end <= _MOST_BYTES else {}


def _is_stored_anywhere(var: ir.Var, body: ir.Block) -> bool:
    """Whether a store's subscript varies even with the loops of constant length written out."""
    loops = ir.find(body, ir.Loop)
    counters = {loop.var for loop in loops}
    for loop in loops:
        if ir.constant_of(trips_of(loop)) is None:
            counters.discard(loop.var)
    targets = (store.target for store in ir.find(body, ir.Assign))
    return any(
        set(ir.free_variables(target)) - counters - {var}
        for target in targets
        if array_of(target) is var
    )
