"""The races that can be proved before the run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...analysis.concurrency import Levels, governing, open_conflicts
from ...analysis.dependence.conflicts import Conflict
from ...analysis.region import RegionFacts
from ...analysis.symbolic.accesses import Access, LoopScope, depth_of
from ...diagnostics import Diagnostic, Related, Witness
from ...ir.program import Site
from ..coalescing import check_coalescing
from ..edits import Editor
from ..privates import check_privates
from .cures import EditableRegion, race_cures
from .gangs import check_gangs
from .lost_updates import check_lost_updates
from .slots import check_slots
from .witness import Example, describe


def check_region(
    site: Site, facts: RegionFacts, parallel: Levels, sources: Mapping[str, str]
) -> list[Diagnostic]:
    """Finds a region's races, unset private scalars and uncoalesced accesses.

    `parallel` gives the levels of each loop whose iterations run at the same time.
    """
    region = EditableRegion(site, facts, parallel, Editor(sources, facts.language, site.directive))
    found: dict[object, Diagnostic] = {}
    for scope in filter(region.levels, facts.run.counted):
        if not scope.called and facts.loops[scope.loop].verdict == "independent":
            continue
        for conflict in (*open_conflicts(region, scope), *_carried(region, scope)):
            write = conflict.write
            key = write.place.block(), write.pos.line
            if key not in found and not conflict.benign and conflict.example is not None:
                example = Example(conflict.pair, conflict.example, facts.language)
                witness, assumption = example.witness(), example.assumption()
                found[key] = race_between(region, scope, write, conflict.other, witness, assumption)
    races = [*found.values(), *check_slots(region), *check_lost_updates(region)]
    raced = {race.variable for race in races}
    between_gangs = [race for race in check_gangs(region) if race.variable not in raced]
    return [*races, *between_gangs, *check_privates(region), *check_coalescing(region)]


def _carried(region: EditableRegion, scope: LoopScope) -> Iterator[Conflict]:
    """Scalars that only some iterations write, and that all read: `if (a[i]) last = i; use(last)`.

    Where the read has a condition too, only the checked version of the kernel can tell.
    """
    for uses in region.facts.findings(scope).scalars.carried.values():
        write, *others = (access for access in uses if access.writes)
        varying = {a: [c for c in a.conditions if depth_of(c) >= scope.depth] for a in uses}
        if others or not varying[write] or write.scopes[-1] is not scope or scope.called:
            continue
        for read in (access for access in uses if not access.writes and not varying[access]):
            yield Conflict(scope, write, read, "scalar", int(region.facts.rules.fortran))


def race_between(
    region: EditableRegion,
    scope: LoopScope,
    write: Access,
    other: Access,
    witness: Witness,
    assumption: str = "",
) -> Diagnostic:
    directive, name = governing(scope), scope.loop.var.name
    message = (
        f"{describe(witness)}{assumption}. "
        f"The iterations of the `{name}` loop run at the same time, in no fixed order."
    )
    verb = "writes" if other.writes else "reads"
    related = [Related(other.pos, f"The other iteration {verb} `{region.show(other.expr)}` here.")]
    related += [
        Related(access.expr.pos, f"`{access.call.name}` accesses `{write.name}` here.")
        for access in dict.fromkeys((write, other))
        if access.call and access.expr.pos.line
    ]
    if directive is not None:
        related.append(Related(directive.pos, f"This makes the `{name}` loop parallel."))
    cures = race_cures(region, scope, write, other)
    return Diagnostic(
        "race", "warning", write.pos, message, write.name, tuple(related), cures, witness
    )
