"""Variables that `private` gives no value, and that are read before anything does."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..analysis.symbolic.accesses import Access
from ..diagnostics import Cure, Diagnostic, Related
from ..ir.directives import Directive
from ..ir.reductions import spell_operator
from .races.cures import EditableRegion


def check_privates(region: EditableRegion) -> Iterator[Diagnostic]:
    run, seen = region.facts.run, set()
    for access in run.accesses:
        root = access.place.root
        if root is None or root in seen:
            continue
        if not isinstance(root.type, ir.Scalar) and not _is_only_accumulated(region, access):
            continue
        if isinstance(access.statement, ir.Loop) and not access.writes:
            continue  # a bound may be evaluated before the copies exist
        seen.add(root)
        # Under a condition, an earlier trip of an inner loop may have given it a value.
        is_set = any(a.writes and not a.reduces for a in run.accesses if a.place.root is root)
        is_summarised = access.call and run.summarised
        unsure = (access.conditions and is_set) or root in run.escaped or is_summarised
        if not (access.writes or unsure) and (directive := _privatiser(region, access, root)):
            yield _unset(region, access, root.name, directive)


def _is_only_accumulated(region: EditableRegion, access: Access) -> bool:
    """Whether the region does nothing with an array but add to its elements, or the like."""
    run, root = region.facts.run, access.place.root
    if not access.reduces or run.summarised or None in region.facts.by_root:
        return False
    return all(a.reduces for a in region.facts.by_root.get(root, [access])) and access.is_direct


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
    uses = [access for access in region.facts.run.accesses if access.place == read.place]
    if read.reduces:
        text = next(o.text for o in directive.operands("private") if o.root.lower() == name.lower())
        clause = f"reduction({spell_operator(read.reduces, region.editor.fortran)}:{text})"
        cure = Cure(f"Write `{clause}`", (region.editor.without(directive, name, clause),))
        # A sum that the iteration goes on to use is more likely its own, and lacks its start.
        cures.insert(not all(access.reduces for access in uses), cure)
    elif directive is region.site.directive and directive.name != "kernels":
        edit = region.editor.without(directive, name, f"firstprivate({name})")
        cures.insert(0, Cure(f"Write `firstprivate({name})`", (edit,)))
    related = (Related(directive.pos, f"This makes `{name}` private."),)
    code = "uninitialized-device"
    return Diagnostic(code, "warning", read.pos, message, name, related, tuple(cures))
