"""The memory that a kernel's variables lead to, and which of them lead to memory of their own.

    for (k = 0; k < n; k++) { below[k][i] = flux[k][i]; sum[i] += depth[k][i]; }

A GPU's compiler must make each of these loads wait for the store before it, and store `sum[i]` on
every trip, unless it is told that the arrays are apart. Fortran's rules, `restrict` and C's own
arrays prove that. For plain pointers, the launcher tests it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import root_of
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.aliasing import may_alias
from ..ir.loops import all_statements, declared_in, flattened
from .linking import Linked, identity
from .loops import is_straight
from .plan import LOCAL_BYTES, Apart, Kernel, Nest, Nests

if TYPE_CHECKING:
    from .regions import Region

MOST_APART = 32  # each is one more parameter of the kernel: ACC_MOST_APART in acc_abi.h
_MOST_NODES = 1000  # of a body that is written a second time, for pointers that pass a test


def array_of(element: ir.Expr) -> ir.Var | None:
    """The `a` of `a[i]` or `a[i][j]`, if no other pointer and no member is on the way."""
    if not isinstance(element, ir.Index):
        return None
    base = element.base
    while isinstance(base, ir.Index) and isinstance(base.type, ir.Array):
        base = base.base
    return base.var if isinstance(base, ir.Ref) else None


def is_only_subscripted(var: ir.Var, scope: ir.Stmt, linked: Linked) -> bool:
    """Whether the code names an array's elements one by one, so that they may lie anywhere."""
    names, subscripted, addressed = 0, 0, []
    for node in ir.walk(scope):
        match node:
            case ir.Ref() if node.var is var:
                names += 1
            case ir.Bound() if node.view == ir.ref(var):
                subscripted += 1
            case ir.Index() if array_of(node) is var and not isinstance(node.type, ir.Array):
                subscripted += 1
            case ir.AddressOf(place):
                addressed.append(place)
            case ir.Declare(name, ir.Expr() as place) if name.by_reference:
                addressed.append(place)
            case ir.Call():  # a Fortran routine may take an element for the start of an array
                routine = linked.routines[node.name]
                passed = zip(routine.params, node.args, strict=True)
                addressed += [arg for param, arg in passed if param.by_reference]
                addressed += map(ir.ref, linked.outer_variables(routine))
    roots = filter(None, (root_of(place)[0] for place in addressed))
    return names == subscripted and identity(var) not in map(identity, roots)


def accesses_of(region: Region, kernel: Kernel) -> Iterator[Access]:
    """Those to arrays and structs, less the ones that surely belong to another kernel."""
    others = {s for each in region.kernels for s in all_statements(each.body)}
    others -= set(all_statements(kernel.body))
    return (a for a in region.facts.run.accesses if not a.is_scalar and a.statement not in others)


def is_local(region: Region, access: Access) -> bool:
    """Whether it is to storage that the region has made."""
    return access.place.root in region.facts.run.homes and not access.place.follows


def has_fixed_memory(region: Region, var: ir.Var) -> bool:
    """Whether the launcher looks up its memory, and the region leaves it pointing there."""
    variable = region.variables.get(identity(var))
    if variable is None or variable.clause == "deviceptr":
        return False
    if variable.is_address:
        return variable.mode == "value" and var not in region.host.assigned
    return variable.mode == "memory"


def copied_in(region: Region, kernel: Kernel) -> set[ir.Var]:
    """The variables that have a private copy anywhere in the kernel."""
    nests = filter(None, map(region.schedules.nests.get, ir.find(kernel.body, ir.Loop)))
    return {copy.var for copy in (*kernel.copies, *(c for nest in nests for c in nest.copies))}


def kinds_of(accesses: Iterable[Access]) -> list[Access]:
    """One access for all those that differ only in subscripts, for questions of overlap."""
    kinds = {(a.place.block(), a.place.members, a.writes): a for a in accesses}
    return [replace(access, place=access.place.blurred()) for access in kinds.values()]


def find_apart(region: Region, kernel: Kernel) -> Apart:
    """The region's variables must be settled, and its nests laid out."""
    settings, run = region.schedules.settings, region.facts.run
    if settings.device != "gpu" or settings.conventional or run.summarised or run.aliased:
        return Apart()
    accesses = kinds_of(a for a in accesses_of(region, kernel) if not is_local(region, a))
    by_var: dict[ir.Var, list[Access]] = {}
    for access in accesses:
        if access.place.root and access.is_direct and has_fixed_memory(region, access.place.root):
            by_var.setdefault(access.place.root, []).append(access)
    if len(by_var) > MOST_APART:
        return Apart()
    # In one nest with no `atomic`, no thread reads what another writes.
    is_plain = not region.schedules.linked.effects(kernel.body).external
    copied, nest = copied_in(region, kernel), lone_grid(region, kernel) if is_plain else None
    proved, tested, unshared = [], [], set()
    for var, own in by_var.items():
        is_written = any(access.writes for access in own)
        if var in copied or not _is_plain_array(var.type) or (is_written and not nest):
            continue
        clashes = [
            other
            for other in accesses
            if not any(other is access for access in own)
            if any(may_clash(region, access, other) for access in own)
        ]
        roots = [other.place.root if other.is_direct else None for other in clashes]
        if not roots:
            proved.append(var)
        elif all(root and root in by_var and identity(root) != identity(var) for root in roots):
            tested.append(var)
            unshared |= {var} if is_written else set(filter(None, roots))
    gains = (
        nest and nest.grid and not nest.grid.refill and _goes_on_after_store(nest, by_var.keys())
    )
    if not (nest and gains and can_write_twice(nest.body, region.schedules.nests)):
        return Apart(tuple(proved))
    return Apart(tuple(proved), tuple(tested), tuple(ir.in_order(unshared)))


def find_small(region: Region, kernel: Kernel) -> tuple[ir.Var, ...]:
    """The arrays whose rows a tile finds with 32-bit offsets, in half as many instructions."""
    nests = region.schedules.nests_in(kernel.body)
    if len(nests) != 1 or not (grid := nests[0].grid) or grid.tile[1] == 1:
        return ()
    if not is_straight(nests[0].body):
        return ()  # along a long loop, each address is stepped
    copied, found = copied_in(region, kernel), []
    for index in ir.find(nests[0].body, ir.Index):
        var = array_of(index)
        if var and var not in copied and not var.optional and has_fixed_memory(region, var):
            # The rows of an array of constant size are constants in the loads themselves.
            is_constant = isinstance(var.type, ir.Array) and ir.bytes_in(var.type)
            if not is_constant and ir.bytes_in(index.type):
                found.append(var)
    return tuple(dict.fromkeys(found))


def _is_plain_array(type: ir.Type) -> bool:
    return isinstance(type, ir.Array | ir.Pointer) or (
        isinstance(type, ir.View) and not type.descriptor
    )


def may_clash(region: Region, a: Access, b: Access) -> bool:
    """Whether one of the two is a store that may reach the other, whatever their subscripts."""
    if not (a.writes or b.writes):
        return False
    x, y = a.place, b.place
    if x.root and y.root and identity(x.root) == identity(y.root):
        return True
    return may_alias(a, b, region.facts.rules.fortran)


def lone_grid(region: Region, kernel: Kernel) -> Nest | None:
    """The nest on a grid that is the whole kernel."""
    parts = list(flattened(kernel.body))
    if len(parts) != 1 or not isinstance(parts[0], ir.Loop):
        return None
    nest = region.schedules.nests.get(parts[0])
    return nest if nest and nest.grid else None


def can_write_twice(body: ir.Block, nests: Nests) -> bool:
    """Whether it is one thread's short code, and asks the launcher for no array."""
    nodes = ir.walk(body)
    if len(nodes) > _MOST_NODES or any(isinstance(node, ir.Label) for node in nodes):
        return False
    inner = filter(None, map(nests.get, ir.find(body, ir.Loop)))
    if any(nest.levels or any(copy.is_array for copy in nest.copies) for nest in inner):
        return False
    sizes = (ir.bytes_in(var.type) for var in declared_in(body))
    return all(size is not None and size <= LOCAL_BYTES for size in sizes)


def _goes_on_after_store(nest: Nest, arrays: Set[ir.Var]) -> bool:
    def stores_in(node: ir.Node) -> int:
        return sum(root_of(store.target)[0] in arrays for store in ir.find(node, ir.Assign))

    loops = (node for node in ir.walk(nest.body) if isinstance(node, ir.Loop | ir.While))
    return stores_in(nest.body) > 1 or any(map(stores_in, loops))
