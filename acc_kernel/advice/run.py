"""A measured run, beside the program that made it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.region import RegionFacts, analyse_region
from ..diagnose.edits import Editor
from ..ir.directives import DATA_CLAUSES
from ..ir.host import At, Invoke, Jump, Lines, Outline, Point, Repeat, Step, flattened, sites_in
from ..ir.program import Site, Unit
from ..report.model import Kernel, Report, Transfer
from ..schedule.linking import identity

_WORTHWHILE = 0.02  # the share of the run that advice must save
_LARGE = 1_000_000  # bytes


class Loop(NamedTuple):
    """A loop of the host."""

    outline: Outline
    repeat: Repeat

    @property
    def lines(self) -> Lines | None:
        """Where it stands, if directives can be put before and after it, and both are reached."""
        jumps = (step.kind for step in flattened(self.repeat.body) if isinstance(step, Jump))
        is_fixed_form = self.outline.file.lower().endswith((".f", ".for", ".f77"))
        if is_fixed_form or {"return", "goto"}.intersection(jumps):
            return None
        extent = self.repeat.pos.line, self.repeat.last_line
        return next((each for each in self.outline.statements if each[:2] == extent), None)


def loops_around(outline: Outline, inner: Step) -> list[Loop]:
    """The outermost comes first."""
    loops = (s for s in flattened(outline.steps) if isinstance(s, Repeat) and s.pos.line)
    return [Loop(outline, s) for s in loops if any(each is inner for each in flattened(s.body))]


class Run:
    def __init__(self, report: Report, units: Sequence[Unit]) -> None:
        self.report, self.units = report, units
        self.unit_of: dict[Site | Outline, Unit] = {s: unit for unit in units for s in unit.sites}
        self.unit_of.update((outline, unit) for unit in units for outline in unit.outlines)
        self.sites = {site.directive.pos[:2]: site for unit in units for site in unit.sites}

    def is_worthwhile(self, seconds: float, copies: Iterable[Transfer] = ()) -> bool:
        """Copies count by their size too: the `cpu` device makes them far faster than a GPU."""
        is_large = seconds > 0 and sum(transfer.bytes for transfer in copies) >= _LARGE
        return is_large or seconds > _WORTHWHILE * self.report.seconds

    def editor(self, site: Site) -> Editor:
        return Editor(self.report.sources, self.unit_of[site].language, site.directive)

    def facts(self, site: Site) -> RegionFacts:
        """The analysis of a compute construct, made anew: a cached build does not keep it."""
        routines = {name: each for unit in self.units for name, each in unit.routines.items()}
        shared = {each.var for each in site.directive.operands(*DATA_CLAUSES) if each.var}
        language = self.unit_of[site].language
        return analyse_region(site, EffectTable(routines), shared, language, False)

    @cached_property
    def steps(self) -> list[tuple[Outline, Step]]:
        """Every step of the program, with its procedure."""
        outlines = (outline for unit in self.units for outline in unit.outlines)
        return [(outline, step) for outline in outlines for step in flattened(outline.steps)]

    @cached_property
    def links(self) -> list[set[Hashable]]:
        """The variables that each assignment of an address ties together, and C++'s owners."""
        points = (step for _, step in self.steps if isinstance(step, Point))
        owners = {pair for unit in self.units for each in unit.outlines for pair in each.owners}
        return [set(map(identity, pair)) for pair in owners] + [
            {identity(each.var)}
            | {identity(var) for var in each.targets if not isinstance(var.type, ir.Scalar)}
            for each in points
        ]

    def place(self, site: Site) -> tuple[Outline, At] | None:
        found = ((outline, step) for outline, step in self.steps if isinstance(step, At))
        return next((each for each in found if each[1].site is site), None)

    def loops_around(self, site: Site) -> list[Loop]:
        place = self.place(site)
        return loops_around(*place) if place else []

    def callee(self, call: Invoke, caller: Outline) -> Outline | None:
        """None for the library's. The caller's own file comes first: a name may be `static`."""
        for unit in (self.unit_of[caller], *self.units):
            if found := [each for each in unit.outlines if each.name == call.name]:
                return Outline(call.name) if found[1:] else found[0]  # overloads are not followed
        return None

    def calls_of(self, callee: Outline) -> Iterator[tuple[Outline, Invoke]]:
        for caller, step in self.steps:
            if isinstance(step, Invoke) and step.name == callee.name:
                if self.callee(step, caller) is callee:
                    yield caller, step

    @cached_property
    def _offloading(self) -> set[str]:
        """The names of the procedures that lead to a directive."""
        found = list({outline: None for outline, step in self.steps if isinstance(step, At)})
        for callee in found:
            found += {caller for caller, _ in self.calls_of(callee)}.difference(found)
        return {outline.name for outline in found}

    def host_statement(self, loop: Loop, line: int) -> Lines | None:
        """The statement of the loop to put `update`s around, for a use on that line.

        It is the outermost inner loop that only the host runs, or else the innermost statement.
        """
        outline, steps = loop.outline, list(flattened(loop.repeat.body))
        busy = [site.directive.pos.line for site in sites_in(loop.repeat.body)]
        calls = (step for step in steps if isinstance(step, Invoke))
        busy += [call.pos.line for call in calls if call.name in self._offloading]
        around = [
            each
            for each in outline.statements
            if each.in_block and loop.repeat.pos.line < each.first <= line <= each.last
            if not any(each.first <= at <= each.last for at in busy)
        ]
        inner = [step.pos.line for step in steps if isinstance(step, Repeat)]
        loops = (each for each in around if each.first in inner)
        return next(loops, around[-1] if around else None)

    def site_of(self, kernel: Kernel) -> Site | None:
        for (file, line), site in self.sites.items():
            if site.body and file == kernel.file and line <= kernel.line <= site.last_line:
                return site
        return None
