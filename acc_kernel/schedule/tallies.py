"""Small tables that a kernel only updates under `atomic`, of which each gang can keep a copy.

    #pragma acc atomic update
    counts[keys[i] % 256]++;

Every thread of the GPU would queue for the same few words. Instead each gang counts in its shared
memory, and adds what it has to the table as it ends. The result is the same if nothing in the
kernel looks at the table, and if all its updates have one operator on integers, which may be
grouped in any way, as `-gpu=fastmath` lets real numbers be too.
Whether another variable leads to the same memory is tested at each launch.
Of a table with a row for each trip of an outer loop, such as `votes[angle][distance]`, a gang needs
only the row of its own trip.

The `reduction` of an array is done in the same way, where each thread would otherwise keep a whole
copy in the device's memory.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.symbolic.aliasing import may_alias
from ..ir.loops import all_statements
from .linking import identity
from .memory import accesses_of, array_of, copied_in, has_fixed_memory, is_local, lone_grid
from .plan import Copy, Kernel, Nest, Tally

if TYPE_CHECKING:
    from .regions import Region

# Of all a kernel's copies. With more, fewer than eight gangs would fit on a multiprocessor. One
# row may have twice as many, since all the GPU's threads would otherwise be queueing for it.
MOST_BYTES = 16384


def simple_update(atomic: ir.Atomic) -> tuple[str, ir.Expr] | None:
    """The operator and the operand, if converting the operand first gives the same result."""
    value, old, type = atomic.value, ir.ref(atomic.old), atomic.target.type
    if isinstance(value, ir.Cast):
        value = value.operand
    match value:
        case ir.Binary(op, a, b) | ir.Intrinsic("min" | "max" as op, (a, b)) if old in (a, b):
            operand = b if a == old else a
        case _:
            return None
    if op not in ("+", "-", "&", "|", "^", "min", "max") or (op == "-" and a != old):
        return None
    if atomic.old in ir.free_variables(operand) or not isinstance(type, ir.Scalar):
        return None
    wraps = type.kind in ("int", "uint") and ir.is_integer(value.type) and op not in ("min", "max")
    if not wraps and (
        value.type != type or type.kind not in ("int", "uint", "float") or type.size > 8
    ):
        return None
    return ("+", ir.Unary("-", ir.cast(operand, type), type=type)) if op == "-" else (op, operand)


def has_ordered_effects(node: ir.Node, effects: EffectTable) -> bool:
    """Any effect on the outside, except an atomic update that no iteration can be waiting for."""
    if not effects(node).external:
        return False
    if isinstance(node, ir.Atomic) and not node.capture and simple_update(node):
        return not all(effects(part).pure for part in ir.children(node))
    if isinstance(node, ir.Block | ir.If):
        return any(has_ordered_effects(child, effects) for child in ir.children(node))
    return True


def find_tallies(region: Region, kernel: Kernel) -> tuple[Tally, ...]:
    """The region's variables must be settled."""
    settings, run = region.schedules.settings, region.facts.run
    if settings.device != "gpu" or settings.conventional or run.summarised or run.aliased:
        return ()
    updates: dict[ir.Var, list[ir.Atomic]] = {}
    for statement in all_statements(kernel.body):
        if isinstance(statement, ir.Atomic) and (var := array_of(statement.target)):
            updates.setdefault(var, []).append(statement)
    if not (updates and any(n.run_by == "lane" for n in region.schedules.nests_in(kernel.body))):
        return ()
    copied = copied_in(region, kernel)
    found = {
        var: op
        for var, atomics in updates.items()
        if var not in copied and (op := _operator(atomics, settings.fast_math))
        if _is_only_updated(region, kernel, var, atomics)
    }
    for var, op in found.items():
        if len(found) == 1 and _goes_by_rows(region, kernel, var):
            return (replace(_tally(var, op, 2 * MOST_BYTES), by_rows=True),)
    small = {var: op for var, op in found.items() if _fits(var)}
    return tuple(_tally(var, op, MOST_BYTES // len(small)) for var, op in small.items())


def _goes_by_rows(region: Region, kernel: Kernel, var: ir.Var) -> bool:
    """Whether the table's slowest subscript follows the outer of the kernel's two loops.

    Only speed depends on it: an update that misses the gang's row goes to the table itself.
    """
    nest = lone_grid(region, kernel)
    if not (nest and nest.grid and len(nest.loops) == 2) or nest.needs_shared_memory:
        return False
    if isinstance(var.type, ir.Array) and ir.bytes_in(var.type) and _fits(var):
        return False
    counter = region.facts.run.loops[nest.loops[nest.grid.order[0]]].counter
    for access in (each for each in accesses_of(region, kernel) if each.place.root is var):
        if not (counter and (subscripts := access.place.polys())):
            return False
        factor = subscripts[0].split(counter)[0]
        if not (factor.constant == 1 if subscripts[1:] else factor.constant not in (0, 1, -1)):
            return False
    return True


def whole_room(tally: Tally) -> int:
    """The most elements of a table that a gang copies whole."""
    return min(tally.room, MOST_BYTES // ir.align_of(tally.element))


def _element(var: ir.Var) -> ir.Type:
    return ir.innermost(ir.element_of(var.type))


def _fits(var: ir.Var) -> bool:
    """An array's size may be known already. Any other is left to the launcher."""
    size = ir.bytes_in(var.type) if isinstance(var.type, ir.Array) else None
    return (size or 0) <= MOST_BYTES


def _tally(var: ir.Var, op: str, room: int) -> Tally:
    element = _element(var)
    if isinstance(var.type, ir.Array):
        room = min(room, ir.bytes_in(var.type) or room)
    return Tally(var, op, element, room // ir.align_of(element))


def _operator(atomics: Sequence[ir.Atomic], regroups_reals: bool) -> str | None:
    """The one that they all have, if they give nothing back and work on whole words."""
    found, kinds = set(), ("int", "uint", "float") if regroups_reals else ("int", "uint")
    for atomic in atomics:
        type, update = atomic.target.type, simple_update(atomic)
        is_word = isinstance(type, ir.Scalar) and type.kind in kinds and type.size >= 4
        found.add(update[0] if update and is_word and not atomic.capture else None)
    return found.pop() if len(found) == 1 else None


def _is_only_updated(
    region: Region, kernel: Kernel, var: ir.Var, atomics: Sequence[ir.Atomic]
) -> bool:
    """Whether any other access that may be to the table goes through a variable of its own."""
    if not has_fixed_memory(region, var):
        return False
    targets = {id(atomic.target) for atomic in atomics}
    accesses = list(accesses_of(region, kernel))
    updates = [access for access in accesses if access.atomic and id(access.expr) in targets]
    if not updates or any(access.place.root is not var for access in updates):
        return False
    for access in set(accesses) - set(updates):
        root = access.place.root
        if root is None or identity(root) == identity(var):
            return False
        if may_alias(updates[0], access, region.facts.rules.fortran):
            is_known = access.is_direct and has_fixed_memory(region, root)
            if not (is_known or is_local(region, access)):
                return False
    return True


def pooled_updates(nest: Nest, copy: Copy, effects: EffectTable) -> dict[ir.Stmt, ir.Atomic]:
    """A reduced array's updates as atomic statements, if a gang's lanes do best to share copies."""
    if not (copy.op and copy.is_array and copy.is_whole):
        return {}
    var = copy.var
    found: dict[ir.Stmt, ir.Atomic] = {}
    counters = {loop.var for loop in ir.find(nest.body, ir.Loop)}
    for statement in ir.find(nest.body, ir.Eval):
        store = statement.expr
        if isinstance(store, ir.Assign) and array_of(store.target) is var:
            # All lanes would update the element that a loop of their own has come to.
            if not counters.isdisjoint(ir.free_variables(store.target)):
                return {}
            found[statement] = _as_atomic(store)
    if not any(set(ir.free_variables(atomic.target)) - {var} for atomic in found.values()):
        return {}  # elements with constant subscripts stay in each lane's registers
    for atomic in found.values():
        update = simple_update(atomic)
        if not (update and update[0] == copy.op and ir.align_of(atomic.target.type) >= 4):
            return {}
        if not (effects(atomic.target).pure and effects(update[1]).pure):
            return {}
    # Each update must name it only as its target, and nothing else may name it at all.
    named = sum(_mentions(statement, var) for statement in found)
    is_only_target = all(_mentions(atomic, var) == 1 for atomic in found.values())
    routines = (effects.routines[call.name] for call in ir.find(nest.body, ir.Call))
    is_outer = any(identity(var) in map(identity, effects.outer_variables(r)) for r in routines)
    is_unread = is_only_target and named == _mentions(nest.body, var) and not is_outer
    return found if is_unread else {}


def _mentions(node: ir.Node, var: ir.Var) -> int:
    return sum(ref.var is var for ref in ir.find(node, ir.Ref))


def _as_atomic(store: ir.Assign) -> ir.Atomic:
    target, value, old = store.target, store.value, ir.Var("old", store.target.type)
    if store.op and isinstance(target.type, ir.Scalar) and isinstance(value.type, ir.Scalar):
        value = ir.Binary(store.op, target, value, type=ir.promoted(target.type, value.type))
    value = ir.rewrite(value, lambda node: ir.ref(old) if node == target else node)
    return ir.Atomic(target, old, value, pos=store.pos)
