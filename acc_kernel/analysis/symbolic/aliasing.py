"""Whether accesses that start from different variables may be to the same storage."""

from __future__ import annotations

from ... import ir
from .accesses import Access
from .places import Place
from .poly import ZERO


def may_alias(a: Access, b: Access, fortran: bool) -> bool:
    """Whether two accesses, which are in different blocks, may yet be to the same storage."""
    x, y = a.place, b.place
    if not (x.vague or y.vague or _compatible(a.expr.type, b.expr.type)):
        return False
    if x.root is None or y.root is None:
        return True
    (mine, my_members), (theirs, their_members) = _selected(x), _selected(y)
    same_members = all(m == n for m, n in zip(my_members, their_members, strict=False))
    if (x.root.selector or y.root.selector) and mine is theirs and same_members:
        return True
    if _excludes(a, b, fortran) or _excludes(b, a, fortran):
        return False
    if not (x.follows or y.follows):
        if coincide_or_are_apart(x, y) and not same_members:
            return False
        return not fortran and (_may_name(a, y.root) or _may_name(b, x.root))
    if _is_lone(x) and is_run(b) or _is_lone(y) and is_run(a):
        return False
    members = [p.path[-1] for p in (x, y) if p.path and isinstance(p.path[-1], str) and not p.vague]
    return len(members) < 2 or members[0] == members[1] or not isinstance(a.expr.type, ir.Scalar)


def may_reach(access: Access, scalar: Access, is_member: bool, fortran: bool) -> bool:
    """Whether an access may be to a scalar of the host by another name than its own."""
    place, var = access.place, scalar.place.root
    assert var is not None
    if place.root is var or not may_alias(access, scalar, fortran):
        return False
    if var.reference or var.selector or (place.root and not place.follows):
        return True
    if place.path and isinstance(name := place.path[-1], str):
        return is_member and var.name.endswith(name) and all(p.depth == 0 for p in place.polys())
    if fortran:  # Only a scalar pointer can point to a scalar.
        return isinstance(access.expr, ir.Index) and isinstance(access.expr.base.type, ir.Pointer)
    return var in access.sources or (not place.vague and bool(var.link_name or is_member))


def coincide_or_are_apart(a: Place, b: Place) -> bool:
    """Whether they lie in two whole objects of one type, which cannot overlap in part."""
    whole = a.root and b.root and a.root.type == b.root.type and not (a.follows or b.follows)
    return bool(whole and a.root and b.root and (a.root.reference or b.root.reference))


def is_run(access: Access) -> bool:
    """Whether it is to a number in an array of several, which a lone scalar cannot be."""
    place, last = access.place, access.place.last
    if not (last and place.exact) or isinstance(access.expr.type, ir.Struct):
        return False
    return any(p.depth or p.constant for p in last.polys())


def _is_lone(place: Place) -> bool:
    """One scalar, outside any array: `n`, `s->n`. A reference may name an element."""
    if place.root and place.root.reference and not place.path:
        return False
    return place.exact and not place.last and all(p == ZERO for p in place.polys())


def _selected(place: Place) -> tuple[ir.Var | None, tuple[str, ...]]:
    """The variable and the members that it names, with an associate name replaced."""
    root, members = (place.root and place.root.selector) or (place.root, ())
    return root, (*members, *(step for step in place.path if isinstance(step, str)))


def _is_exclusive(place: Place) -> bool:
    return bool(place.follows) and place.follows[-1].exclusive


def _excludes(a: Access, b: Access, fortran: bool) -> bool:
    """`restrict` keeps away other `restrict` pointers, and whatever is not based on it."""
    root, other = a.place.root, b.place.root
    assert root is not None and other is not None
    if not _is_exclusive(a.place):
        return False
    if fortran or _is_exclusive(b.place) or not (b.place.follows or other.reference):
        return True
    # Any procedure may have made an address from a global, and passed it on.
    return root not in b.sources and not root.link_name


def _may_name(reference: Access, other: ir.Var) -> bool:
    """Whether the variable of an access may be another name for some of `other`."""
    root = reference.place.root
    assert root is not None
    shared = other.link_name or other.reference or other in reference.sources
    return root.by_reference or (root.reference and bool(shared))


def _compatible(a: ir.Type, b: ir.Type) -> bool:
    """Whether the language lets one object be accessed with both types."""
    a, b = (ir.innermost(t) if isinstance(t, ir.Array) else t for t in (a, b))
    if a == b or any(isinstance(t, ir.Scalar) and t.size == 1 and t != ir.BOOL for t in (a, b)):
        return True
    if isinstance(a, ir.Struct) or isinstance(b, ir.Struct):
        pairs = ((a, b), (b, a))
        return any(
            _compatible(field.type, other)
            for whole, other in pairs
            if isinstance(whole, ir.Struct)
            for field in whole.fields
        )
    if isinstance(a, ir.Scalar) and isinstance(b, ir.Scalar):
        return ir.is_integer(a) == ir.is_integer(b) and ir.align_of(a) == ir.align_of(b)
    return not isinstance(a, ir.Scalar) and not isinstance(b, ir.Scalar)
