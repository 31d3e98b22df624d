"""Scalars that `private` gives no value, and that are read before anything does."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..analysis.symbolic.accesses import Access
from ..diagnostics import Cure, Diagnostic, Related
from ..ir.directives import Directive
from .races.cures import EditableRegion


def check_privates(region: EditableRegion) -> Iterator[Diagnostic]:
    run, seen = region.facts.run, set()
    for access in run.accesses:
        root = access.place.root
        if root is None or root in seen or not isinstance(root.type, ir.Scalar):
            continue
        if isinstance(access.statement, ir.Loop) and not access.writes:
            continue  # a bound may be evaluated before the copies exist
        seen.add(root)
        unsure = access.conditions or root in run.escaped or (access.call and run.summarised)
        if not (access.writes or unsure) and (directive := _privatiser(region, access, root)):
            yield _unset(region, access, root.name, directive)


def _privatiser(region: EditableRegion, access: Access, root: ir.Var) -> Directive | None:
    var = region.facts.run.originals.get(root, root)
    loops = (scope.statement for scope in reversed(access.scopes))
    directives = [loop.directive for loop in loops if isinstance(loop, ir.Loop) and loop.directive]
    for directive in (*directives, region.site.directive):
        if any(operand.var is var for operand in directive.operands("private")):
            return directive
    return None


def _unset(region: EditableRegion, read: Access, name: str, directive: Directive) -> Diagnostic:
    message = (
        f"`{name}` is read before anything has given it a value: a `private` copy does not start "
        "with the value of the original."
    )
    cures = [Cure(f"Give `{name}` a value before this")]
    if directive is region.site.directive and directive.name != "kernels":
        accumulates = any(a.writes for a in region.facts.run.accesses if a.place == read.place)
        clause = f"reduction({read.reduces}:{name})" if accumulates else f"firstprivate({name})"
        if not accumulates or read.reduces in ("+", "*", "max", "min"):
            edit = region.editor.without(directive, name, clause)
            condition = "it is to gather all the iterations" if accumulates else ""
            cures.insert(accumulates, Cure(f"Write `{clause}`", (edit,), condition))
    related = (Related(directive.pos, f"This makes `{name}` private."),)
    code = "uninitialized-device"
    return Diagnostic(code, "warning", read.pos, message, name, related, tuple(cures))
