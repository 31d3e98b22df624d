"""`unused-transfer` for an `update` of a whole array, of which the host reads only one plane."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import ir
from ..diagnostics import Cure, Diagnostic, Pos, Related
from ..ir.host import Use, flattened
from ..ir.program import Site
from ..report.model import Transfer
from ..report.units import counted, size
from ..source.brackets import closing, listed_in
from .host_use import changed_names
from .run import Run


def whole_updates(run: Run) -> Iterator[Diagnostic]:
    for moved in run.report.transfers:
        site = run.sites.get((moved.file, moved.line))
        if not site or site.directive.name != "update" or site.directive.openmp:
            continue
        if moved.direction != "to-host" or moved.unused == moved.count:
            continue
        if run.is_worthwhile(moved.seconds, [moved]) and (found := _plane(run, site, moved)):
            plane, read = found
            message = (
                f"The host reads only `{plane}`, but this `update` brings the whole array: "
                f"{counted(moved.count, 'copy', 'copies')}, {size(moved.bytes)}."
            )
            edit = run.editor(site).without(site.directive, moved.variable, f"self({plane})")
            condition = f"the host reads `{moved.variable}` under no other name"
            yield Diagnostic(
                "unused-transfer",
                "advice",
                Pos(moved.file, moved.line),
                message,
                moved.variable,
                (Related(read, "The host reads it here."),),
                (Cure(f"Update only `{plane}`", (edit,), condition),),
                saves=moved.seconds,
            )


def _plane(run: Run, site: Site, moved: Transfer) -> tuple[str, Pos] | None:
    """The section, and a read of it, if the procedure goes on to use no other part of its array."""
    whole = (each for each in site.directive.operands("host") if each.text == each.root)
    var = next((each.var for each in whole if each.root.lower() == moved.variable.lower()), None)
    if var is None or var.link_name or (place := run.place(site)) is None:
        return None
    outline, is_fortran = place[0], run.unit_of[site].language == "fortran"
    loops = run.loops_around(site)
    start = loops[0].repeat.pos.line if loops else site.directive.pos.line
    later = [s for s in flattened(outline.steps) if isinstance(s, Use) and s.pos.line >= start]
    uses = [use for use in later if use.var is var]
    if var in outline.parameters or not uses:
        return None
    if any(use.mode != "read" or use.members or len(use.subscripts) < 2 for use in uses):
        return None
    slowest = [use.subscripts[-1 if is_fortran else 0] for use in uses]
    if slowest[0] is None or any(each != slowest[0] for each in slowest):
        return None
    changed = changed_names(run, outline, later)
    if any(each.synthetic or each.name in changed for each in ir.free_variables(slowest[0])):
        return None
    # The subscript is spelt as on the user's line, so that a named constant keeps its name.
    line = run.editor(site).line(uses[0].pos)
    if not is_fortran:
        found = re.search(rf"\b{re.escape(var.name)}\s*\[([^\[\]]+)\]", line)
        return (f"{var.name}[{found[1]}:1]", uses[0].pos) if found else None
    found = re.search(rf"(?i)\b{re.escape(var.name)}\s*\(", line)
    if not found or (end := closing(line, found.end() - 1)) is None:
        return None
    *others, last = listed_in(line[found.end() : end - 1])
    return f"{var.name}({':,' * len(others)}{last.strip()})", uses[0].pos
