"""Loops of uneven length, at whose end a GPU's lane goes on to its next iteration at once.

    for (i = 0; i < n; i++) {
      energy = 1, seed = i;
      while (energy > 0.1) energy *= exp(-uniform(&seed));
      sum += energy;
    }

The 32 lanes of a warp run in step, so each would wait until the longest of 32 histories has ended.
Instead the warp leaves the `while` whenever enough lanes are idle. Those finish their iterations
and begin new ones, and all go on together. That costs a vote on each trip, and neighbouring lanes
no longer have neighbouring iterations. So it is done only where a trip is mostly arithmetic.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import ir
from ..analysis.memory.extents import stride_of
from ..ir import intrinsics
from ..ir.loops import all_statements, crossings, declared_in, flattened
from .loops import is_straight
from .plan import Nest, Refill
from .tallies import has_ordered_effects

if TYPE_CHECKING:
    from .regions import Region

_LEAST_NODES = 120  # of a trip that has no function such as `log`: a vote then costs under a tenth


def find_refill(region: Region, nest: Nest) -> Refill | None:
    """The nest must be a whole kernel's only one, and run by lanes."""
    if len(nest.loops) > 1 or nest.guards or not _can_be_left_halfway(nest):
        return None
    parts = list(flattened(nest.body))
    long = [part for part in parts if not all(map(is_straight, _code_of(region, part)))]
    if len(long) != 1 or not _is_worth_it(region, nest, long[0]):
        return None
    before, after = parts[: (at := parts.index(long[0]))], parts[at + 1 :]
    match long[0]:
        case ir.While() as loop:
            return Refill(tuple(before), loop, tuple(after))
        case ir.Loop() as loop if _is_a_while(region, nest, loop):
            counter = ir.ref(loop.var)
            first = ir.assign(counter, loop.start, loop.pos)
            declared = [ir.Declare(loop.var, None)] if loop.declares else []
            test = ir.binary("<=" if loop.compare == "do" else loop.compare, counter, loop.stop)
            step = ir.Assign(counter, loop.step, "+", type=counter.type)
            return Refill(
                (*before, *declared, first),
                ir.While(test, loop.body, step, pos=loop.pos),
                tuple(after),
            )
    return None


def _code_of(region: Region, part: ir.Stmt) -> list[ir.Stmt]:
    return [part, *(routine.body for routine in region.schedules.linked.reached(part))]


def _can_be_left_halfway(nest: Nest) -> bool:
    """Whether its variables can be declared once, for all of a lane's iterations."""
    if crossings(nest.body, nest.body) or ir.find(nest.body, ir.Label):
        return False
    if any(copy.last or copy.initialized for copy in nest.copies):
        return False
    declarations = (part for part in flattened(nest.body) if isinstance(part, ir.Declare))
    return not any(
        each.var.by_reference
        or isinstance(each.var.type, ir.View)
        or (isinstance(each.var.type, ir.Array) and (each.init or not ir.bytes_in(each.var.type)))
        for each in declarations
    )


def _is_worth_it(region: Region, nest: Nest, loop: ir.Stmt) -> bool:
    """It must not wait for another iteration either, which may be that of a lane beside it."""
    effects, code = region.schedules.linked.effects, _code_of(region, loop)
    if any(has_ordered_effects(child, effects) for child in ir.children(loop)):
        return False
    used = {call.name for each in code for call in ir.find(each, ir.Intrinsic)}
    called = [effects.routines[call.name] for each in code for call in ir.find(each, ir.Call)]
    nodes = sum(len(ir.walk(each)) for each in (loop, *called))
    if used.isdisjoint(intrinsics.SERIES) and nodes < _LEAST_NODES:
        return False
    scope, inside = region.facts.run.loops[nest.loops[0]], set(all_statements(loop))
    accesses = (a for a in region.facts.findings(scope).memory if a.statement in inside)
    return all(stride_of(access, scope) != 1 for access in accesses)


def _is_a_while(region: Region, nest: Nest, loop: ir.Loop) -> bool:
    """Whether it counts up a variable of the iteration's own, and may be left early."""
    own = declared_in(nest.body) | {copy.var for copy in nest.copies}
    planned, effects = region.schedules.nests.get(loop), region.schedules.linked.effects
    if not (loop.declares or loop.var in own) or (planned and planned.copies):
        return False
    if not any(isinstance(jump, ir.Break) for jump in crossings(loop.body, loop.body)):
        return False
    bound, done = effects(loop.stop), effects(loop)
    changed = done.writes | effects(region.body).escapes | region.facts.run.aliased
    is_fixed = bound.pure and not bound.reads_through and bound.reads.isdisjoint(changed)
    is_plain = {loop.var.type, loop.stop.type} <= {ir.INT, ir.LONG}
    return is_fixed and is_plain and ir.constant_of(loop.step) == 1
