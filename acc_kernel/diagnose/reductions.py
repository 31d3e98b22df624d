"""Reductions that cannot give what the sequential program gives.

A `reduction` clause gives each thread a copy that starts as the operator's identity, and combines
the copies with the original at the end. So the updates must use that operator, nothing else may
look at a copy, and the result exists only once all the threads have ended.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import ir
from ..analysis.concurrency import governing, has_one_gang
from ..analysis.symbolic.accesses import Access, LoopScope
from ..diagnostics import Cure, Diagnostic, Edit, Related
from ..ir.directives import Directive
from ..ir.host import Use, flattened
from ..ir.loops import statements
from ..ir.program import Unit
from ..ir.reductions import spell_operator
from ..source.brackets import words
from .races.cures import EditableRegion
from .races.gangs import split_before
from .spelling import as_written

# On truth values, which is how people use them together, the operators of one group agree.
_ALIKE = ({"|", "||", "max"}, {"&", "&&", "min"}, {"^", "!="})
_SCHEDULE = ("gang", "worker", "vector", "independent", "auto", "collapse", "tile")


def check_reductions(region: EditableRegion, unit: Unit) -> Iterator[Diagnostic]:
    """At most one warning for each variable."""
    found: dict[str | None, Diagnostic] = {}
    for warning in (*_of_region(region, unit), *_of_loops(region)):
        found.setdefault(warning.variable, warning)
    return iter(found.values())


def gathers(access: Access) -> str | None:
    """The operator, also of a `count += 0.5 * x` that analysis may not reorder unasked."""
    match access.statement:
        case ir.Eval(ir.Assign(target, _, "+" | "*" as op)) if target == access.expr:
            return op
    return access.reduces


def _clauses(region: EditableRegion, var: ir.Var) -> dict[Directive, str]:
    """Each directive that reduces the variable, with the operand as it is written there."""
    loops = (scope.loop.directive for scope in region.facts.run.counted)
    return {
        directive: as_written(directive, operand)
        for directive in filter(None, (region.site.directive, *loops))
        for operand in directive.operands("reduction")
        if operand.var is var
    }


def _warning(access: Access, directive: Directive, message: str, *cures: Cure) -> Diagnostic:
    name = _name(access, directive)
    related = Related(directive.pos, f"The reduction of `{name}` is here.")
    return Diagnostic("misused-reduction", "warning", access.pos, message, name, (related,), cures)


def _name(access: Access, directive: Directive) -> str:
    """What the clause calls it, which may be a member of the variable that is accessed."""
    operands = (o for o in directive.operands("reduction") if o.var and o.var.name == access.name)
    return next((operand.base for operand in operands), access.name or "")


def _of_region(region: EditableRegion, unit: Unit) -> Iterator[Diagnostic]:
    directive, run = region.site.directive, region.facts.run
    for clause in () if directive.combined else directive.all("reduction"):
        for operand in clause.operands:
            uses = [a for a in run.accesses if a.place.root is operand.var]
            yield from _wrong_operator(region, directive, clause.words[0], uses)
            if uses and uses[0].is_scalar and any(a.reduces for a in uses):
                yield from _set_inside(region, unit, uses[0])


def _of_loops(region: EditableRegion) -> Iterator[Diagnostic]:
    run = region.facts.run
    for scope in run.counted:
        if (directive := governing(scope)) is None:
            continue
        for var, op in scope.reduced.items():
            uses = [a for a in run.accesses[scope.entry : scope.exit] if a.place.root is var]
            if region.levels(scope) or directive is region.site.directive:
                yield from _wrong_operator(region, directive, op, uses)
            if scope.called:
                continue
            if region.levels(scope):
                yield from _not_accumulated(region, scope, directive, op, uses)
            yield from _used_early(region, scope, directive, var)


def _wrong_operator(
    region: EditableRegion, directive: Directive, op: str, uses: Sequence[Access]
) -> Iterator[Diagnostic]:
    writes = [access for access in uses if access.writes]
    operators = {gathers(write) or _through_temporary(write, uses) for write in writes}
    if len(operators) != 1 or (used := operators.pop()) is None:
        return
    if used == op or any({used, op} <= group for group in _ALIKE):
        return
    name, root, editor = _name(writes[0], directive), writes[0].place.root, region.editor
    written, meant = (spell_operator(each, editor.fortran) for each in (op, used))
    clauses = _clauses(region, region.facts.run.originals.get(root, root)) if root else {}
    edits = tuple(
        editor.without(each, text, f"reduction({meant}:{text})") for each, text in clauses.items()
    )
    message = (
        f"`{name}` is updated with `{meant}`, but the clause says `{written}`: each thread's copy "
        f"starts as the identity of `{written}`, and the copies are combined with `{written}`."
    )
    yield _warning(writes[0], directive, message, Cure(f"Write `reduction({meant}:{name})`", edits))


def _through_temporary(write: Access, uses: Sequence[Access]) -> str | None:
    """The operator of `more = sum + x; sum = more`."""
    reads = [access.statement for access in uses if not access.writes]
    match write.statement, reads:
        case ir.Eval(ir.Assign(_, ir.Ref(temporary), None)), [ir.Stmt() as read]:
            pass
        case _:
            return None
    match read:
        case ir.Declare(var, value) | ir.Eval(ir.Assign(ir.Ref(var), value, None)):
            if var is temporary and isinstance(value, ir.Binary) and value.op in ("+", "*"):
                is_operand = write.expr in (value.left, value.right)
                return value.op if is_operand and not write.conditions else None
    return None


def _not_accumulated(
    region: EditableRegion, scope: LoopScope, directive: Directive, op: str, uses: Sequence[Access]
) -> Iterator[Diagnostic]:
    """A running value that is read, or a variable that each iteration only overwrites."""
    writes = [access for access in uses if access.writes]
    if not writes or not uses[0].is_scalar:
        return
    name = _name(uses[0], directive)
    if all(access.reduces == op for access in writes):
        # To test an extreme or a flag, and so to skip an update of it, does no harm.
        reads = [a for a in uses if not a.reduces and (op in "+*" or _is_stored(a))]
        if reads:
            message = (
                f"This reads `{name}` while it is being reduced, and so sees one thread's part of "
                "it, not its value so far. A running value needs the iterations in order."
            )
            yield _warning(reads[0], directive, message, _in_sequence(region, scope, uses[0]))
    elif op in "+*" and len(writes) == len(uses):
        if all(not w.conditions and w.value_depth >= scope.depth for w in writes):
            message = (
                f"This overwrites `{name}`, and nothing accumulates it: the reduction combines "
                "whatever each thread happened to write last."
            )
            accumulate = Cure(f"Write `{name} = {name} {op} ...`, if it is to gather them all")
            yield _warning(writes[0], directive, message, accumulate)


def _is_stored(read: Access) -> bool:
    statement = read.statement
    assigns = isinstance(statement, ir.Eval) and isinstance(statement.expr, ir.Assign)
    return assigns and isinstance(statement.expr.target, ir.Index)  # type: ignore[union-attr]


def _in_sequence(region: EditableRegion, scope: LoopScope, use: Access) -> Cure:
    """With no reduction the variable would be firstprivate, so it is copied."""
    title = f"Run the `{scope.loop.var.name}` loop in sequence, which takes one thread"
    site, editor, name = region.site.directive, region.editor, use.name or ""
    directive, var = governing(scope), use.place.root
    if directive is None or directive.openmp or var is None:
        return Cure(title)
    texts = {d: editor.without(d, name, "").lines[0] for d in _clauses(region, var)}
    edits = []
    for each in dict.fromkeys((site, directive, *texts)):
        text = texts[each].split("acc", 1)[1] if each in texts else each.text
        drop, add = ([*_SCHEDULE], ["seq"]) if each is directive else ([], [])
        if each is site and not any(map(region.levels, scope.nest()[:-1])):
            is_named = var in region.facts.rules.shared or var in region.facts.run.homes
            add += [] if is_named else [f"copy({name})"]
            if site.name == "parallel":
                drop, add = [*drop, "num_gangs"], [*add, "num_gangs(1)"]
        kept = [whole for word, whole in words(text) if word not in drop]
        edits.append(editor.replace(each, " ".join([*kept, *add])))
    return Cure(title, tuple(edits))


def _used_early(
    region: EditableRegion, scope: LoopScope, directive: Directive, var: ir.Var
) -> Iterator[Diagnostic]:
    """The gangs' parts are combined only as the region ends."""
    site, run = region.site.directive, region.facts.run
    if site.name != "parallel" or has_one_gang(site) or scope.parent or var in run.homes:
        return
    if not directive.get("gang") and directive.all("worker", "vector", "seq", "auto"):
        return
    if any(operand.var is var for operand in site.operands("private", "firstprivate")):
        return
    for access in run.accesses[scope.exit :]:
        if access.place.root is var and access.is_scalar and not access.reduces:
            if not access.writes:
                message = (
                    f"This reads `{var.name}` before its reduction is complete: the gangs combine "
                    "their parts only when the `parallel` region ends. It is right only with a "
                    "single gang."
                )
                edit = region.editor.reword(site, "num_gangs(1)", ("num_gangs",))
                cures = (
                    *split_before(region, run.accesses[scope.entry], access),
                    Cure("Use a single gang", (edit,)),
                )
                yield _warning(access, directive, message, *cures)
            return


def _set_inside(region: EditableRegion, unit: Unit, first: Access) -> Iterator[Diagnostic]:
    site, editor, name = region.site, region.editor, first.name
    assert site.body is not None
    if not first.writes or first.reduces or first.scopes or first.conditions or first.call:
        return
    match first.statement:
        case ir.Eval(ir.Assign(_, ir.Const(value) | ir.Cast(ir.Const(value)), None)):
            if _host_has_set(region, unit, first, value):
                return
        case _:
            return
    pos, start = first.pos, site.directive.pos
    line = editor.line(pos).strip()
    neighbours = [s for s in statements(site.body) if s.pos.line == pos.line]
    is_alone = len(neighbours) == 1 and not set(line) & set("{}&")
    moved = Edit(start.file, start.line, 0, (editor.indent(pos) + line,))
    edits = (moved, Edit(pos.file, pos.line, 1, ())) if is_alone else ()
    message = (
        f"This sets only each gang's own copy of `{name}`. The value that `{name}` had before the "
        "region is still combined with those copies at its end."
    )
    yield _warning(first, site.directive, message, Cure(f"Set `{name}` before the region", edits))


def _host_has_set(region: EditableRegion, unit: Unit, write: Access, value: object) -> bool:
    """Whether the host has just written the variable too, which makes setting it to 0 idle."""
    line, var = region.site.directive.pos.line, write.place.root
    outlines = (o for o in unit.outlines if o.name.lower() == region.site.procedure.lower())
    steps = (step for outline in outlines for step in flattened(outline.steps))
    earlier = [s for s in steps if isinstance(s, Use) and s.var is var and s.pos.line < line]
    return value == 0 and bool(earlier) and earlier[-1].mode == "write"
