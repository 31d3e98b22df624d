"""How many registers a GPU's thread may have, as the launch bounds of its kernel.

Left alone, ptxas saves registers by waiting for each load before it starts the next. Bounds tell it
how many it may use, and are given only where those are enough.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import ir
from ..directives.rules import LEVELS
from ..ir.loops import clauses_of
from .loops import is_straight
from .plan import Kernel, Nest
from .tiling import BUDGET, own_arrays

if TYPE_CHECKING:
    from .regions import Region

# A block's most threads, and the blocks that a multiprocessor is to hold.
_128_REGISTERS, _80_REGISTERS, _64_REGISTERS = (256, 2), (256, 3), (1024, 1)
_REGISTER_BYTES = 4 * 224  # that a thread's arrays can have, beside its other values


def launch_bounds(region: Region, kernel: Kernel) -> tuple[int, int] | None:
    if ir.find(kernel.body, ir.Call):
        return None
    nests, is_small = region.schedules.nests_in(kernel.body), len(ir.walk(kernel.body)) <= BUDGET
    for nest in nests:
        if nest.grid and (min(nest.grid.tile) > 1 or nest.grid.tile[1] > 2):
            # Loads of a byte or two bring so little that it takes more threads to hide them.
            sizes = (ir.align_of(index.type) for index in ir.find(nest.body, ir.Index))
            is_light = max(sizes) < 4 and not (own_arrays(nest) or nest.grid.heavy)
            return _80_REGISTERS if is_light else _128_REGISTERS
        if nest.grid and nest.grid.heavy and nest.grid.tile == (1, 1) and is_small:
            # Only other threads can hide the waiting of a long loop.
            arrays = (var for var in own_arrays(nest) if isinstance(var.type, ir.Array))
            size = sum(ir.bytes_in(var.type) or 0 for var in arrays)
            if size > _REGISTER_BYTES and nest.grid.is_open:
                return _128_REGISTERS  # more would not hold the arrays either
            return None if size else _64_REGISTERS
    if is_small and any(nest.unroll > 1 for nest in nests):
        return _64_REGISTERS
    if is_small and _has_small_blocks(region, nests) and any(map(_loads_in_short_loops, nests)):
        return _128_REGISTERS
    return None


def _has_small_blocks(region: Region, nests: list[Nest]) -> bool:
    """Whether the launcher chooses the shape, and has no reason for over 256 threads."""
    levels = {level for nest in nests for level in nest.levels}
    loops = (loop for nest in nests for loop in nest.loops)
    clauses = (clause for loop in loops for clause in clauses_of(loop, *LEVELS, "tile"))
    is_asked = region.site.directive.all("num_workers", "vector_length")
    is_open = not (is_asked or any(clause.arguments for clause in clauses))
    return is_open and levels == {"gang", "vector"} and not region.schedules.settings.conventional


def _loads_in_short_loops(nest: Nest) -> bool:
    """Such loops are written out, and all their loads can then be under way at once."""
    if nest.run_by != "lane" or own_arrays(nest) or (nest.grid and nest.grid.tile != (1, 1)):
        return False
    loops = ir.find(nest.body, ir.Loop)
    return is_straight(nest.body) and any(ir.find(loop.body, ir.Index) for loop in loops)
