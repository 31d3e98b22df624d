"""A slot that is claimed in two atomic steps, between which another iteration can claim it too.

atomic read: k = count;    atomic update: count += 1;    out[k] = x;
"""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ..edits import Editor
from .cures import EditableRegion


def check_slots(region: EditableRegion) -> Iterator[Diagnostic]:
    seen: set[ir.Atomic] = set()
    for loop in (loop for loop, levels in region.parallel.items() if levels):
        atomics = ir.find(loop.body, ir.Atomic)
        stores = [assign.target for assign in ir.find(loop.body, ir.Assign)]
        places = [index for store in stores for index in ir.find(store, ir.Index)]
        subscripts = {node for p in places for each in p.subscripts for node in ir.walk(each)}
        for read in atomics:
            if read in seen or read.value is not None or read.capture not in subscripts:
                continue
            updates = (a for a in atomics if a.target == read.target and a.value and not a.capture)
            if update := next(updates, None):
                seen.add(read)
                yield _worded(region, loop, read, update)


def _worded(
    region: EditableRegion, loop: ir.Loop, read: ir.Atomic, update: ir.Atomic
) -> Diagnostic:
    assert read.capture is not None
    counter, slot = region.show(read.target), region.show(read.capture)
    message = (
        f"`{counter}` is read and updated in two atomic steps. Another iteration can come between "
        f"them, so two iterations can get the same `{slot}`."
    )
    first, second = sorted((read, update), key=lambda atomic: atomic.pos)
    is_one_block = any(
        read in block.body and update in block.body for block in ir.find(loop.body, ir.Block)
    )
    edits = _as_one(region.editor, first.pos, second.pos, second is read) if is_one_block else ()
    cure = Cure("Read and update it in one `atomic capture`", edits)
    related = (Related(update.pos, f"`{counter}` is updated here."),)
    name = ir.free_variables(read.target)[0].name
    return Diagnostic("race", "warning", read.pos, message, name, related, (cure,))


def _as_one(editor: Editor, first: Pos, second: Pos, reads_last: bool) -> tuple[Edit, ...]:
    """Each is a directive's line and a statement's. The update joins the read, where that is."""
    starts = [
        p if "atomic" in editor.line(p).lower() else p._replace(line=p.line - 1)
        for p in (first, second)
    ]
    lines = [editor.line(p._replace(line=p.line + 1)) for p in starts]
    after = [editor.line(p._replace(line=p.line + 2)).lower() for p in starts]
    if any(set(line) & set("{}&") or line.count(";") != (not editor.fortran) for line in lines):
        return ()
    indent, kept = editor.indent(first), starts[reads_last]
    body = (
        [*lines, editor.directive("end atomic", kept)]
        if editor.fortran
        else [indent + "{", *lines, indent + "}"]
    )
    whole = (editor.directive("atomic capture", kept), *body)
    return tuple(
        Edit(p.file, p.line, 2 + ("end atomic" in end), whole if p is kept else ())
        for p, end in zip(starts, after, strict=True)
    )
