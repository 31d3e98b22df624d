"""What a directive's kernels write of an array for every input, as opposed to in one run."""

from __future__ import annotations

from .. import ir
from ..analysis.memory.footprints import HostScalars
from ..analysis.memory.spans import Range, Span, contains
from ..analysis.region import RegionFacts
from ..ir.directives import DATA_CLAUSES
from ..ir.host import At, Jump, flattened, sites_in
from ..ir.program import Site
from . import sections
from .host_use import changed_names
from .run import Run


def _facts(run: Run, site: Site) -> RegionFacts | None:
    """None if the region may not run on the device, or has an access that we cannot attribute."""
    if site.body is None or site.directive.all("if", "self"):
        return None
    facts = run.facts(site)
    return None if None in facts.by_root else facts


def leaves_alone(run: Run, site: Site, name: str) -> bool:
    """Whether this compute construct surely writes nothing of the array."""
    facts, var = _facts(run, site), sections.variable(site, name)
    uses = facts.by_root.get(var, []) if facts and var else []
    return bool(uses) and not any(access.writes for access in uses)


def fills(run: Run, site: Site, name: str) -> bool:
    """Whether all that the directive maps is written by its first kernel, before it is read."""
    var = sections.variable(site, name)
    if var is None or (region := _first_user(run, site, var)) is None:
        return False
    if (facts := _facts(run, region)) is None:
        return False
    uses = facts.by_root.get(var, [])
    if not uses or not uses[0].writes or any(use.place != uses[0].place for use in uses):
        return False
    scalars = HostScalars(facts.language == "fortran")
    written = next((f.span for f in scalars.region(facts) if f.key == (var, ()) and f.writes), None)
    if written is None or written.fill != "all":
        return False
    named = [each for each in site.directive.operands(*DATA_CLAUSES) if each.var is var]
    if not named and isinstance(var.type, ir.Pointer):
        return True  # the new clause names just what is written
    given = scalars.section(named[0]).ranges if named else ()
    whole = _bounds(scalars, var)
    mapped = [mine if any(mine) else own for mine, own in zip(given, whole, strict=False)]
    mapped += [*given[len(mapped) :], *whole[len(mapped) :]]
    return len(mapped) == len(written.ranges) and contains(written, Span(tuple(mapped)))


def _first_user(run: Run, site: Site, var: ir.Var) -> Site | None:
    """The site itself; or the first directive inside it that uses the array, if it always runs."""
    if site.body or (place := run.place(site)) is None:
        return site
    outline, at = place
    users = [
        inner
        for inner in sites_in(at.body)
        if any(getattr(each, "var", None) is var for each in inner.inputs())
    ]
    for count, step in enumerate(at.body):
        if users and isinstance(step, At) and step.site is users[0]:
            sizes = {each.var.name for each in step.site.captures}
            is_steady = sizes.isdisjoint(changed_names(run, outline, at.body[:count]))
            is_reached = not any(isinstance(s, Jump) for s in flattened(at.body[:count]))
            return step.site if is_steady and is_reached else None
    return None


def _bounds(scalars: HostScalars, var: ir.Var) -> list[Range]:
    """Those of the whole array, the slowest dimension first."""
    found: list[Range] = []
    type = var.type
    if isinstance(type, ir.View):
        for dim in reversed(range(type.rank)):
            low, count = (scalars.of(ir.Bound(ir.ref(var), dim, w)) for w in ("lower", "extent"))
            found.append((low, low and count and low + count - 1))
    while isinstance(type, ir.Array):
        for each in reversed(type.dims):
            low, count = scalars.of(each.lower), scalars.of(each.extent)
            found.append((low, low and count and low + count - 1))
        type = type.element
    return found
