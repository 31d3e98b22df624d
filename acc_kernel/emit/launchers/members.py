"""The members of a struct that a region touches, which must lie in one block on the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ... import ir
from ...analysis.symbolic.accesses import Access
from ...analysis.symbolic.places import Element, Follow, Step
from ...analysis.symbolic.poly import ZERO


class Member(NamedTuple):
    offset: int
    size: int
    path: tuple[str, ...]


def outermost(var: ir.Var, accesses: Sequence[Access]) -> list[Member]:
    """The first and the last of them, in a struct or in the one that a pointer leads to."""
    type, paths = var.type, [access.place.path for access in accesses]
    if isinstance(type, ir.Pointer):
        paths = [path for path in paths if len(path) > 1]
        if any(not isinstance(path[1], Element) or path[1].offset != ZERO for path in paths):
            return []  # an array of structs, of which any section may be present
        type, paths = type.to, [path[2:] for path in paths]
    found = sorted(filter(None, {_member(type, path) for path in paths}))
    return list(dict.fromkeys(found[:1] + found[-1:]))


def _member(type: ir.Type, steps: Sequence[Step]) -> Member | None:
    if any(isinstance(step, Follow) for step in steps):  # the pointer may be passed by itself
        return None
    offset, path = 0, list[str]()
    for step in steps:
        if not (field := ir.field_of(type, step)):
            break
        type, offset = field.type, offset + field.offset
        path.append(field.name)
    size = ir.bytes_in(type)
    return Member(offset, size, tuple(path)) if path and size else None
