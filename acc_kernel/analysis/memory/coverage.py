"""How a region uses the elements within an extent, for the runtime's checks of whole ranges."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ... import ir
from ..symbolic.accesses import Access
from ..symbolic.state import Machine
from .extents import position, reach_of
from .footprints import is_exposed
from .spans import is_dense


class Coverage(NamedTuple):
    atomic: bool  # it writes, and only under `atomic`
    dense: bool  # every element is touched and, if any is written, is written
    reads_first: bool  # some element is surely read before the region writes it


def coverage(var: ir.Var, accesses: Sequence[Access], exact: bool) -> Coverage:
    """`accesses` are those to what `var` holds or refers to, and `exact` is their extent's."""
    writes = [access for access in accesses if access.writes]
    atomic = bool(writes) and all(access.atomic for access in writes)
    if not exact or not accesses or not all(access.is_direct for access in accesses):
        return Coverage(atomic, False, False)
    if any(var in scope.reduced for access in accesses for scope in access.scopes):
        return Coverage(atomic, False, False)
    first, *others = accesses
    where = position(first), first.scopes, first.conditions
    dense = (
        isinstance(ir.element_of(var.type), ir.Scalar)
        and all((position(a), a.scopes, a.conditions) == where for a in others)
        and (reach := reach_of(first.scopes, first.conditions)).exact
        and is_dense(where[0], reach.limits)
    )
    reads = (a for a in accesses if not a.writes and isinstance(a.expr.type, ir.Scalar))
    return Coverage(atomic, dense, any(is_exposed(read, writes) for read in reads))


def is_read_first(var: ir.Var, run: Machine) -> bool:
    """Whether the region's first use of a scalar needs the value that it had."""
    copies = {var, *(copy for copy, original in run.originals.items() if original is var)}
    first = next((access for access in run.accesses if access.place.root in copies), None)
    return bool(first and (first.reduces or not first.writes))
