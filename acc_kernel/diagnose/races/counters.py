"""Cures for a scalar that counts iterations, and so hands each of them a slot of an array.

at = at + 1; flat(at) = a(i, j)         every iteration counts: `at` follows from `i` and `j`
if (a[i] > 0) kept[count++] = a[i];     only some do: each must claim its slot atomically
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ... import ir
from ...analysis.symbolic.accesses import Access, LoopScope, depth_of
from ...diagnostics import Cure, Edit
from ...ir.directives import DATA_CLAUSES
from ...ir.program import Site
from ..edits import Editor


def _increment(uses: Sequence[Access]) -> tuple[Access, ir.Assign] | None:
    """Their one write, if it adds 1 and the count is also read for another purpose."""
    writes = [access for access in uses if access.writes]
    if len(writes) != 1 or len(uses) < 2 or any(a.call or a.atomic for a in uses):
        return None
    (write,) = writes
    if write.statement is None or not ir.is_integer(write.expr.type):
        return None
    for assign in ir.find(write.statement, ir.Assign):
        if assign.target == write.expr and _adds_one(assign):
            stands_alone = isinstance(write.statement, ir.Eval) and write.statement.expr is assign
            return (write, assign) if len(uses) > 2 or not stands_alone else None
    return None


def _adds_one(assign: ir.Assign) -> bool:
    match assign:
        case ir.Assign(_, amount, "+"):
            return ir.constant_of(amount) == 1
        case ir.Assign(target, ir.Binary("+", left, amount), None):
            return left == target and ir.constant_of(amount) == 1
    return False


def computed_index(editor: Editor, scope: LoopScope, uses: Sequence[Access]) -> Cure | None:
    """The count is taken to start at the array's first element, which a trial must bear out."""
    if not uses[0].is_scalar or (found := _increment(uses)) is None:
        return None
    write, assign = found
    nest = write.scopes[scope.depth - 1 :]
    if write.conditions and max(map(depth_of, write.conditions)) >= scope.depth:
        return None
    if any(access.scopes != write.scopes for access in uses) or scope.depth > 1:
        return None
    terms: list[str] = []
    stride = ""
    for inner in reversed(nest):
        steps = inner.counter.steps if inner.counter and not inner.jump else None
        if not steps or steps.stride != 1 or any(p.depth for p in steps.polys()):
            return None
        if (bounds := editor.bounds(inner.loop.pos)) is None:
            return None
        first, trips = bounds
        # Fortran counts elements from 1, so its innermost loop's term is one more.
        own = _less(inner.loop.var.name, first, 1 if editor.fortran and not terms else 0)
        terms.append(f"{_factor(own)}{stride}" if stride else own)
        stride += f"*{_factor(trips)}"
    index, name = " + ".join(terms), write.name
    assert write.statement is not None
    is_alone = isinstance(write.statement, ir.Eval) and write.statement.expr is assign
    counts_first = uses[1] is write if is_alone else not assign.yields_old
    line, top = editor.line(write.pos), nest[-1].loop.body.body[0].pos
    if is_alone and counts_first and editor.holds_one_statement(write.pos):
        edit = Edit(write.pos.file, write.pos.line, 1, ())
    elif not counts_first and top.line > nest[-1].loop.pos.line and editor.has_block(nest[-1].loop):
        edit, line = Edit(top.file, top.line, 0, ()), editor.line(top)
    else:
        edit = None
    statement = f"{name} = {index}"
    text = line[: len(line) - len(line.lstrip())] + statement + ("" if editor.fortran else ";")
    edits = (Edit(edit.file, edit.line, edit.remove, (text,)),) if edit else ()
    start = int(editor.fortran) - int(counts_first)
    title = f"Compute `{name}` from the loop's variables: `{statement}`"
    return Cure(title, edits, f"`{name}` starts at {start}, and is not needed after the loop")


def _less(name: str, first: str, plus: int) -> str:
    """The text of `name - first + plus`."""
    if not first.isdecimal():
        return f"{name}-{_factor(first)}" + ("+1" if plus else "")
    return name if int(first) == plus else f"{name}{plus - int(first):+}"


def _factor(text: str) -> str:
    return text if re.fullmatch(r"\w+", text) else f"({text})"


def atomic_capture(editor: Editor, site: Site, uses: Sequence[Access]) -> Cure | None:
    """It has edits where the count is taken in the statement that adds to it, or in the next."""
    if (found := _increment(uses)) is None or site.directive.openmp:
        return None
    write, assign = found
    edits = _captured(editor, site, write, assign, uses)
    directives = (site.directive, *site.enclosing)
    operands = (each for directive in directives for each in directive.operands(*DATA_CLAUSES))
    if edits and write.is_scalar and not any(each.root == write.name for each in operands):
        edits.insert(0, editor.reword(site.directive, f"copy({write.name})"))
    title = "Claim each slot with `atomic capture`, which fills them in no fixed order"
    return Cure(title, tuple(edits), "the order of the slots does not matter")


def _captured(
    editor: Editor, site: Site, write: Access, assign: ir.Assign, uses: Sequence[Access]
) -> list[Edit]:
    statements = list(dict.fromkeys(access.statement for access in uses))
    if not all(isinstance(each, ir.Eval | ir.Declare) for each in statements):
        return []
    if len(statements) == 1 and not editor.fortran:
        return editor.with_capture(write.pos, editor.free_name("slot", write.pos), assign)
    assert site.body is not None
    blocks = (block.body for block in ir.find(site.body, ir.Block))
    if len(statements) != 2 or not any(
        list(body[n : n + 2]) == statements for body in blocks for n in range(len(body))
    ):
        return []
    first, second = (each.pos for each in statements if each)
    copy = next(each for each in statements if each is not write.statement)
    match copy:
        case ir.Eval(ir.Assign(ir.Ref(), value, None)) if value == write.expr:
            pass
        case _:
            return []
    if not all(map(editor.holds_one_statement, (first, second))):
        return []
    opening, indent = editor.directive("atomic capture", first), editor.indent(first)
    before = (opening,) if editor.fortran else (opening, indent + "{")
    after = editor.directive("end atomic", first) if editor.fortran else indent + "}"
    return [Edit(first.file, first.line, 0, before), Edit(first.file, second.line + 1, 0, (after,))]
