"""How a region uses the elements within an extent, for the runtime's checks of whole ranges."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .. import ir
from .accesses import Access
from .extents import position, stride_of
from .footprints import is_exposed


class Coverage(NamedTuple):
    atomic: bool  # it writes, and only under `atomic`
    dense: bool  # every element is touched and, if any is written, is written
    reads_first: bool  # some element is surely read before the region writes it


def coverage(var: ir.Var, accesses: Sequence[Access], exact: bool) -> Coverage:
    """`accesses` are those to what `var` holds or refers to, and `exact` is their extent's."""
    writes = [access for access in accesses if access.writes]
    atomic = bool(writes) and all(access.atomic for access in writes)
    if not exact or not accesses:
        return Coverage(atomic, False, False)
    first = (writes or accesses)[0]
    alike = {(position(a), a.scopes, a.conditions) for a in accesses}
    moving = [stride for scope in first.scopes if (stride := stride_of(first, scope)) != 0]
    dense = len(alike) == 1 and moving == [1] and isinstance(ir.element_of(var.type), ir.Scalar)
    reads_first = any(not access.writes and is_exposed(access, writes) for access in accesses)
    return Coverage(atomic, dense, reads_first)
