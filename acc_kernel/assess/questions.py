"""Asks the translator about one loop at a time, and compiles nothing.

`kernels loop` promises nothing of a loop, so the program is translated with that directive before
the loop and with no other region. The directive moves no line, so the answer names the user's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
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

    With `all_outlines`, the answers have an outline of every procedure.
    """

    def __init__(
        self,
        workspace: Workspace,
        recipe: Callable[[Mapping[str, str]], Recipe],
        all_outlines: bool = False,
    ) -> None:
        self._recipe, self._all_outlines = recipe, all_outlines
        self._texts = {each.name: _without_directives(each) for each in recipe({}).sources}
        plain = recipe(self._texts)
        self.sources = {source.name: source for source in in_build_order(plain.sources)}
        self.exported: set[str] = set()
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
            verdicts = list(map(verdict_on, regions_at(mark, self.translated([mark]))))
        except Exception as error:
            return Verdict("not analysed", (refusal(error),))
        unused = Verdict("not analysed", (UNUSED,))
        return max(verdicts, key=lambda verdict: verdict.doubt, default=unused)

    def obstacle(self, loop: LoopSpan) -> str | None:
        """Why no directive can be put before it, if none can."""
        if not loop.may_count:
            return "only a counted loop can take a directive"
        return None if loop.pos.file in self.sources else "it is in an included file"

    def export(self, name: str) -> bool:
        """Lets loops call this C or C++ function from other files. False if nothing changes."""
        heading = rf"(?m)^(?=[\w \t*&]*\b{re.escape(name)}\s*\([^;{{}}]*\)\s*{{)(?!\s|.*\bstatic\b)"
        for source in self.sources.values() if name and name not in self.exported else ():
            code = without_prose(self._texts[source.name], source.language)
            if (
                len(self.sources) > 1
                and source.language != "fortran"
                and (found := re.search(heading, code))
            ):
                text, at = self._texts[source.name], found.start()
                self._texts[source.name] = f'{text[:at]}_Pragma("acc routine seq") {text[at:]}'
                self.exported.add(name)
                vars(self).pop("_units", None)
                return True
        return False

    def translated(self, marks: Sequence[Mark], change: Change | None = None) -> Schedules:
        """The program with these constructs and no others. Raises BuildError."""
        units, texts = dict(self._units), dict(self._texts)
        for mark in sorted(marks, reverse=True):
            name = mark.pos.file
            texts[name] = _with_directive(texts[name], self.sources[name], mark)
        if change:
            texts = {name: change(name, text) for name, text in texts.items()}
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
        return self._host.unit_of(source, f"acc_u{number}_", self._all_outlines)


def regions_at(mark: Mark, schedules: Schedules) -> list[Region]:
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
