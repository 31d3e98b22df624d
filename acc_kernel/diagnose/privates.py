"""Private copies that are read before they have a value, or that take results which are wanted."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..analysis.concurrency import governing
from ..analysis.symbolic.accesses import Access, LoopScope
from ..diagnostics import Cure, Diagnostic, Related
from ..ir.directives import Directive, Operand
from ..ir.host import Use, flattened
from ..ir.program import Unit
from ..ir.reductions import spell_operator
from .races.cures import EditableRegion
from .reductions import gathers
from .spelling import as_written

_POINTS_IN = (
    "it points into data that is on the device; other compilers return the device's address"
)


def check_privates(region: EditableRegion) -> Iterator[Diagnostic]:
    run, seen = region.facts.run, set()
    for access in run.accesses:
        root = access.place.root
        if root is None or root in seen:
            continue
        is_array = not isinstance(root.type, ir.Scalar)
        if is_array and (None in region.facts.by_root or not access.is_direct):
            continue
        if is_array and not (access.writes or isinstance(access.expr.type, ir.Scalar)):
            continue  # a struct may be copied while it has no value
        if isinstance(access.statement, ir.Loop) and not access.writes:
            continue  # a bound may be evaluated before the copies exist
        seen.add(root)
        # Under a condition, an earlier trip of an inner loop may have given it a value.
        is_set = any(a.writes and not a.reduces for a in run.accesses if a.place.root is root)
        is_summarised = access.call and run.summarised
        may_be_later = access.conditions or (is_array and len(access.scopes) > access.home)
        unsure = (may_be_later and is_set) or root in run.escaped or is_summarised
        if not (access.writes or unsure) and (clause := _privatiser(region, access, root)):
            yield _unset(region, access, *clause)


def _privatiser(
    region: EditableRegion, access: Access, root: ir.Var
) -> tuple[Directive, Operand] | None:
    loops = (scope.statement for scope in reversed(access.scopes))
    directives = [loop.directive for loop in loops if isinstance(loop, ir.Loop) and loop.directive]
    for directive in (*directives, region.site.directive):
        if operand := _private_operand(region, directive, root):
            return directive, operand
    return None


def _private_operand(region: EditableRegion, directive: Directive, root: ir.Var) -> Operand | None:
    run = region.facts.run
    var = run.pointers_to.get(root) or run.originals.get(root, root)
    return next((operand for operand in directive.operands("private") if operand.var is var), None)


def _reduction(region: EditableRegion, directive: Directive, text: str, op: str) -> Cure:
    clause = f"reduction({spell_operator(op, region.editor.fortran)}:{text})"
    return Cure(f"Write `{clause}`", (region.editor.without(directive, text, clause),))


def _unset(
    region: EditableRegion, read: Access, directive: Directive, operand: Operand
) -> Diagnostic:
    name, text = operand.base, as_written(directive, operand)
    message = (
        f"`{name}` is read before anything has given it a value: a `private` copy does not start "
        "with the value of the original."
    )
    cures = [Cure(f"Give `{name}` a value before this")]
    uses = [access for access in region.facts.run.accesses if access.place == read.place]
    is_in_loop = read.scopes or directive is not region.site.directive
    # A `firstprivate` copy of this would carry a value from one iteration to some other.
    is_carried = read.is_scalar and any(use.writes and use.scopes for use in uses)
    if (op := gathers(read)) and (is_in_loop or all(map(gathers, uses))):
        # A sum that the iteration goes on to use is more likely its own, and lacks its start.
        cures.insert(not all(map(gathers, uses)), _reduction(region, directive, text, op))
    elif directive is region.site.directive and directive.name != "kernels" and not is_carried:
        clause = f"firstprivate({text})"
        edit = region.editor.without(directive, text, clause)
        cures.insert(0, Cure(f"Write `{clause}`", (edit,)))
    related = (Related(directive.pos, f"This makes `{name}` private."),)
    code = "uninitialized-device"
    return Diagnostic(code, "warning", read.pos, message, name, related, tuple(cures))


def check_lost_results(region: EditableRegion, unit: Unit) -> Iterator[Diagnostic]:
    """`private(b)` on a loop that fills `b[i]`, raises a flag in it, or sums into it."""
    run, directive = region.facts.run, region.site.directive
    scope = next((s for s in run.counted if governing(s) is directive), None)
    yield from _lost_pointers(region, unit)
    if scope is None:
        return
    for clause in directive.all("private", "firstprivate"):
        for operand in clause.operands:
            uses = [
                access
                for access in run.accesses
                if (root := access.place.root) and run.originals.get(root, root) is operand.var
                if root not in run.escaped and isinstance(access.expr.type, ir.Scalar)
            ]
            later = _next_use(region, unit, operand.var)
            is_wanted = later is not None and later.mode == "read"
            if _are_lost(uses, scope, clause.name, is_wanted):
                yield _lost(region, uses, clause.name, operand)


def _lost_pointers(region: EditableRegion, unit: Unit) -> Iterator[Diagnostic]:
    """`best = &a[i]`, where the host goes on to use `best`. Such a pointer is firstprivate."""
    directive, first = region.site.directive, {}
    for access in reversed(region.facts.run.accesses):
        first[access.place.root] = access
    named = {operand.var for operand in directive.every_operand} | set(region.facts.rules.shared)
    for var in (capture.var for capture in region.site.captures if capture.var not in named):
        write, later = first.get(var), _next_use(region, unit, var)
        if not (isinstance(var.type, ir.Pointer) and write and write.writes and write.is_scalar):
            continue
        is_wanted = later and not later.whole and (later.mode != "write" or later.subscripts)
        if directive.name != "kernels" and later and is_wanted:
            message = (
                f"The host never gets this value of `{var.name}`: in a `{directive.name}` region a "
                "pointer is firstprivate, so the device writes only its own copy."
            )
            related = (Related(later.pos, f"The host uses its own `{var.name}` here."),)
            clause = f"copy({var.name})"
            cures = (
                Cure("Keep an index in place of the pointer, and name that in a `copy` clause"),
                Cure(f"Add `{clause}`", (region.editor.reword(directive, clause),), _POINTS_IN),
            )
            yield Diagnostic("stale-host", "warning", write.pos, message, var.name, related, cures)


def _are_lost(uses: list[Access], scope: LoopScope, clause: str, is_wanted: bool) -> bool:
    """`is_wanted` says that the host reads the variable next."""
    writes = [access for access in uses if access.writes]
    if writes and clause == "firstprivate":
        if all(map(gathers, uses)) or (uses[0].is_scalar and not uses[0].writes):
            return is_wanted
    if not writes or not all(_is_a_result(write, scope) for write in writes):
        return False
    is_unread = len(writes) == len(uses)
    if writes[0].is_scalar:
        return is_unread and is_wanted
    return is_unread or (is_wanted and clause == "private")


def _is_a_result(write: Access, scope: LoopScope) -> bool:
    if write.is_scalar:
        return bool(write.conditions) and not write.value_depth
    return any(scope.counter in set(poly.atoms()) for poly in write.place.polys())


def _next_use(region: EditableRegion, unit: Unit, var: ir.Var | None) -> Use | None:
    """The host's first below the region."""
    site = region.site
    outlines = (each for each in unit.outlines if each.name.lower() == site.procedure.lower())
    steps = (step for outline in outlines for step in flattened(outline.steps))
    uses = (s for s in steps if isinstance(s, Use) and s.var is var)
    return next((use for use in uses if use.pos.line > site.last_line), None)


def _lost(region: EditableRegion, uses: list[Access], clause: str, operand: Operand) -> Diagnostic:
    write = next(access for access in uses if access.writes)
    directive, name = region.site.directive, operand.base
    text = as_written(directive, operand)
    message = (
        f"The host never gets these values of `{name}`: `{clause}` gives the loop copies of it, "
        "which end with the region."
    )
    edit = region.editor.without(directive, text, f"copy({text})")
    condition = f"no two iterations write different values to one element of `{name}`"
    cure = Cure(f"Write `copy({text})` in place of `{clause}`", (edit,), condition)
    if write.is_scalar and (op := gathers(write)):
        cure = _reduction(region, directive, text, op)
    related = (Related(directive.pos, f"This makes `{name}` private."),)
    return Diagnostic("stale-host", "warning", write.pos, message, name, related, (cure,))
