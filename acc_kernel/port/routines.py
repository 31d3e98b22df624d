"""The `routine` directives of the procedures that pieces call, and `declare` for their globals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import ir
from ..diagnose.edits import Editor
from ..diagnostics import Pos
from ..ir.host import Use
from .arrays import Array, named
from .survey import Survey


def called(survey: Survey) -> list[ir.Routine]:
    """The user's procedures that run on the device, and have no directive yet."""
    linked = survey.linked
    reached = (each for region in survey.region_of.values() for each in linked.reached(region.body))
    own = (r for r in reached if r.pos.file in linked.sources)
    own = (r for r in own if not r.directive or r.name in survey.exported)
    return list({each.pos: each for each in own}.values())


def declared(survey: Survey) -> set[Array]:
    """The globals that routines use by name and that change, so that they need updates."""
    return {array for array in _globals(survey) if _may_change(survey, array)}


def _globals(survey: Survey) -> set[Array]:
    """Other compilers need a `declare` for each."""
    used = (var for routine in called(survey) for var in ir.free_variables(routine.body))
    shared = (var for var in used if var.link_name and not (var.constant or var.synthetic))
    return {named(var) for var in shared if var.pos.file in survey.sources}


def _may_change(survey: Survey, array: Array) -> bool:
    uses = (step for each in survey.procedures for step in each.steps if isinstance(step, Use))
    if any(use.mode != "read" and named(use.var) == array for use in uses):
        return True
    is_written = array.key in survey.linked.device_written
    return is_written or bool(survey.unread) or not isinstance(array.type, ir.Scalar)


def directives(survey: Survey) -> Iterator[tuple[Pos, str]]:
    """Each with the line before which it goes."""
    for array in sorted(_globals(survey), key=lambda array: array.var.pos):
        file, line = array.var.pos[:2]
        source = survey.sources[file]
        lines = source.code.split("\n")
        while line < len(lines) and not _ends_statement(lines[line - 1], source.language):
            line += 1
        clause = "create" if _may_change(survey, array) else "copyin"
        yield Pos(file, line + 1), f"declare {clause}({array.var.name})"
    yield from dict.fromkeys(_foreign_routines(survey))
    for routine in called(survey):
        if routine.pos.file in survey.sources and routine.name.isidentifier():
            yield _routine_place(survey, routine), "routine seq"


def _foreign_routines(survey: Survey) -> Iterator[tuple[Pos, str]]:
    """A C compiler sees one file, and must be told of a routine that another one defines."""
    for procedure in (each for each in survey.procedures if not each.is_fortran):
        regions = [survey.region_of[site].body for site in procedure.sites]
        own = [r.body for r in called(survey) if survey.procedure_from(r.pos) is procedure]
        calls = (call for body in regions + own for call in ir.find(body, ir.Call))
        for routine in (survey.linked.routines[call.name] for call in calls):
            if routine.name in survey.exported and routine.pos.file != procedure.file:
                code = procedure.code(1, procedure.body.first)
                *_, heading = re.finditer(rf"\b{re.escape(procedure.name)}\s*\(", code)
                line = code.count("\n", 0, heading.start()) + 1
                yield _start(survey, Pos(procedure.file, line)), f"routine({routine.name}) seq"


def _start(survey: Survey, pos: Pos) -> Pos:
    """The first line of the C declaration that has this one."""
    like = next(iter(survey.region_of)).directive
    return Editor(survey.texts, "c", like).statement_start(pos)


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
    return _start(survey, Pos(file, line))
