"""The cure for a section that is too short, as `a[0:n]` is for a matrix of `n*m` elements."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ... import ir
from ...diagnostics import Cure, Pos
from ...ir.directives import DATA_CLAUSES, Operand
from ...ir.program import Unit
from ...ir.show import show
from ...schedule.regions import Region, Schedules
from ...settings import Settings
from ...wording import Facts, place
from ..edits import Editor
from ..sections import plain_section
from ..spelling import as_written
from .placing import Procedure, has_size, procedure_at


def widening_cure(
    facts: Facts, units: Sequence[Unit], settings: Settings, sources: Mapping[str, str]
) -> Cure | None:
    """Each clause of the procedure that has that section gets all of the array."""
    mapped, name = place(facts, "mapped"), facts.get("mapped_name", "")
    own = procedure_at(mapped, units)
    site = own and own.site_at(mapped)
    if not (own and site) or site.directive.openmp or site.directive.implied:
        return None
    operand = next((o for o in site.directive.operands(*DATA_CLAUSES) if o.base == name), None)
    if not (operand and operand.expr):
        return None
    editor, whole = Editor(sources, own.unit.language, site.directive), name
    if not has_size(operand.expr.type):
        count = own.allocated_count(name, mapped, editor) or _reached_count(
            own, place(facts, "here"), operand, Schedules.link(units, settings)
        )
        if editor.fortran or not count or len(operand.sections) != 1:
            return None
        whole = f"{name}[0:{count}]"
    part = as_written(site.directive, operand)
    if whole.replace(" ", "") == part.replace(" ", ""):
        return None
    pattern = re.compile(rf"(?<![\w.>%]){re.escape(part)}")
    edits = tuple(
        editor.replace(each, pattern.sub(lambda _: whole, each.text))
        for each in dict.fromkeys(site.directive for site in own.sites)
        if any(as_written(each, o) == part for o in each.operands(*DATA_CLAUSES, "host", "device"))
    )
    return Cure(f"Write `{whole}` in place of `{part}`", edits, "the array is that large")


def _reached_count(own: Procedure, pos: Pos, operand: Operand, schedules: Schedules) -> str | None:
    """As far as the region at `pos` goes, if that depends on a size which the section lacks.

    A loop that goes only a few elements too far more likely has the wrong bound.
    """
    at = own.region_at(pos)
    sites = (site for unit in schedules.linked.units for site in unit.sites)
    if not (site := next((each for each in sites if at and each.symbol == at.symbol), None)):
        return None
    region = Region(site, own.unit.language, schedules)
    variable = next((v for v in region.variables.values() if v.var.name == operand.base), None)
    if not (extent := variable and region.extent(variable)):
        return None
    count = plain_section(ir.integer(0), extent.last)[1]
    sizes = {var.name for var in ir.free_variables(count)}
    return show(count, region.language) if sizes - set(re.findall(r"\w+", operand.text)) else None
