"""What a launcher tells the runtime about a checked kernel, as the C of acc_watch.h."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..analysis.cures import governing
from ..emit.expressions import quoted
from .sites import Nest, Sites


def initializer(*items: object) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def names(label: str, texts: Iterable[str]) -> str:
    return f"static const char *const {label}[] = {initializer(*map(quoted, texts), 0)};"


def _array(type: str, label: str, rows: Sequence[str]) -> str:
    return f"static const {type} {label}[] = {initializer(*rows or ['{0}'])};"


def site_tables(sites: Sites) -> list[str]:
    """The arrays `sites`, `nests` and `loops`."""
    scopes = sites.region.facts.run.loops
    numbers = {loop: number for number, loop in enumerate(scopes)}
    loops = list(dict.fromkeys(level.loop for nest in sites.nests for level in nest))

    def nest_row(nest: Nest) -> str:
        parallel = sum(level.parallel << depth for depth, level in enumerate(nest))
        gang = sum(level.gang << depth for depth, level in enumerate(nest))
        indices = initializer(*(loops.index(level.loop) for level in nest), *[0] * (not nest))
        return initializer(len(nest), parallel, gang, indices)

    loop_rows = [
        initializer(
            quoted("" if loop.var.synthetic else loop.var.name),
            ((loop in scopes and governing(scopes[loop])) or loop).pos.line,
            numbers.get(loop, -1),
        )
        for loop in loops
    ]
    site_rows = [
        initializer(
            *(quoted(site.pos.file), site.pos.line, site.flags),
            *(quoted(site.variable), quoted(site.element), quoted(site.use) if site.use else 0),
            *(site.value, site.varies, site.access),
        )
        for site in sites.sites
    ]
    return [
        _array("acc_site", "sites", site_rows),
        _array("acc_nest", "nests", list(map(nest_row, sites.nests))),
        _array("acc_watched_loop", "loops", loop_rows),
    ]
