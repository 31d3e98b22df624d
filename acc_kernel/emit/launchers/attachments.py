"""The launcher's check that the pointer members which its region follows were attached."""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...analysis.memory.extents import find_extent
from ...analysis.symbolic.accesses import Access
from ...analysis.symbolic.places import Element, Follow
from ...analysis.symbolic.poly import ZERO
from ...ir.program import Capture
from ...ir.trips import trips_of
from ...schedule.linking import identity
from ...schedule.variables import Variable
from ..expressions import quoted
from ..instrument.sites import has_own_pointers
from .compute import ComputeLauncher


def attachment_checks(launcher: ComputeLauncher) -> Iterator[str]:
    """For each pointer member that the region follows: whether it leads to device memory."""
    region, checked = launcher.region, set()
    accesses = region.facts.run.accesses
    candidates = [a for a in accesses if not a.is_direct and not a.conditions and a.place.root]
    if not candidates or has_own_pointers(region):
        return
    for access in candidates:
        root = access.place.root
        variable = region.variables.get(identity(root)) if root else None
        if variable not in launcher.words or variable.mode not in ("memory", "value"):
            continue
        if (member := _first_pointer(access, launcher)) is None or member in checked:
            continue
        if variable.mode == "value" and not isinstance(variable.var.type, ir.Pointer):
            continue
        checked.add(member)
        trips = [_trips(launcher, variable, scope.statement) for scope in access.scopes]
        runs = "".join(f" && {count} > 0" for count in trips if count)
        pointer = f"(char *){launcher.words[variable]}[0] + {member[1]}"
        yield (
            f"{{ static const acc_use use = {{{quoted(member[0])}, 0, {access.pos.line}, 0}}; "
            f"static int seen; if (!seen{runs} && (seen = 1)) acc_rt_check_attached("
            f"region, &use, {quoted(variable.var.name)}, {pointer}, {int(all(trips))}); }}"
        )


def _trips(launcher: ComputeLauncher, parent: Variable, loop: ir.Stmt) -> str | None:
    """As the host can tell them. Its own `*p` stands in for the device's in a bound `p->n`."""
    if not isinstance(loop, ir.Loop):
        return None
    type, trips = parent.var.type, trips_of(loop)
    if (known := launcher.known(trips, hint=True)) or not isinstance(type, ir.Pointer):
        return known
    target, slots = ir.Var(parent.var.name, type.to), launcher.host.slots[identity(parent.var)]

    def followed(node: ir.Node) -> ir.Node:
        match node:
            case ir.Index(ir.Ref(parent.var), (at,)) if ir.constant_of(at) == 0:
                return ir.ref(target)
        return node

    given = isinstance(parent.source, Capture) and parent.source.by_value
    address = launcher.host.slots[target] = slots if given else f"((acc_slot *){slots}[0])"
    launcher.region.host.likely.add(target)
    known = launcher.known(ir.rewrite(trips, followed), hint=True)
    # An address that needed no translation may not be the host's to follow.
    return known and f"({address}[0] != {launcher.words[parent]}[0] ? {known} : 0)"


def _first_pointer(access: Access, launcher: ComputeLauncher) -> tuple[str, str] | None:
    """The name and the offset of `s.x` in `s.x[i]`, or of the first `a[i]` in `a[i][j]`."""
    root, path, fortran, start = access.place.root, access.place.path, launcher.fortran, ""
    assert root is not None
    name, type, offset, dot = root.name, root.type, 0, "%" if fortran else "."
    match path:
        case (Follow(), Element(at), *rest) if isinstance(type, ir.Pointer) and at == ZERO:
            type, path, dot = type.to, tuple(rest), "%" if fortran else "->"
            name += "[0]" if isinstance(type, ir.Pointer) else ""
        case (Follow(), Element(), *rest) | (Element(), *rest) if not fortran:
            extent, type = find_extent([access]), ir.element_of(type)
            first = extent and extent.exact and launcher.known(extent.first, hint=True)
            loops = (scope.statement for scope in access.scopes)
            if any(isinstance(loop, ir.Loop) and ir.find(loop.stop, ir.Index) for loop in loops):
                return None  # the first row may be empty
            if not (first and (size := ir.bytes_in(type))):
                return None
            name, path, start = f"{name}[i]", tuple(rest), f"{first} * {size} + "
    for step in path:
        if isinstance(step, Follow) and name != root.name:
            return name, f"{start}{offset}"
        if not (field := ir.field_of(type, step)):
            return None
        name, type, offset = name + dot + field.name, field.type, offset + field.offset
        dot = "%" if fortran else "."
    return None
