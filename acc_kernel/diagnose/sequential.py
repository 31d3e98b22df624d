"""The cures of `dependence`: what would let a loop that stays sequential run in parallel."""

from __future__ import annotations

from .. import ir
from ..analysis.symbolic.accesses import LoopScope
from ..diagnostics import Cure, Edit
from ..schedule.regions import Region
from .edits import Editor
from .races.counters import computed_index
from .races.cures import EditableRegion, only_loop_in, scratch_clause


def dependence_cures(region: Region, loop: ir.Loop) -> tuple[Cure, ...]:
    """A loop in a nest gets none where a cure of the nest's outer loop serves for both."""
    if loop.origin or region.site.directive.openmp:
        return ()
    editor = Editor(region.schedules.linked.sources, region.language, region.site.directive)
    view = EditableRegion(region.site, region.facts, {}, editor)
    scope = region.facts.run.loops[loop]
    found = region.facts.findings(scope)
    cures = [computed_index(editor, scope, uses) for uses in found.scalars.carried.values()]
    if region.facts.loops[loop].verdict == "unknown" and found.dependences.conflicts:
        edit = _with_clauses(editor, loop, "independent")
        condition = "no two iterations touch the same element"
        cures.append(Cure(f"Say that the `{loop.var.name}` loop is `independent`", edit, condition))
    elif not found.scalars.carried:
        cures.append(_private(view, scope))
    return tuple(filter(None, cures))


def _with_clauses(editor: Editor, loop: ir.Loop, clauses: str) -> tuple[Edit, ...]:
    if loop.directive:
        return (editor.reword(loop.directive, clauses, ("auto",)),)
    return (editor.before(loop.pos, f"loop {clauses}"),) if editor.header(loop.pos) else ()


def _scratch(region: EditableRegion, scope: LoopScope) -> tuple[str, str] | None:
    """The `private` clause that removes all the loop's conflicts, and its condition."""
    found = region.facts.findings(scope)
    roots = {conflict.write.place.root for conflict in found.dependences.conflicts}
    if not roots or None in roots:
        return None
    clauses = [
        scratch_clause(region, scope, [a for a in found.memory if a.place.root is root])
        for root in sorted(filter(None, roots), key=lambda var: var.name)
    ]
    if not all(clauses):
        return None
    texts, conditions = zip(*filter(None, clauses), strict=True)
    return " ".join(texts), ", and ".join(conditions)


def _private(region: EditableRegion, scope: LoopScope) -> Cure | None:
    """The loops directly inside that use the same scratch arrays are collapsed with this one."""
    if (scratch := _scratch(region, scope)) is None:
        return None
    if scope.parent and _joins(region, scope.parent, scope.parent.depth) is scope:
        return None
    count, inner = 1, _joins(region, scope, scope.depth)
    while inner:
        count, inner = count + 1, _joins(region, inner, scope.depth)
    clauses = scratch[0] + (f" collapse({count})" if count > 1 else "")
    return Cure(f"Add `{clauses}`", _with_clauses(region.editor, scope.loop, clauses), scratch[1])


def _joins(region: EditableRegion, scope: LoopScope, depth: int) -> LoopScope | None:
    """The loop inside it, if it needs the same clause and has bounds fixed from `depth` on."""
    if not isinstance(scope.statement, ir.Loop) or (loop := only_loop_in(scope.loop)) is None:
        return None
    inner, written = region.facts.run.loops[loop], scope.loop.directive
    steps = inner.counter.steps if inner.counter else None
    if loop.directive or loop.origin or (written and written.all("collapse", "tile")):
        return None
    if steps is None or any(bound.depth >= depth for bound in steps.polys()):
        return None
    mine, theirs = _scratch(region, scope), _scratch(region, inner)
    return inner if mine and theirs and mine[0] == theirs[0] else None
