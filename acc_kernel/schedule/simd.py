"""Whether a CPU may run several iterations of a nest at once, under `omp simd`.

    for (i = 0; i < n; i++) { to[2*i] = from[2*i] + 1; to[2*i+1] = from[2*i]; }

These iterations are independent even if `to` is `from`. But GCC joins *interleaved* accesses, such
as the two stores, and so moves them past others. Under `omp simd` it does that wherever it cannot
see that two accesses meet, even within one iteration. So a loop in which they may meet does
without, and GCC then vectorises it only behind tests of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.memory.extents import stride_of
from ..analysis.symbolic.accesses import Access, LoopScope
from .memory import kinds_of, may_clash
from .plan import Nest

if TYPE_CHECKING:
    from .regions import Region


def can_vectorize(region: Region, nest: Nest) -> bool:
    """The nest must have its grid, if it is to have one."""
    done = region.schedules.linked.effects(nest.body)
    if nest.guards or nest.overlaps or done.external or done.escapes or _needs_a_stack(nest):
        return False
    loop = nest.loops[nest.grid.order[-1] if nest.grid and nest.grid.suits_cpu else -1]
    if loop not in ir.find(region.body, ir.Loop):  # a routine's code serves all its callers
        return not done.writes_through and all(isinstance(v.type, ir.Scalar) for v in done.writes)
    return not _may_be_reordered(region, region.facts.run.loops[loop])


def _needs_a_stack(nest: Nest) -> bool:
    """Whether an iteration has storage of its own: a CPU's lanes have one stack between them."""
    for node in ir.walk(nest.body):
        if isinstance(node, ir.Call | ir.Label | ir.Loop | ir.While | ir.Aggregate):
            return True
        if isinstance(node, ir.Declare) and not isinstance(node.var.type, ir.Scalar | ir.Pointer):
            return True
    return any(copy.is_array or copy.last for copy in nest.copies)


def _may_be_reordered(region: Region, scope: LoopScope) -> bool:
    """Whether an interleaved access may meet another unseen, where one of the two is a store."""
    blocks: dict[object, list[Access]] = {}
    for access in region.facts.findings(scope).memory:
        blocks.setdefault(access.place.block(), []).append(access)
    joined = {key for key, own in blocks.items() if any(_is_interleaved(a, scope) for a in own)}
    for key in joined:
        if any(access.writes for access in blocks[key]) and not _are_in_step(blocks[key]):
            return True
    for one, other in combinations(blocks, 2):
        if one in joined or other in joined:
            mine, theirs = kinds_of(blocks[one]), kinds_of(blocks[other])
            if any(may_clash(region, a, b) for a in mine for b in theirs):
                return True
    return False


def _is_interleaved(access: Access, scope: LoopScope) -> bool:
    """Whether it may leave gaps for others to fill, as `a[2*i]` and `p[i].x` do."""
    type, stride = access.expr.type, stride_of(access, scope)
    is_whole = access.place.last and isinstance(type, ir.Scalar) and not ir.is_complex(type)
    return not access.place.exact or (stride != 0 and not (stride == 1 and is_whole))


def _are_in_step(accesses: Sequence[Access]) -> bool:
    """Whether they lie constant distances apart, and those to one place are written alike."""
    spellings = {((a.place.members, tuple(a.place.polys())), a.expr) for a in accesses}
    places = {place for place, _ in spellings}
    if len(places) < len(spellings) or not all(access.place.exact for access in accesses):
        return False
    first, *others = (polys for _, polys in places)
    return all(
        len(polys) == len(first)
        and all((a - b).constant is not None for a, b in zip(polys, first, strict=True))
        for polys in others
    )
