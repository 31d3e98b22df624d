"""Asks the translator about one loop at a time, and compiles nothing.

`kernels loop` promises nothing of a loop, so the program is translated with that directive before
the loop and with no other region. The directive moves no line, so the answer names the user's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..diagnostics import BuildError, Pos
from ..execution.session import diagnostics_of
from ..frontend.request import LoopSpan
from ..ir.program import Unit
from ..schedule.regions import Region, Schedules
from ..settings import Settings
from ..source.sources import Source, in_build_order, without_prose
from ..toolchain.build import Recipe
from ..toolchain.host import HostCompiler
from ..toolchain.workspace import Workspace
from .branches import for_any_build
from .verdicts import Verdict, verdict_on

# The user's directives, which a serial run ignores too. `routine` opens a procedure to other files.
_C_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+(acc|omp)\b(?!\s+routine)(.*\\\n)*.*")
_FORTRAN_DIRECTIVE = re.compile(r"(?im)^([ \t]*!|[c*])\$(acc|omp)(?!\s+routine).*")
# With memory that is shared, no loop is refused for want of a data clause.
_SETTINGS = Settings("multicore", managed=True, check="none")
UNUSED = "no code is made of it, as of an unused template"
# Gives another text for the source of this name, in which each line keeps its number.
Change = Callable[[str, str], str]


class Mark(NamedTuple):
    """A compute construct around the statement at `pos`."""

    pos: Pos
    last_line: int
    directive: str = "kernels loop"


class Questions:
    """`recipe` gives the program where the sources of some names have other texts.

    Answers `for_port` have an outline of every procedure, and hold whichever branches are on.
    """

    def __init__(
        self,
        workspace: Workspace,
        recipe: Callable[[Mapping[str, str]], Recipe],
        for_port: bool = False,
    ) -> None:
        self._recipe, self._for_port = recipe, for_port
        self._texts = {each.name: _without_directives(each) for each in recipe({}).sources}
        plain = recipe(self._texts)
        self.sources = {source.name: source for source in in_build_order(plain.sources)}
        self._exports: dict[Mark, set[str]] = {}  # the functions of other files that each calls
        self.exported: set[str] = set()  # all of those
        options = replace(plain.options, managed=True)
        self.macros = re.findall(r"(?m)^-D\s*(\w+)=(.+)", "\n".join(options.read_flags))
        self._host = HostCompiler(workspace, options, workspace.directory, plain.folders)

    def loops(self) -> list[LoopSpan]:
        spans = (span for source in self.sources.values() for span in self._host.loops_of(source))
        return list(dict.fromkeys(spans))

    def verdict(self, loop: LoopSpan) -> Verdict:
        if obstacle := self.obstacle(loop):
            return Verdict("not analysed", (obstacle,))
        try:
            mark = Mark(loop.pos, loop.last_line)
            verdicts = list(map(verdict_on, self.answer([mark])[1][mark]))
        except Exception as error:
            return Verdict("not analysed", (refusal(error),))
        unused = Verdict("not analysed", (UNUSED,))
        return max(verdicts, key=lambda verdict: verdict.doubt, default=unused)

    def obstacle(self, loop: LoopSpan) -> str | None:
        """Why no directive can be put before it, if none can."""
        if not loop.may_count:
            return "only a counted loop can take a directive"
        return None if loop.pos.file in self.sources else "it is in an included file"

    def answer(
        self, marks: Sequence[Mark], change: Change | None = None
    ) -> tuple[Schedules, dict[Mark, list[Region]]]:
        """The program with these constructs and no others, and their regions. Raises BuildError.

        C and C++ functions of other files are opened to them, as they are found to call those.
        """
        while True:
            exports = {name for mark in marks for name in self._exports.get(mark, ())}
            try:
                schedules = self._translated(marks, exports, change)
                return schedules, {mark: _regions_at(mark, schedules) for mark in marks}
            except BuildError as error:
                name = error.diagnostics[0].variable
                if (
                    marks[1:]
                    or not (marks and name)
                    or name in exports
                    or not self.sources.keys() - {marks[0].pos.file}
                ):
                    raise
                self._exports.setdefault(marks[0], set()).add(name)
                self.exported.add(name)

    def _translated(
        self, marks: Sequence[Mark], exports: Set[str], change: Change | None
    ) -> Schedules:
        texts = dict(self._texts)
        for mark in sorted(marks, reverse=True):
            name = mark.pos.file
            texts[name] = _with_directive(texts[name], self.sources[name], mark)
        for name, source in self.sources.items():
            for function in exports if source.language != "fortran" else ():
                texts[name] = _with_routine(texts[name], source, function)
            texts[name] = change(name, texts[name]) if change else texts[name]
        units = dict(self._units)
        for number, source in enumerate(in_build_order(self._recipe(texts).sources)):
            if texts[source.name] != self._texts[source.name] or len(self.sources) == 1:
                units[source.name] = self._unit_of(source, number)
        return Schedules.link(list(units.values()), _SETTINGS)

    @cached_property
    def _units(self) -> dict[str, Unit]:
        """The files as they stand, for their routines and modules."""
        units, sources = {}, in_build_order(self._recipe(self._texts).sources)
        for number, source in enumerate(sources if len(sources) > 1 else ()):
            with suppress(BuildError):  # a loop that needs the file will say so
                units[source.name] = self._unit_of(source, number)
        return units

    def _unit_of(self, source: Source, number: int) -> Unit:
        unit = self._host.unit_of(source, f"acc_u{number}_", self._for_port)
        return for_any_build(unit, self._texts) if self._for_port else unit


def _regions_at(mark: Mark, schedules: Schedules) -> list[Region]:
    """One for each instance of a template."""
    return [
        Region(site, unit.language, schedules)
        for unit in schedules.linked.units
        for site in unit.sites
        if site.body and site.directive.pos[:2] == mark.pos[:2]
    ]


def refusal(error: Exception) -> str:
    """Why a question has no answer, as a clause."""
    first = diagnostics_of(error)[0]
    where = f"{first.pos.file}:{first.pos.line}: " if first.pos.line else ""
    return where + first.message.split(". ")[0].removesuffix(".")


def _without_directives(source: Source) -> str:
    pattern = _FORTRAN_DIRECTIVE if source.language == "fortran" else _C_DIRECTIVE
    return pattern.sub(lambda found: "\n" * found[0].count("\n"), source.shown)


def _with_routine(text: str, source: Source, name: str) -> str:
    heading = rf"(?m)^(?=[\w \t*&]*\b{re.escape(name)}\s*\([^;{{}}]*\)\s*{{)(?!\s|.*\bstatic\b)"
    found = re.search(heading, without_prose(text, source.language))
    at = found.start() if found else 0
    return f'{text[:at]}_Pragma("acc routine seq") {text[at:]}' if found else text


def _with_directive(text: str, source: Source, mark: Mark) -> str:
    (_, line, column), lines = mark.pos, text.split("\n")
    first, last = lines[line - 1], mark.last_line
    if source.language != "fortran":
        lines[line - 1] = (
            f'{first[: column - 1]}_Pragma("acc {mark.directive}") {first[column - 1 :]}'
        )
        return "\n".join(lines)
    if not mark.directive.endswith("loop"):
        lines.insert(last, f"#line {last}\n!$acc end {mark.directive}")
    lines.insert(line - 1, f"!$acc {mark.directive}\n#line {line}")
    return "\n".join(lines)
