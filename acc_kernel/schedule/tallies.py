"""Small tables that a kernel only updates under `atomic`, of which each gang can keep a copy.

    #pragma acc atomic update
    counts[keys[i] % 256]++;

Every thread of the GPU would queue for the same few words. Instead each gang counts in its shared
memory, and adds what it has to the table as it ends. The result is the same if nothing in the
kernel looks at the table, and if all its updates have one operator on integers, which may be
grouped in any way. Whether another variable leads to the same memory is tested at each launch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.aliasing import may_alias
from ..ir.loops import all_statements
from .linking import identity
from .plan import Kernel, Tally

if TYPE_CHECKING:
    from .regions import Region

# Of all a kernel's copies. With more, fewer than eight gangs would fit on a multiprocessor.
_MOST_BYTES = 16384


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


def array_of(element: ir.Expr) -> ir.Var | None:
    """The `a` of `a[i]` or `a[i][j]`, if no other pointer and no member is on the way."""
    if not isinstance(element, ir.Index):
        return None
    base = element.base
    while isinstance(base, ir.Index) and isinstance(base.type, ir.Array):
        base = base.base
    return base.var if isinstance(base, ir.Ref) else None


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
    nests = filter(None, map(region.schedules.nests.get, ir.find(kernel.body, ir.Loop)))
    copied = {copy.var for copy in (*kernel.copies, *(c for nest in nests for c in nest.copies))}
    found = {
        var: op
        for var, atomics in updates.items()
        if var not in copied and (op := _operator(atomics)) and _fits(var)
        if _is_only_updated(region, kernel, var, atomics)
    }
    return tuple(_tally(var, op, _MOST_BYTES // len(found)) for var, op in found.items())


def _element(var: ir.Var) -> ir.Type:
    return ir.innermost(ir.element_of(var.type))


def _fits(var: ir.Var) -> bool:
    """An array's size may be known already. Any other is left to the launcher."""
    size = ir.constant_of(ir.size_of(var.type)) if isinstance(var.type, ir.Array) else None
    return (size or 0) <= _MOST_BYTES


def _tally(var: ir.Var, op: str, room: int) -> Tally:
    element = _element(var)
    if isinstance(var.type, ir.Array):
        room = min(room, ir.constant_of(ir.size_of(var.type)) or room)
    return Tally(var, op, element, room // ir.align_of(element))


def _operator(atomics: Sequence[ir.Atomic]) -> str | None:
    """The one that they all have, if they give nothing back and work on whole words."""
    found = set()
    for atomic in atomics:
        type, update = atomic.target.type, simple_update(atomic)
        is_word = isinstance(type, ir.Scalar) and type.kind in ("int", "uint") and type.size >= 4
        found.add(update[0] if update and is_word and not atomic.capture else None)
    return found.pop() if len(found) == 1 else None


def _is_only_updated(
    region: Region, kernel: Kernel, var: ir.Var, atomics: Sequence[ir.Atomic]
) -> bool:
    """Whether any other access that may be to the table goes through a variable of its own."""
    if not _has_fixed_memory(region, var):
        return False
    targets = {id(atomic.target) for atomic in atomics}
    accesses = list(_accesses(region, kernel))
    updates = [access for access in accesses if access.atomic and id(access.expr) in targets]
    if not updates or any(access.place.root is not var for access in updates):
        return False
    for access in set(accesses) - set(updates):
        root = access.place.root
        if root is None or identity(root) == identity(var):
            return False
        if may_alias(updates[0], access, region.facts.rules.fortran):
            is_local = root in region.facts.run.homes and not access.place.follows
            if not (is_local or (access.is_direct and _has_fixed_memory(region, root))):
                return False
    return True


def _accesses(region: Region, kernel: Kernel) -> Iterator[Access]:
    """Those to arrays and structs, less the ones that surely belong to another kernel."""
    others = {s for each in region.kernels for s in all_statements(each.body)}
    others -= set(all_statements(kernel.body))
    return (a for a in region.facts.run.accesses if not a.is_scalar and a.statement not in others)


def _has_fixed_memory(region: Region, var: ir.Var) -> bool:
    """Whether the launcher looks up its memory, and the region leaves it pointing there."""
    variable = region.variables.get(identity(var))
    if variable is None or variable.clause == "deviceptr":
        return False
    if variable.is_address:
        return variable.mode == "value" and var not in region.host.assigned
    return variable.mode == "memory"
