"""The `routine` directives of the procedures that pieces call, and `declare` for their globals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import ir
from ..diagnose.edits import Editor
from ..diagnostics import Pos
from .arrays import Array, named
from .survey import Survey


def called(survey: Survey) -> list[ir.Routine]:
    """The user's procedures that run on the device, and have no directive yet."""
    linked = survey.linked
    reached = (each for region in survey.region_of.values() for each in linked.reached(region.body))
    own = (r for r in reached if r.pos.file in linked.sources and not r.directive)
    return list({each.pos: each for each in own}.values())


def declared(survey: Survey) -> set[Array]:
    """The globals that routines use by name, for which other compilers need a `declare`."""
    used = (var for routine in called(survey) for var in ir.free_variables(routine.body))
    shared = (var for var in used if var.link_name and not (var.constant or var.synthetic))
    return {named(var) for var in shared if var.pos.file in survey.sources}


def directives(survey: Survey) -> Iterator[tuple[Pos, str]]:
    """Each with the line before which it goes."""
    for routine in called(survey):
        if routine.pos.file in survey.sources and routine.name.isidentifier():
            yield _routine_place(survey, routine), "routine seq"
    for array in sorted(declared(survey), key=lambda array: array.var.pos):
        file, line = array.var.pos[:2]
        source = survey.sources[file]
        lines = source.code.split("\n")
        while line < len(lines) and not _ends_statement(lines[line - 1], source.language):
            line += 1
        yield Pos(file, line + 1), f"declare create({array.var.name})"


def _ends_statement(line: str, language: ir.Language) -> bool:
    return not line.rstrip().endswith("&") if language == "fortran" else line.rstrip().endswith(";")


def _routine_place(survey: Survey, routine: ir.Routine) -> Pos:
    """In Fortran, after the declarations. In C, before the first of the function's declarations."""
    file, line = routine.pos[:2]
    if routine.language == "fortran":
        below = (p.body.first for p in survey.procedures if p.file == file and p.body.first > line)
        return Pos(file, min(below))
    code = survey.sources[file].code
    name = re.escape(routine.name)
    prototype = re.search(rf"(?m)^[\w \t*&]+[ \t*&]{name}\s*\([^(){{}};]*\)\s*;", code)
    above = code.count("\n", 0, prototype.start()) + 1 if prototype else line
    if (
        above < line
        and not survey.procedure_at(file, above)
        and not code.split("\n")[above - 1][:1].isspace()
    ):
        line = above
    site = next(iter(survey.region_of))
    return Editor(survey.texts, routine.language, site.directive).statement_start(Pos(file, line))
