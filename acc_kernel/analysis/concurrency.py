"""Which accesses of a scheduled region may be made at the same time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .. import ir
from ..ir.directives import Directive
from ..ir.loops import clauses_of
from ..ir.program import Site
from ..ir.show import show
from .dependence.conflicts import Conflict
from .region import RegionFacts
from .symbolic.accesses import Access, LoopScope
from .symbolic.counting import directives_over

Levels = Mapping[ir.Loop, tuple[str, ...]]


@dataclass(frozen=True)
class Concurrency:
    """A region's facts, with the levels of each loop whose iterations run at the same time."""

    site: Site
    facts: RegionFacts
    parallel: Levels

    def levels(self, scope: LoopScope) -> tuple[str, ...]:
        loop = scope.statement
        if not isinstance(loop, ir.Loop):
            return ()
        if scope.called:
            named = clauses_of(loop, "gang", "worker", "vector")
            return tuple(clause.name for clause in named) or self.parallel.get(loop, ())
        return self.parallel.get(loop, ())

    def show(self, expr: ir.Expr) -> str:
        return show(expr, self.facts.language)


def governing(scope: LoopScope) -> Directive | None:
    """The directive that applies to a loop: its own, or the one that collapses it."""
    return next(reversed(list(directives_over(scope))), None)


def is_gang_private(region: Concurrency, access: Access) -> bool:
    """Whether each gang of a `parallel` region has its own copy of what is accessed."""
    directive, root = region.site.directive, access.place.root
    if directive.name != "parallel":
        return False
    named = directive.variables("private", "firstprivate", "reduction")
    return root in named or (root in region.facts.run.homes and not access.place.follows)


def gang_loop(region: Concurrency, access: Access) -> LoopScope | None:
    """The loop around the access that is shared among gangs, if there is one."""
    if access.call and access.call.directive and access.call.directive.get("gang"):
        return next((s for s in access.scopes if s.called), None)
    return next((s for s in access.scopes if "gang" in region.levels(s)), None)


def has_one_gang(directive: Directive) -> bool:
    clause = directive.get("num_gangs")
    return clause is not None and all(ir.constant_of(a.expr) == 1 for a in clause.arguments)


def open_conflicts(region: Concurrency, scope: LoopScope) -> Iterator[Conflict]:
    """The loop's conflicts, in memory or scalars, that no private copy or reduction removes."""
    found, lowest = region.facts.findings(scope), int(region.facts.rules.fortran)
    conflicts = list(found.dependences.conflicts)
    for var, uses in found.scalars.carried.items():
        write = next(access for access in uses if access.writes)
        reads = [access for access in uses if not access.writes]
        if var in region.facts.rules.shared or any(access.by_name for access in uses):
            uniform = all(a.value_depth < scope.depth for a in uses if a.writes)
            if reads and not (uniform and uses[0] is write):
                conflicts.append(Conflict(scope, write, reads[0], "scalar", lowest))
            elif not reads:
                conflicts.append(Conflict(scope, write, write, "element", lowest))
        elif not uses[0].writes and not scope.called:
            conflicts.append(Conflict(scope, write, uses[0], "scalar", lowest))
    reduced = region.site.directive.variables("reduction")
    for conflict in conflicts:
        own = region.levels(scope) == ("gang",) and is_gang_private(region, conflict.write)
        if not own and conflict.write.place.root not in reduced:
            yield conflict
