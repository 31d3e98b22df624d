"""Everything that is said of a program before it runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .. import ir
from ..analysis.region import RegionFacts
from ..diagnostics import Diagnostic
from ..ir.program import Site
from ..schedule.regions import Region, Schedules
from ..schedule.shards import Shard
from .data.flow import check_data_flow
from .data_notes import data_notes, implicit_data
from .edits import Editor
from .feedback import explain
from .portability import present_device_memory, undeclared_globals
from .privates import check_lost_results
from .races.cures import EditableRegion
from .races.loops import check_region
from .reductions import check_reductions
from .routines import implicit_routines


def diagnose(
    schedules: Schedules,
    regions: Mapping[Site, Region],
    facts: Mapping[Site, RegionFacts],
    shard: Shard,
) -> Iterator[Diagnostic]:
    """Of the shard's own sites, and from the main shard, what is said once in a program."""
    linked, settings = schedules.linked, schedules.settings
    advised: set[ir.Routine] = set()
    told: set[str] = set()
    own_sites = set(shard.sites)
    for outline in (o for unit in linked.units if shard.is_main for o in unit.outlines):
        yield from present_device_memory(outline)
    for site, unit in {site: each for each in linked.units for site in each.sites}.items():
        if site in own_sites:
            yield from data_notes(site)
        if site.body and shard.is_main:
            yield from implicit_routines(linked, site, advised)
            yield from undeclared_globals(linked, site, told)
        if site in own_sites and (region := regions.get(site)):
            for variable in region.variables.values():
                yield from implicit_data(region, variable)
            yield from explain(region)
            if settings.check != "none":
                # A routine's loop is blamed before the run only for the levels that it names.
                parallel = region.concurrency().parallel
                own = {loop: parallel[loop] for loop in parallel if loop in region.facts.loops}
                yield from check_region(site, region.facts, own, linked.sources)
                editor = Editor(linked.sources, unit.language, site.directive)
                editable = EditableRegion(site, region.facts, own, editor)
                yield from check_reductions(editable, unit)
                yield from check_lost_results(editable, unit)
    has_two_copies = settings.device != "multicore" and not settings.managed
    if has_two_copies and settings.check != "none" and shard.followed:
        yield from check_data_flow(linked.units, facts, shard.followed)
