"""Everything that is said of a program before it runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .. import ir
from ..diagnostics import Diagnostic
from ..ir.program import Site
from ..schedule.regions import Region, Schedules
from .data.flow import check_data_flow
from .feedback import data_notes, explain
from .races.loops import check_region
from .routines import implicit_routines


def diagnose(schedules: Schedules, regions: Mapping[Site, Region]) -> Iterator[Diagnostic]:
    linked, settings = schedules.linked, schedules.settings
    advised: set[ir.Routine] = set()
    for site in (site for unit in linked.units for site in unit.sites):
        yield from data_notes(site)
        if region := regions.get(site):
            yield from explain(region)
            yield from implicit_routines(linked, site, advised)
            if settings.check != "none":
                yield from check_region(site, region.facts, _levels(region), linked.sources)
    has_two_copies = settings.device != "multicore" and not settings.managed
    if has_two_copies and settings.check != "none":
        facts = {site: region.facts for site, region in regions.items()}
        yield from check_data_flow(linked.units, facts)


def _levels(region: Region) -> dict[ir.Loop, tuple[str, ...]]:
    """The loops whose iterations may run at once. "vector" marks those that neighbours share."""
    found: dict[ir.Loop, tuple[str, ...]] = dict.fromkeys(region.planner.promised, ("worker",))
    schedules = region.schedules
    for nest in schedules.nests_in(region.body):
        # Under a coalesced loop of workers, an open loop gets lanes only to fill the GPU.
        fills = nest.loops[0] in found and not schedules.linked.named_levels(nest.loops[0])
        fastest = nest.loops[nest.grid.order[-1] if nest.grid else -1]
        apart = tuple(dict.fromkeys("worker" if x == "vector" else x for x in nest.levels))
        for loop in nest.loops:
            found[loop] = nest.levels if loop is fastest and not fills else apart
        if nest.run_by == "worker" and nest.coalesced:
            found |= {inner.loops[0]: () for inner in schedules.nests_in(nest.body)}
    return {loop: levels for loop, levels in found.items() if loop in region.facts.loops}
