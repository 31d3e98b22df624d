"""`implicit-routine`: a procedure that device code calls, and no directive names."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..diagnostics import Cure, Diagnostic, Pos, Related
from ..ir.program import Site
from ..schedule.linking import Linked
from .edits import Editor


def implicit_routines(linked: Linked, site: Site, advised: set[ir.Routine]) -> Iterator[Diagnostic]:
    """Advice for each such routine that the region needs, unless it is already in `advised`."""
    assert site.body is not None
    for caller in (site.body, *linked.reached(site.body)):
        for call in ir.find(caller, ir.Call):
            routine = linked.routines[call.name]
            bound = routine.link_name in linked.binds.values()
            wanted = routine.pos.file in linked.sources and routine.language != "c++"
            is_openacc = not (site.directive.openmp or site.directive.implied)
            if routine.directive or bound or not is_openacc or not wanted:
                continue
            if routine not in advised:
                advised.add(routine)
                yield _implicit(linked, site, routine, call)


def _implicit(linked: Linked, site: Site, routine: ir.Routine, call: ir.Call) -> Diagnostic:
    editor = Editor(linked.sources, routine.language, site.directive)
    text, pos = f"routine {linked.level(routine) or 'seq'}", routine.pos
    if editor.fortran:
        pos = _specification_line(editor, routine)
    edit = editor.before(pos, text)
    line = edit.lines[0].strip()
    where = "inside it, among its declarations" if editor.fortran else "before its definition"
    message = (
        f"`{routine.name}` has no `routine` directive, so a device version was inferred. Other "
        f"compilers may refuse the call: add `{line}` {where}."
    )
    related = (Related(routine.pos, f"`{routine.name}` is defined here."),)
    cures = (Cure(f"Add `{line}`", (edit,)),)
    return Diagnostic("implicit-routine", "advice", call.pos, message, routine.name, related, cures)


def _specification_line(editor: Editor, routine: ir.Routine) -> Pos:
    """The first line after a Fortran procedure's heading and its `use` and `implicit`."""
    pos, continued = routine.pos, True
    while True:
        code = editor.line(pos).partition("!")[0].strip().lower()
        if not continued and not code.startswith(("use ", "use,", "import", "implicit ")):
            return pos
        pos, continued = pos._replace(line=pos.line + 1), code.endswith("&")
