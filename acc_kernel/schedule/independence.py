"""Which loops may run in parallel: those that the user calls independent, or analysis proves so."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass

from .. import ir
from ..analysis.region import RegionFacts
from ..analysis.symbolic.counting import covered_loops
from ..analysis.symbolic.ranges import most_trips
from ..ir.loops import all_statements, clauses_of
from .copies import inherited_copies
from .linking import Linked
from .loops import FEW_TRIPS, is_short
from .plan import Nest


@dataclass
class Independence:
    """What is known of the loops in `body`, before any of them has levels."""

    linked: Linked
    facts: RegionFacts
    construct: str  # "parallel", "serial", "kernels" or "routine"
    body: ir.Block
    can_check: Callable[[ir.Expr], bool]  # whether the launcher can evaluate a guard
    conventional: bool = False  # schedule as other compilers do, and not for speed
    strict: bool = False
    # The arrays of which the launcher can test that they overlap no other, and whether the loops
    # now being planned may rely on that.
    testable: Set[ir.Var] = frozenset()
    tests_arrays: bool = False

    def is_asserted(self, loop: ir.Loop) -> bool:
        """Whether its directive promises that its iterations are independent."""
        directive = loop.directive
        if directive is None or directive.all("seq", "auto"):
            return False
        return self.construct != "kernels" or bool(directive.get("independent"))

    def is_proved(self, loop: ir.Loop) -> bool:
        """Whether they are independent, at least under guards that the launcher can test."""
        if loop not in self.facts.loops:
            return False
        facts = self.facts.loops[loop]
        if facts.overlaps and self.tests_arrays:
            return all(var in self.testable for pair in facts.overlaps for var in pair)
        return facts.verdict == "independent" and all(map(self.can_check, facts.guards))

    def is_short(self, loop: ir.Loop) -> bool:
        """Whether it has few trips. With no directive, the loops around it may show that."""
        scope = self.facts.run.loops.get(loop)
        most = most_trips(scope) if scope and not loop.directive else None
        return is_short(loop) or (most is not None and most <= FEW_TRIPS)

    def is_parallel(self, loop: ir.Loop) -> bool:
        if self.construct == "serial" or (clauses_of(loop, "seq")):
            return False
        if self.is_asserted(loop):
            return True
        if loop.directive is None and self.construct != "kernels":
            marked = any(is_marked(s) for s in all_statements(loop.body))
            # Atomic updates of reals give other roundings in another order, which nobody asked for.
            marked |= any(not ir.is_integer(a.target.type) for a in ir.find(loop, ir.Atomic))
            if marked or (not loop.independent and (self.strict or self.construct == "routine")):
                return False
        # Its proof counts on copies that it has only when it is joined to the loop around it.
        done = self.linked.effects(loop.body)
        borrowed = {copy.var for copy in inherited_copies(loop, self.facts, "private")}
        return self.is_proved(loop) and borrowed.isdisjoint(done.writes | done.writes_through)

    def asserted_in(self, nest: Nest) -> set[ir.Loop]:
        """The loops that the user has called independent, with those that they collapse."""
        return {
            covered
            for at, loop in enumerate(nest.loops)
            if loop.directive and self.is_asserted(loop)
            for covered in nest.loops[at : at + covered_loops(loop.directive)]
        }

    def is_coalesced(self, loop: ir.Loop) -> bool:
        """Whether neighbouring iterations touch neighbouring elements."""
        if loop not in self.facts.loops or self.facts.loops[loop].long_strides:
            return False
        # Strides take inner counters to be fixed, but sparse rows each start somewhere else.
        varying = self.linked.effects(loop).writes
        starts = [inner.start for inner in ir.find(loop.body, ir.Loop)]
        return all(
            varying.isdisjoint(ir.free_variables(start))
            or (ir.free_variables(start) == [loop.var] and not ir.find(start, ir.Index))
            for start in starts
        )


def is_marked(statement: ir.Stmt) -> bool:
    """Whether it is a loop whose directive does not say `seq`."""
    directive = statement.directive if isinstance(statement, ir.Loop) else None
    return directive is not None and not directive.get("seq")
