"""Which loops of a `parallel` region may have a `gang` that the user did not write.

All the gangs run the code around such a loop, each with its own private variables, and none waits
for another. Here each gang would be left with only a part of `s`, so the region gets one gang:

    for (t = 0; t < n; t++) {
      double s = 0;
      #pragma acc loop reduction(+:s)
      for (i = 0; i < n; i++) s += a[t][i];
      r[t] = s;
    }

The specification lets an open, independent loop have gangs. A race that follows from that is the
program's own: where it can be shown, the gangs stay, and the user is warned.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from .. import ir
from ..analysis.concurrency import Concurrency, gang_loop, has_one_gang, is_gang_private
from ..analysis.dependence.causes import index_arrays
from ..analysis.dependence.equations import Pair
from ..analysis.dependence.solver import may_meet
from ..analysis.gang_races import gang_races
from ..analysis.symbolic.accesses import Access, LoopScope
from ..analysis.symbolic.state import may_touch
from ..ir.program import Site
from .levels import Planner
from .plan import Nest

_MOST_PROOFS = 200  # pairs of accesses put to the solver; any further pair may meet


class GangChoice:
    """Judges a plan in which every loop that could take gangs has them."""

    def __init__(self, site: Site, planner: Planner, nests: Sequence[Nest]) -> None:
        self.site, self.planner, self.facts = site, planner, planner.facts
        self.run, linked = planner.facts.run, planner.linked
        levels = {loop: nest.levels for nest in nests for loop in nest.loops}
        self.analysed = Concurrency(site, self.facts, levels)
        self.chosen = {
            self.run.loops[nest.loops[0]]: nest
            for nest in nests
            if "gang" in nest.levels and "gang" not in linked.named_levels(nest.loops[0])
        }
        self.reduced = site.directive.variables("reduction")
        inner = {label for scope in self.chosen for label in ir.find(scope.loop, ir.Label)}
        # Whether a `goto` may lead to one of those loops again.
        self.loops_back = self.run.loops_back and set(ir.find(planner.body, ir.Label)) != inner
        self._proofs = 0

    def withheld(self) -> tuple[set[ir.Loop], str]:
        """The loops that must do without gangs and, if that leaves the region one gang, why."""
        directive, planner = self.site.directive, self.planner
        if not self.chosen or directive.openmp or has_one_gang(directive):
            return set(), ""
        named = planner.linked.named_levels
        promised = all(planner.is_asserted(s.loop) and not named(s.loop) for s in self.chosen)
        if not directive.get("num_gangs") and planner.named_inside(planner.body) > 0:
            reason = self._objection(promised)
            return set(ir.find(planner.body, ir.Loop) if reason else ()), reason
        # The gangs exist in any case, and each will repeat a loop that they do not share.
        repeated = [
            scope.loop
            for scope in self.chosen
            if self._is_for_each_gang(scope) or (named(scope.loop) and self._objection(False))
        ]
        return {loop for outer in repeated for loop in ir.find(outer, ir.Loop)}, ""

    def _objection(self, promised: bool) -> str:
        """What gangs would break, if anything. `promised`: all the loops are plain `loop`s."""
        results = (reason for scope in self.chosen for reason in self._private_results(scope))
        if not promised:
            repeated = chain(self._repeated_effects(), self._repeated_totals())
            return next(chain(results, repeated, self._orderings(False)), "")
        if reason := next(results, ""):
            return reason
        reason = next(self._orderings(True), "")
        return "" if reason and any(gang_races(self.analysed)) else reason

    def _repeated_totals(self) -> Iterator[str]:
        """The host gets what a lone gang accumulates, and nothing of what several each do."""
        for access in self.run.accesses:
            is_hosts = access.is_scalar and access.place.root not in self.run.homes
            if is_hosts and access.writes and access.reduces and not self._loop_of(access):
                if self._is_private(access):
                    yield f"line {access.pos.line} adds to `{access.name}` outside those loops"

    def _inside(self, scope: LoopScope) -> list[Access]:
        """The loop's accesses to storage that was there before it."""
        return [a for a in self.run.accesses[scope.entry : scope.exit] if a.home < scope.depth]

    def _loop_of(self, access: Access) -> LoopScope | None:
        return next((scope for scope in access.scopes if scope in self.chosen), None)

    def _is_private(self, access: Access) -> bool:
        root = access.place.root
        if root in self.reduced:
            return False
        if access.is_scalar and root not in self.facts.rules.shared:
            return not access.atomic or is_gang_private(self.analysed, access)
        return access.counts or is_gang_private(self.analysed, access)

    def _is_for_each_gang(self, scope: LoopScope) -> bool:
        """Whether each gang needs all its results, and can have them by running all of it."""
        stores = [access for access in self._inside(scope) if access.writes]
        totals = {copy.var for copy in self.chosen[scope].copies if copy.op}
        if not totals <= self.planner.gang_private or not all(map(self._is_private, stores)):
            return False
        # Gangs that pool what they have found are meant to have a part each.
        pools = any(
            access.writes and (access.atomic or access.place.root in self.reduced)
            for access in self.run.accesses[scope.exit :]
            if not gang_loop(self.analysed, access)
        )
        external = self.planner.linked.effects(scope.loop).external
        return not (pools or external) and any(self._private_results(scope))

    def _private_results(self, scope: LoopScope) -> Iterator[str]:
        """What a loop leaves in a gang's own variables, and the region then uses."""
        nest = self.chosen[scope]
        first = scope.nest()[0].entry if not self.loops_back else 0
        around = [*self.run.accesses[first : scope.entry], *self.run.accesses[scope.exit :]]
        live, line = self.facts.loops[scope.loop].live_after, scope.loop.pos.line
        totals = {copy.var for copy in nest.copies if copy.op} - self.reduced
        counters = {loop.var for loop in nest.loops}
        for store in (access for access in self._inside(scope) if access.writes):
            root = store.place.root
            var = self.run.originals.get(root, root) if root else None
            others = [access for access in around if access.place.root is root]
            if var in totals:
                # The total of all gangs exists only when the kernel ends.
                used = any(not (a.reduces or self._reduces(a)) for a in others)
            elif not self._is_private(store) or var in counters:
                used = False
            elif store.is_scalar:
                used = store.atomic or (var in live and any(not a.writes for a in others))
            else:
                used = store.atomic or any(not access.writes for access in others)
            if used:
                yield f"it uses what the loop of line {line} leaves in `{store.name}`"

    def _reduces(self, access: Access) -> bool:
        loop = self._loop_of(access)
        return loop is not None and access.place.root in loop.reduced

    def _repeated_effects(self) -> Iterator[str]:
        """What every gang would do, though the program asks for it once."""
        for pos, scopes in self.run.output:
            if self.chosen.keys().isdisjoint(scopes):
                yield f"line {pos.line} prints outside the parallel loops"
        for access in self.run.accesses:
            if access.writes and not self._loop_of(access) and not self._is_private(access):
                yield f"line {access.pos.line} changes `{access.name}` outside the parallel loops"

    def _orderings(self, promised: bool) -> Iterator[str]:
        """The stores of one pass of a loop that another pass, or other code, may depend on."""
        passes = [scope for scope in self.chosen if scope.parent or self.loops_back]
        if len(self.chosen) == 1 and not passes:
            (only,) = self.chosen
            if all(a.is_scalar or only in a.scopes for a in self.run.accesses):
                return
        distinct = {
            (access.place, access.writes, access.scopes, access.conditions): access
            for access in self.run.accesses
            if not self._is_private(access) and not self._is_total(access)
        }
        for store in (access for access in distinct.values() if access.writes):
            mine = self._loop_of(store)
            for other in distinct.values() if mine else ():
                if self._loop_of(other) is mine and mine not in passes:
                    continue
                if promised and self._is_left_to_the_user(store, other):
                    continue
                if may_touch(store, other, self.facts.rules.fortran) and self._meet(store, other):
                    yield f"the order of its accesses to `{store.name}` may matter"

    def _is_total(self, access: Access) -> bool:
        loop = self._loop_of(access)
        copies = self.chosen[loop].copies if loop else ()
        root = access.place.root
        return root in self.reduced or any(copy.op and copy.var is root for copy in copies)

    @staticmethod
    def _is_left_to_the_user(store: Access, other: Access) -> bool:
        """Different pointers are taken to differ, and index arrays are watched at the launch."""
        if store.place.block() != other.place.block() or (store.atomic and other.atomic):
            return True
        return bool(index_arrays(store, 1) or index_arrays(other, 1))

    def _meet(self, store: Access, other: Access) -> bool:
        """Whether two gangs may make these accesses to one element."""
        self._proofs += 1
        if store.place.block() != other.place.block() or self._proofs > _MOST_PROOFS:
            return True
        mine = self._loop_of(store)
        if mine and mine is self._loop_of(other) and not self.loops_back:
            if store.place == other.place and self._stays_with_its_gang(store, mine):
                return False
            if all(self._carries_nothing(outer, store) for outer in mine.nest()[:-1]):
                return False
        pair = Pair(store, other, 1)
        equations = pair.equations()
        return bool(pair.guards) or pair.rows_may_alias() or may_meet(pair, equations, None)

    def _stays_with_its_gang(self, access: Access, loop: LoopScope) -> bool:
        """Every pass has the same bounds and elements, so it gives each to the same gang."""
        values = list(access.place.polys())
        for scope in access.scopes[loop.depth - 1 :]:
            steps = scope.counter.steps if scope.counter else None
            if not (steps and steps.step and steps.span):
                return False
            values += [steps.start, steps.step, steps.span]
        atoms = (atom for value in values for atom in value.all_atoms())
        return access.place.exact and all(
            atom.depth == 0 or (atom.op == "counter" and atom.depth >= loop.depth) for atom in atoms
        )

    def _carries_nothing(self, loop: LoopScope, access: Access) -> bool:
        if not isinstance(loop.statement, ir.Loop):
            return False
        found = self.facts.findings(loop).dependences
        blocks = (conflict.write.place.block() for conflict in found.conflicts)
        guarded = (each.place.block() for each in found.guarded)
        return not access.is_scalar and access.place.block() not in (*blocks, *guarded)
