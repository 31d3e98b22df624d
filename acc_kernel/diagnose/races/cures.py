"""The changes that remove a race and keep the sequential program's result.

Those that leave the loop parallel come first, the cheapest ahead. `seq` comes last.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ... import ir
from ...analysis.concurrency import Concurrency, governing
from ...analysis.dependence.equations import Pair
from ...analysis.dependence.scalars import accumulator, is_overwritten
from ...analysis.dependence.solver import different_iterations, may_meet
from ...analysis.memory.extents import find_extent
from ...analysis.symbolic.accesses import Access, LoopScope
from ...analysis.symbolic.counting import covered_loops
from ...analysis.symbolic.poly import Atom, Poly
from ...analysis.symbolic.ranges import extreme, never_negative
from ...analysis.symbolic.state import may_touch
from ...diagnostics import Cure, Edit
from ...ir.loops import declared_in, unbraced
from ...ir.reductions import spell_operator
from ...schedule.memory import array_of
from ...schedule.regions import Region
from ..edits import Editor
from ..spelling import as_written
from .counters import atomic_capture, computed_index

_SCHEDULE = ("gang", "worker", "vector", "independent", "auto", "collapse", "tile", "kernel")
# Every thread gets a copy of a reduced array, so a larger one is better off with `atomic`.
_SMALL_ARRAY = 64


@dataclass(frozen=True)
class EditableRegion(Concurrency):
    """A region, with the means to write cures into its source."""

    editor: Editor

    @classmethod
    def of(cls, region: Region) -> EditableRegion:
        editor = Editor(region.schedules.linked.sources, region.language, region.site.directive)
        return cls(region.site, region.facts, region.concurrency().parallel, editor)


def only_loop_in(loop: ir.Loop) -> ir.Loop | None:
    body = unbraced(loop.body)
    return body if isinstance(body, ir.Loop) else None


def race_cures(
    region: EditableRegion, scope: LoopScope, write: Access, other: Access
) -> tuple[Cure, ...]:
    """The cures for a race between iterations of this loop."""
    uses = uses_around(region, scope, write, other)
    cures: list[Cure | None] = []
    if can_be_copied(uses):
        cures += [_reduction(region, scope, uses), _private(region, scope, uses)]
    # A race on `kept[count]` has its cause in `count`.
    is_counted = any(
        a.op in ("unknown", "load") for p in write.place.polys() for a in p.all_atoms()
    )
    carried = region.facts.findings(scope).scalars.carried.values() if is_counted else ()
    for counts in (uses, *carried):
        computed = computed_index(region.editor, scope, counts)
        cures.append(computed or atomic_capture(region.editor, region.site, counts))
    interchange = _interchange(region, scope)
    sure = interchange is not None and not interchange.condition
    cures += [
        _collapse_less(region, scope),
        interchange if sure else None,
        atomic_update(region, uses),
        None if sure else interchange,
    ]
    cures += [_scalar_for_member(region, uses), _second_array(scope, write, uses)]
    return tuple(filter(None, [*cures, _sequential(region, scope)]))


def uses_around(
    region: EditableRegion, scope: LoopScope, write: Access, other: Access
) -> list[Access]:
    """The loop's accesses that may touch what these two do."""
    blocks = {write.place.block(), other.place.block()}
    return [
        access
        for access in region.facts.run.accesses[scope.entry : scope.exit]
        if access.place.block() in blocks
        and any(may_touch(access, a, region.facts.rules.fortran) for a in (write, other))
    ]


def can_be_copied(uses: list[Access]) -> bool:
    """Whether they are all to one variable, and would follow a clause to its copy."""
    one = len({access.place.block() for access in uses}) == 1
    return one and all(access.place.root and not access.by_name for access in uses)


def _with_clause(
    region: EditableRegion, scopes: Sequence[LoopScope], clause: str
) -> tuple[Edit, ...]:
    directives = dict.fromkeys(filter(None, map(governing, scopes)))
    return tuple(region.editor.reword(directive, clause) for directive in directives)


def _operand(region: EditableRegion, uses: list[Access]) -> tuple[str, int | None] | None:
    """How a clause names what they access, and its number of elements if that is a constant."""
    var = uses[0].place.root
    assert var is not None
    if any(len(a.place.follows) > int(isinstance(var.type, ir.Pointer | ir.View)) for a in uses):
        return None
    if not isinstance(var.type, ir.Pointer) or uses[0].is_scalar:
        size, each = (ir.constant_of(ir.size_of(t)) for t in (var.type, ir.innermost(var.type)))
        known = size and each and not isinstance(var.type, ir.View)
        return var.name, size // each if known and size and each else None
    directives = (region.site.directive, *reversed(region.site.enclosing))
    for directive, operand in ((d, o) for d in directives for c in d.clauses for o in c.operands):
        if operand.var is var and len(operand.sections) == 1 and operand.sections[0].end:
            return as_written(directive, operand), ir.constant_of(operand.sections[0].count_expr)
    if (extent := find_extent(uses)) is None or ir.constant_of(extent.first) != 0:
        return None
    match extent.last:
        case ir.Binary("-", length, ir.Const(1)):
            pass
        case last:
            length = ir.binary("+", last, 1)
    return f"{var.name}[0:{region.show(length)}]", ir.constant_of(length)


def is_one_element(region: EditableRegion, scope: LoopScope, uses: Sequence[Access]) -> bool:
    """Whether they are all to one element, which a clause before the loop can name as they do."""
    loop, effects, element = scope.loop, region.facts.run.effects, uses[0].expr
    if any(access.expr != element or access.atomic or access.call for access in uses):
        return False
    varying = declared_in(loop) | effects(loop).writes | {loop.var}
    is_fixed = all(poly.depth < scope.depth for poly in uses[0].place.polys())
    is_nameable = array_of(element) is uses[0].place.root and not ir.assigns_or_calls(element)
    is_nameable &= not any(var.synthetic for var in ir.free_variables(element))
    subscripts = (s for index in ir.find(element, ir.Index) for s in index.subscripts)
    return (
        is_fixed
        and is_nameable
        and all(varying.isdisjoint(ir.free_variables(subscript)) for subscript in subscripts)
    )


def reduction_clause(region: EditableRegion, scope: LoopScope, uses: list[Access]) -> str | None:
    """The clause for a scalar or small array into which the loop only accumulates."""
    op = accumulator(scope, uses)
    if op is None or any(isinstance(step, str) for a in uses for step in a.place.path):
        return None
    operand = _operand(region, uses)
    if len({a.place for a in uses}) == 1 and uses[0].place.exact and not uses[0].call:
        if uses[0].place.path and all(p.constant is not None for p in uses[0].place.polys()):
            element = region.show(uses[0].expr)
            operand = (element if region.editor.fortran else f"{element[:-1]}:1]"), 1
        elif _is_inside_a_loop(scope) and is_one_element(region, scope, uses):
            operand = region.show(uses[0].expr), 1
    if operand is None or operand[1] is None or operand[1] > _SMALL_ARRAY:
        return None
    return f"reduction({spell_operator(op, region.editor.fortran)}:{operand[0]})"


def _is_inside_a_loop(scope: LoopScope) -> bool:
    """Whether it has a directive of its own, which may name the variables of the loops around."""
    directive = None if scope.called else scope.loop.directive
    return bool(scope.parent and directive) and governing(scope) is directive


def _reduction(region: EditableRegion, scope: LoopScope, uses: list[Access]) -> Cure | None:
    if (clause := reduction_clause(region, scope, uses)) is None:
        return None
    loops = (s for a in uses for s in a.scopes[scope.depth - 1 :] if not s.called)
    wanted = [s for s in loops if region.levels(s) and uses[0].place.root not in s.reduced]
    return Cure(f"Add `{clause}`", _with_clause(region, wanted, clause))


def _scalar_for_member(region: EditableRegion, uses: list[Access]) -> Cure | None:
    """A `reduction` clause may not name a member."""
    (op, *others), path = {access.reduces for access in uses}, uses[0].place.path
    is_fixed = all(poly.constant is not None for poly in uses[0].place.polys())
    if not op or others or not (path and isinstance(path[-1], str) and is_fixed):
        return None
    member, op = region.show(uses[0].expr), spell_operator(op, region.editor.fortran)
    return Cure(
        f"Copy `{member}` to a scalar, name that in `reduction({op}:...)`, and copy it back after "
        "the loop"
    )


def private_operand(
    region: EditableRegion, scope: LoopScope, uses: list[Access]
) -> tuple[str, bool] | None:
    """How `private` names a temporary, and whether a write is seen before each of its reads."""
    reads = [access for access in uses if not access.writes]
    if not reads or not uses[0].writes or (operand := _operand(region, uses)) is None:
        return None
    if uses[0].is_scalar:
        return (operand[0], True) if is_overwritten(scope, uses) else None
    if any(scope.counter in set(p.all_atoms()) for a in uses for p in a.place.polys()):
        return None
    return operand[0], all(any(_covers(w, r) for w in uses if w.writes) for r in reads)


def scratch_clause(
    region: EditableRegion, scope: LoopScope, uses: list[Access]
) -> tuple[str, str] | None:
    """The `private` clause for what each iteration writes and then reads, and its condition."""
    if (found := private_operand(region, scope, uses)) is None:
        return None
    operand, is_written_first = found
    condition = f"the values of `{uses[0].name}` are not needed after the loop"
    if not is_written_first:
        condition += ", and each iteration writes every element that it reads"
    return f"private({operand})", condition


def _private(region: EditableRegion, scope: LoopScope, uses: list[Access]) -> Cure | None:
    if (scratch := scratch_clause(region, scope, uses)) is None:
        return None
    clause, condition = scratch
    directive = governing(scope)
    if directive is region.site.directive and directive is not None:
        # One directive cannot both move a variable and make it private.
        edit = region.editor.reword(directive, clause)
        moved = any(o.var is uses[0].place.root for c in directive.clauses for o in c.operands)
        edit = region.editor.without(directive, uses[0].name or "", clause) if moved else edit
        return Cure(f"Add `{clause}`", (edit,), condition)
    return Cure(f"Add `{clause}`", _with_clause(region, [scope], clause), condition)


def _covers(write: Access, read: Access) -> bool:
    """Whether the same iteration has surely written the element before."""
    if write.time > read.time or write.conditions != read.conditions[: len(write.conditions)]:
        return False
    if write.place == read.place:
        return True
    scope = [s for s in write.scopes if s in read.scopes][-1]  # the innermost loop around both
    inner, filled, wanted = write.scopes[scope.depth :], write.place.polys(), read.place.polys()
    if len(filled) != len(wanted) or not all(s.counter for s in inner):
        return False
    for have, need in zip(filled, wanted, strict=True):
        steps = (c for m, c in have.terms.items() if any(a.depth > scope.depth for a in m))
        if [abs(step) for step in steps] not in ([], [1]):
            return False
        low, high, least, most = (
            extreme(p, upper, scope.depth + 1) for p in (have, need) for upper in (False, True)
        )
        if not (low and high and least and most):
            return False
        if not (never_negative(least - low) and never_negative(high - most)):
            return False
    return all(s.counter and s.counter.steps and s.counter.steps.stride in (1, -1) for s in inner)


def atomic_update(region: EditableRegion, uses: list[Access]) -> Cure | None:
    operators = {access.reduces for access in uses}
    forms = {"+", "*", "&", "|", "^"} | (
        {"max", "min", "&&", "||"} if region.editor.fortran else set()
    )
    if len(operators) != 1 or not operators <= forms:
        return None
    writes = {a.expr.pos._replace(column=0): a for a in uses if a.writes and not a.atomic}
    if any(isinstance(a.statement, ir.If) for a in writes.values()) or not writes:
        return None
    if any(ir.is_complex(a.expr.type) or a.scopes[-1].statement.pos.line == 0 for a in uses):
        return None
    if not all(_is_whole_statement(access) for access in writes.values()):
        return None
    edits = [
        region.editor.before_statement(pos, variable.name, "atomic update")
        for pos, access in writes.items()
        for variable in ir.free_variables(access.expr)[:1]
    ]
    return Cure("Make the update `atomic`", tuple(filter(None, edits)) if all(edits) else ())


def _is_whole_statement(write: Access) -> bool:
    """`atomic` cannot govern `a++, b++` or `x = count++`."""
    expr = write.statement.expr if isinstance(write.statement, ir.Eval) else None
    return expr is None or (isinstance(expr, ir.Assign) and expr.target == write.expr)


def _collapse_less(region: EditableRegion, scope: LoopScope) -> Cure | None:
    """For `collapse(3)` over a matrix product, whose two outer loops are independent."""
    directive = governing(scope)
    outer = [each for each in scope.nest()[:-1] if governing(each) is directive]
    if not (directive and outer and directive.get("collapse")) or scope.called:
        return None
    if any(region.facts.loops[each.loop].verdict != "independent" for each in outer):
        return None
    clause = f"collapse({len(outer)})" if len(outer) > 1 else ""
    change = f"Write `{clause}`" if clause else "Remove `collapse`"
    title = f"{change}, so that each thread runs the `{scope.loop.var.name}` loop in sequence"
    return Cure(title, (region.editor.reword(directive, clause, ("collapse",)),))


def _interchange(region: EditableRegion, scope: LoopScope) -> Cure | None:
    """With the inner loop outside, each of its iterations owns the elements that it touches."""
    loop, facts, editor = scope.loop, region.facts, region.editor
    inner, directive = None if scope.called else only_loop_in(loop), loop.directive
    if inner is None or directive is None or covered_loops(directive) > 1 or directive.openmp:
        return None
    below, found = facts.run.loops[inner], facts.findings(scope)
    counter = below.counter
    assert counter is not None and counter.steps is not None
    if any(p.depth >= scope.depth for p in counter.steps.polys()) or scope.jump or below.jump:
        return None
    if found.scalars.carried or found.scalars.last_wanted or found.scalars.in_memory:
        return None
    if inner.directive and inner.directive.all("private", "reduction", "collapse", "tile"):
        return None
    distinct = {(access.place, access.writes): access for access in found.memory}.values()
    conditions: dict[str, None] = {}
    for write in (access for access in distinct if access.writes):
        for other in (a for a in distinct if a.place.block() == write.place.block()):
            pair = Pair(write, other, scope.depth)
            if not may_touch(write, other, editor.fortran):
                continue
            equations = pair.equations()
            if counter in pair.pinned or not may_meet(
                pair, equations, different_iterations(pair, below)
            ):
                conditions |= dict.fromkeys(f"`{region.show(g)}`" for g in pair.guards)
            elif table := next((a for a in pair.pinned if _looks_up(a, counter)), None):
                assert table.expr is not None
                conditions[f"`{ir.free_variables(table.expr)[0].name}` holds no duplicates"] = None
            else:
                return None
    title = f"Interchange the loops, and run the `{loop.var.name}` loop in sequence inside"
    edits = editor.interchange(loop, inner, "loop seq") or ()
    return Cure(title, tuple(edits), " and ".join(conditions))


def _looks_up(atom: Atom, counter: Atom) -> bool:
    """Whether it is `idx[j]`: another element of one array for each value of the counter."""

    def moves(subscript: Poly) -> bool:
        factor, rest = subscript.split(counter)
        return bool(factor.constant) and rest.depth < counter.depth - 1

    return atom.op == "load" and any(map(moves, atom.args))


def _second_array(scope: LoopScope, write: Access, uses: list[Access]) -> Cure | None:
    """For an iteration that reads what a later one writes: `a[i] = a[i + 1]`."""
    counter = scope.counter
    stride = counter.steps.stride if counter and counter.steps else None
    written = write.place.polys()
    for read in (a for a in uses if not a.writes and len(a.place.polys()) == len(written)):
        for mine, theirs in zip(written, read.place.polys(), strict=True):
            ahead = (
                (theirs - mine) * mine.split(counter)[0] * stride if counter and stride else None
            )
            if ahead and ahead.terms and all(factor > 0 for factor in ahead.terms.values()):
                return Cure(
                    f"Write the results to a second array, and copy that to `{write.name}` in a "
                    "loop of its own",
                    condition=f"every iteration is meant to read the old values of `{write.name}`",
                )
    return None


def _sequential(region: EditableRegion, scope: LoopScope) -> Cure | None:
    directive, site, editor = governing(scope), region.site.directive, region.editor
    inside = region.facts.run.accesses[scope.entry : scope.exit]
    nest = dict.fromkeys(s for access in inside for s in access.scopes if region.levels(s))
    loops = (s.loop for s in nest if governing(s) is not directive)
    left = [loop.origin or f"`{loop.var.name}` loop" for loop in loops]
    cost = f"only the {left[0]} stays parallel" if left else "one thread does all its work"
    title = f"Run the `{scope.loop.var.name}` loop in sequence, which is far slower: {cost}"
    if directive is None or directive.openmp:
        return Cure(title)
    outermost = not any(
        region.levels(s) for s in scope.nest()[:-1] if governing(s) is not directive
    )
    others = any(
        governing(region.facts.run.loops[loop]) is not directive
        for loop in region.parallel
        if loop in region.facts.run.loops
    )
    # Every gang would run the whole loop, so there must be only one.
    outermost &= not scope.called
    alone = site.name == "parallel" and outermost and (others or bool(site.get("num_gangs")))
    # Unless a clause copies it, the host never sees what the loop leaves in a scalar.
    named = {operand.var for clause in site.clauses for operand in clause.operands}
    own = {*named, *region.facts.rules.shared, *region.facts.run.homes}
    carried = region.facts.findings(scope).scalars.carried
    kept = [var.name for var in carried if var not in own and isinstance(var.type, ir.Scalar)]
    added = ["num_gangs(1)"] if alone else []
    if kept and site.name == "parallel" and outermost:
        added.append(f"copy({', '.join(kept)})")
    sizes = ("num_gangs",) if alone else ()
    if directive is site:
        edits = [editor.reword(site, " ".join(["seq", *added]), (*_SCHEDULE, *sizes))]
    else:
        edits = [editor.reword(site, " ".join(added), sizes)] if added else []
        edits.append(editor.reword(directive, "seq", _SCHEDULE))
    return Cure(title, tuple(edits))
