"""The procedure that a generic or type-bound call on the host means, where declarations tell."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ...diagnostics import BuildError
from . import calls, datatypes
from .context import Context
from .scopes import ScopingUnit
from .terms import Term


def resolved(cx: Context, callee: Term, args: Sequence[Term]) -> tuple[str, list[Term]] | None:
    """Its name, and the arguments with the object among them. None unless just one can be meant."""
    if callee.kind == "name":
        offered = [(each, list(args)) for each in calls.specifics(cx.scope, callee.name)]
    else:
        offered = _bound(cx, callee, args)
    fitting = [(procedure, given) for procedure, given in offered if _fits(cx, procedure, given)]
    return (fitting[0][0].name.lower(), fitting[0][1]) if len(fitting) == 1 else None


def _bound(cx: Context, callee: Term, args: Sequence[Term]) -> list[tuple[ScopingUnit, list[Term]]]:
    owner = cx.scope.named_by(callee.args[0]) if callee.kind == "part" else None
    if owner is None or owner.spec is None or not owner.spec.name:
        return []
    type = owner.spec.scope.find_type(owner.spec.name)
    lineage = list(datatypes.lineage(type))
    meant = {name for each in lineage for name in each.generics.get(callee.name, ())}
    # An extension in any file may override a binding, unless that is `non_overridable`.
    if owner.is_polymorphic and (meant or {callee.name}).difference(*(t.sealed for t in lineage)):
        return []
    found = []
    for procedure, passed in calls.bindings_of(type, callee.name):
        given, names = list(args), [dummy.name.lower() for dummy in procedure.dummies]
        if passed is not None:
            given.insert(names.index(passed) if passed in names else 0, callee.args[0])
        found.append((procedure, given))
    return found


def _fits(cx: Context, procedure: ScopingUnit, args: Sequence[Term]) -> bool:
    """Only arguments that are plain names are compared; any other may fit."""
    dummies = procedure.dummies
    if any(arg.kind == "keyword" for arg in args):
        return len(args) <= len(dummies)
    if len(args) > len(dummies) or not all(each.has("optional") for each in dummies[len(args) :]):
        return False
    for dummy, actual in zip(dummies, map(cx.scope.named_by, args), strict=False):
        if actual is None or actual.is_procedure:
            continue
        if len(actual.dims) != len(dummy.dims) and "elemental" not in procedure.prefixes:
            return False
        if not (dummy.is_polymorphic or actual.is_polymorphic):
            with suppress(BuildError):
                if datatypes.known_type(cx, dummy) != datatypes.known_type(cx, actual):
                    return False
    return True
