"""What a launcher tells the runtime about a checked kernel, as the C of acc_watch.h."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...analysis.concurrency import governing
from ..expressions import quoted
from .sites import AccessSites, EnclosingLoop, LoopStack


def initializer(*items: object) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def names(label: str, texts: Iterable[str]) -> str:
    return f"static const char *const {label}[] = {initializer(*map(quoted, texts), 0)};"


def _array(type: str, label: str, rows: Sequence[str]) -> str:
    return f"static const {type} {label}[] = {initializer(*rows or ['{0}'])};"


def site_tables(sites: AccessSites) -> list[str]:
    """The arrays `sites`, `nests` and `loops`."""
    counted = sites.region.facts.run.counted
    numbers: dict[object, int] = {scope.statement: k for k, scope in enumerate(counted)}
    loops = list(dict.fromkeys(level for nest in sites.nests for level in nest))

    def nest_row(nest: LoopStack) -> str:
        parallel = sum(level.parallel << depth for depth, level in enumerate(nest))
        gang = sum(level.gang << depth for depth, level in enumerate(nest))
        indices = initializer(*map(loops.index, nest)) if nest else "{0}"
        return initializer(len(nest), parallel, gang, indices)

    def loop_row(level: EnclosingLoop) -> str:
        number = numbers.get(level.statement, -1)
        made_parallel = (number >= 0 and governing(counted[number])) or level.statement
        name = level.var.name if level.var and not level.var.synthetic else ""
        return initializer(quoted(name), made_parallel.pos.line, number)

    site_rows = [
        initializer(
            *(quoted(site.pos.file), site.pos.line, site.flags),
            *(quoted(site.variable), quoted(site.element), quoted(site.use) if site.use else 0),
            *(site.value, site.varies, site.access, site.floor),
        )
        for site in sites.sites
    ]
    return [
        _array("acc_site", "sites", site_rows),
        _array("acc_nest", "nests", list(map(nest_row, sites.nests))),
        _array("acc_watched_loop", "loops", list(map(loop_row, loops))),
    ]
