"""Asks the translator about one loop at a time, and compiles nothing.

`kernels loop` promises nothing of a loop, so the program is translated with that directive before
the loop and with no other region. The directive moves no line, so the answer names the user's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ..diagnostics import BuildError
from ..execution.session import diagnostics_of
from ..frontend.request import LoopSpan
from ..ir.program import Unit
from ..schedule.regions import Region, Schedules
from ..settings import Settings
from ..source.sources import Source, in_build_order
from ..toolchain.build import Recipe
from ..toolchain.host import HostCompiler
from ..toolchain.workspace import Workspace
from .verdicts import Verdict, verdict_on

# The user's directives, which a serial run ignores too. `routine` opens a procedure to other files.
_C_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+(acc|omp)\b(?!\s+routine)(.*\\\n)*.*")
_FORTRAN_DIRECTIVE = re.compile(r"(?im)^([ \t]*!|[c*])\$(acc|omp)(?!\s+routine).*")
# With memory that is shared, no loop is refused for want of a data clause.
_SETTINGS = Settings("multicore", managed=True, check="none")


class Questions:
    """`recipe` gives the program where the sources of some names have other texts."""

    def __init__(self, workspace: Workspace, recipe: Callable[[Mapping[str, str]], Recipe]) -> None:
        self._recipe = recipe
        self._texts = {each.name: _without_directives(each) for each in recipe({}).sources}
        plain = recipe(self._texts)
        self._sources = {source.name: source for source in in_build_order(plain.sources)}
        options = replace(plain.options, managed=True)
        self._host = HostCompiler(workspace, options, workspace.directory, plain.folders)

    def loops(self) -> list[LoopSpan]:
        spans = (span for source in self._sources.values() for span in self._host.loops_of(source))
        return list(dict.fromkeys(spans))

    def verdict(self, loop: LoopSpan) -> Verdict:
        if not loop.may_count:
            return Verdict("not analysed", ("only a counted loop can take a directive",))
        if loop.pos.file not in self._sources:
            return Verdict("not analysed", ("it is in an included file",))
        try:
            verdicts = [verdict_on(region) for region in self._regions(loop)]
        except Exception as error:
            first = diagnostics_of(error)[0]
            where = f"{first.pos.file}:{first.pos.line}: " if first.pos.line else ""
            return Verdict("not analysed", (where + first.message.removesuffix("."),))
        unused = Verdict("not analysed", ("no code is made of it, as of an unused template",))
        return max(verdicts, key=lambda verdict: verdict.doubt, default=unused)

    @cached_property
    def _units(self) -> dict[str, Unit]:
        """The files as they stand, for their routines and modules."""
        units = {}
        for number, source in enumerate(self._sources.values() if len(self._sources) > 1 else ()):
            with suppress(BuildError):  # a loop that needs the file will say so
                units[source.name] = self._host.unit_of(source, f"acc_u{number}_")
        return units

    def _regions(self, loop: LoopSpan) -> list[Region]:
        """One for each instance of a template."""
        name = loop.pos.file
        others = [unit for other, unit in self._units.items() if other != name]
        text = _with_directive(self._texts[name], self._sources[name], loop)
        changed = self._recipe({**self._texts, name: text}).sources
        unit = self._host.unit_of(next(s for s in changed if s.name == name), "acc_asked_")
        schedules = Schedules.link([unit, *others], _SETTINGS)
        return [
            Region(site, unit.language, schedules)
            for site in schedules.linked.units[0].sites
            if site.body and site.directive.pos[:2] == loop.pos[:2]
        ]


def _without_directives(source: Source) -> str:
    pattern = _FORTRAN_DIRECTIVE if source.language == "fortran" else _C_DIRECTIVE
    return pattern.sub(lambda found: "\n" * found[0].count("\n"), source.shown)


def _with_directive(text: str, source: Source, loop: LoopSpan) -> str:
    _, line, column = loop.pos
    start = sum(len(before) + 1 for before in text.split("\n")[: line - 1])
    if source.language == "fortran":
        return f"{text[:start]}!$acc kernels loop\n#line {line}\n{text[start:]}"
    start += column - 1
    return f'{text[:start]}_Pragma("acc kernels loop") {text[start:]}'
