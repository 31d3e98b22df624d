"""A measured run, beside the program that made it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ..diagnose.edits import Editor
from ..ir.program import Site, Unit
from ..report.model import Kernel, Report, Transfer
from .layout import Layout, Procedure, Span

_WORTHWHILE = 0.02  # the share of the run that advice must save
_LARGE = 1_000_000  # bytes


class Run:
    def __init__(self, report: Report, units: Sequence[Unit]) -> None:
        self.report, self.units = report, units
        self.unit_of = {site: unit for unit in units for site in unit.sites}
        self.sites = {site.directive.pos[:2]: site for site in self.unit_of}

    def is_worthwhile(self, seconds: float, copies: Iterable[Transfer] = ()) -> bool:
        """Copies count by their size too: the `cpu` device makes them far faster than a GPU."""
        is_large = seconds > 0 and sum(transfer.bytes for transfer in copies) >= _LARGE
        return is_large or seconds > _WORTHWHILE * self.report.seconds

    def editor(self, site: Site) -> Editor:
        return Editor(self.report.sources, self.unit_of[site].language, site.directive)

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """Fixed-form Fortran has none, so its advice comes without edits."""
        languages = {unit.name: unit.language for unit in self.units}
        languages |= {site.directive.pos.file: unit.language for site, unit in self.unit_of.items()}
        return {
            file: Layout(file, self.report.sources[file], language)
            for file, language in languages.items()
            if file in self.report.sources and not file.lower().endswith((".f", ".for", ".f77"))
        }

    @cached_property
    def procedures(self) -> dict[str, tuple[Layout, Procedure]]:
        return {
            name: (layout, procedure)
            for layout in self.layouts.values()
            for name, procedure in layout.procedures.items()
        }

    def sites_in(self, layout: Layout, span: Span) -> Iterator[Site]:
        for (file, line), site in self.sites.items():
            if file == layout.file and span.holds(layout.offset(line)):
                yield site

    def site_of(self, kernel: Kernel) -> Site | None:
        for (file, line), site in self.sites.items():
            if site.body and file == kernel.file and line <= kernel.line <= site.last_line:
                return site
        return None
