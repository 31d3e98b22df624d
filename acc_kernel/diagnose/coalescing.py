"""Advice on accesses in which neighbouring vector lanes reach elements that are far apart."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..analysis.concurrency import governing
from ..analysis.dependence.causes import index_arrays
from ..analysis.memory.extents import neighbours, stride_of
from ..analysis.symbolic.accesses import Access, LoopScope
from ..diagnostics import Cure, Diagnostic, Related
from ..ir.loops import clauses_of
from .inner_loops import lanes_cure
from .races.cures import EditableRegion, only_loop_in

_FAR = 8  # at this stride in elements, even `float`s each need a 32-byte memory sector


def check_coalescing(region: EditableRegion) -> Iterator[Diagnostic]:
    scattered: dict[object, Diagnostic] = {}
    by_lanes: dict[LoopScope, list[Access]] = {}
    for access in region.facts.run.accesses:
        parallel = [s for s in access.scopes if region.levels(s) and not s.called]
        if access.is_scalar or not parallel or access.home >= parallel[0].depth:
            continue
        if not (lanes := [scope for scope in parallel if "vector" in region.levels(scope)]):
            continue
        if _is_reduced(region, access):  # the lanes update copies, which the user does not lay out
            continue
        by_lanes.setdefault(lanes[-1], []).append(access)
        if access.writes and not access.atomic and not _is_near(access, lanes[-1]):
            for table in index_arrays(access, lanes[-1].depth)[:1]:
                scattered.setdefault(access.place.block(), _scattered(region, access, table))
    yield from scattered.values()
    for lanes_loop, accesses in by_lanes.items():
        if advice := _strided(region, lanes_loop, accesses):
            yield advice


def _is_reduced(region: EditableRegion, access: Access) -> bool:
    directives = (region.site.directive, *filter(None, map(governing, access.scopes)))
    return any(access.place.root in each.variables("reduction") for each in directives)


def _scattered(region: EditableRegion, access: Access, table: str) -> Diagnostic:
    message = (
        f"`{region.show(access.expr)}` is subscripted through `{table}`. Unless that holds "
        "consecutive values, neighbouring threads write far apart, one memory transaction each."
    )
    cure = Cure(
        f"Subscript `{access.name}` with the loop's own variable",
        condition=f"`{access.name}` can be stored in the order of `{table}`",
    )
    return Diagnostic("uncoalesced", "advice", access.pos, message, access.name, cures=(cure,))


def _is_near(access: Access, scope: LoopScope) -> bool:
    """Whether it moves from one iteration to the next, but not far."""
    return stride_of(access, scope) != 0 and not _is_far(access, scope)


def _is_far(access: Access, scope: LoopScope) -> bool:
    stride = stride_of(access, scope)
    return (stride is None or stride >= _FAR) and not neighbours(access, scope)


def _strided(region: EditableRegion, lanes: LoopScope, accesses: list[Access]) -> Diagnostic | None:
    """Advice on a strided vector loop, given only where another loop would do better."""
    accesses = list({access.place: access for access in accesses}.values())
    far = [access for access in accesses if _is_far(access, lanes)]
    others = {
        s: None for a in far for s in a.scopes if s.counter and not s.called and s is not lanes
    }

    def cost(scope: LoopScope) -> int:
        """What is outside an inner loop happens too seldom to count."""
        return sum(_is_far(a, scope) for a in accesses if scope in a.scopes)

    def free(scope: LoopScope) -> bool:
        if scope.loop.var.synthetic:
            return False  # the user has no such loop to name
        return _is_free(region, scope) or bool(_with_reductions(region, lanes, scope))

    better = [s for s in others if cost(s) < len(far) and any(stride_of(a, s) == 1 for a in far)]
    if lanes.loop.origin or (best := min(filter(free, better), key=cost, default=None)) is None:
        return None
    steps = best.counter.steps if best.counter else None
    if steps and steps.span and (steps.span.constant or _FAR) < _FAR:
        return None
    access = next(a for a in far if stride_of(a, best) == 1)
    name, wanted = lanes.loop.var.name, best.loop.var.name
    message = (
        f"The vector lanes run over `{name}`, so neighbouring threads reach elements "
        f"`{region.show(access.expr)}` that are far apart. Those of consecutive `{wanted}` are "
        f"adjacent in memory: the `{wanted}` loop should be the vector loop."
    )
    directive = governing(lanes)
    related = (Related(directive.pos if directive else lanes.loop.pos, "The vector loop."),)
    return Diagnostic(
        "uncoalesced",
        "advice",
        access.pos,
        message,
        access.name,
        related,
        _cures(region, lanes, best),
    )


def _is_free(region: EditableRegion, scope: LoopScope) -> bool:
    return bool(region.levels(scope)) or region.facts.loops[scope.loop].verdict == "independent"


def _with_reductions(region: EditableRegion, lanes: LoopScope, inner: LoopScope) -> Cure | None:
    """For the rows of a lone loop. A nest's tiles share loads, which lanes inside would not."""
    is_alone = not any(map(region.levels, lanes.nest()[:-1]))
    return lanes_cure(region, [lanes.loop], [inner]) if is_alone and inner.parent is lanes else None


def _cures(region: EditableRegion, lanes: LoopScope, best: LoopScope) -> tuple[Cure, ...]:
    editor, wanted = region.editor, best.loop.var.name
    if not _is_free(region, best):
        return tuple(filter(None, [_with_reductions(region, lanes, best)]))
    if best.depth > lanes.depth:
        outer, inner = governing(lanes), best.loop.directive
        if outer is None or outer.openmp or lanes.loop.directive is None:
            return ()
        levels = " ".join(level for level in region.levels(lanes) if level != "vector") or "seq"
        reductions = region.facts.loops[best.loop].reductions
        if reductions or outer.all("collapse", "tile"):
            return (Cure(f"Make the `{wanted}` loop the vector loop"),)
        edits = (
            editor.reword(outer, levels, ("gang", "worker", "vector")),
            editor.reword(inner, "vector", ("seq", "auto"))
            if inner
            else editor.before(best.loop.pos, "loop vector"),
        )
        return (Cure(f"Make the `{wanted}` loop the vector loop", edits),)
    nest: list[ir.Loop] = [best.loop]
    while nest[-1] is not lanes.loop and (below := only_loop_in(nest[-1])):
        nest.append(below)
    scopes = [region.facts.run.loops[loop] for loop in nest]
    bounds = (p for s in scopes if s.counter and s.counter.steps for p in s.counter.steps.polys())
    if nest[-1] is not lanes.loop or any(p.depth >= best.depth for p in bounds):
        return ()
    if not all(region.levels(scope) for scope in scopes):
        return ()
    clauses = (clause for loop in nest for clause in clauses_of(loop, "reduction", "private"))
    if any(operand.sections for clause in clauses for operand in clause.operands):
        return ()  # a copy of `p[i]` would end up outside its `i`, or shared by other iterations
    order = [loop.var.name for loop in (nest[-1], *nest[1:-1], nest[0])]
    title = "Order the loops " + ", ".join(f"`{name}`" for name in order)
    return (Cure(title, tuple(editor.interchange(best.loop, lanes.loop, None) or ())),)
