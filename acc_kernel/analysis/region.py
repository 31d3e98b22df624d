"""The entry to analysis: the facts of a compute region or of a routine.

`symbolic/` lists the accesses. For each loop, `dependence/` then sorts out the scalars, and tests
the rest. A loop is analysed when it is first asked about.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

from .. import ir
from ..ir.program import Site
from .dependence.causes import conflict_causes, jump_cause, scalar_cause
from .dependence.conflicts import Dependences, find_dependences
from .dependence.scalars import Liveness, Rules, Scalars, classify
from .effects import EffectTable
from .facts import Cause, Extent, LoopFacts
from .memory.extents import find_extent, neighbours, stride_of
from .origins import Origins
from .symbolic.accesses import Access, LoopScope
from .symbolic.collect import Surroundings, collect
from .symbolic.reductions import SECOND_RUN, is_certain


@dataclass(frozen=True)
class Findings:
    """What lies behind a loop's facts."""

    scope: LoopScope
    scalars: Scalars
    memory: list[Access]  # its accesses to memory that the iterations share
    dependences: Dependences


class RegionFacts:
    """`run` has the accesses of a region or routine, and `loops` the facts of each loop."""

    def __init__(
        self,
        body: ir.Block,
        effects: EffectTable,
        language: ir.Language,
        rules: Rules,
        around: Surroundings,
    ) -> None:
        self.language = language
        self.rules = rules
        self.run = collect(body, effects, rules.fortran, around)
        self._body, self._around = body, around
        self.loops: Mapping[ir.Loop, LoopFacts] = _Loops(self)
        self._live = Liveness(self.run, frozenset())
        self._findings: dict[LoopScope, Findings] = {}
        # An access that we cannot attribute may be through a copy of one of these.
        self._stored_pointers = effects(body).writes_through | effects(body).writes
        self._outlives: Set[ir.Var] = self.run.aliased

    def hand_over(self, results: Set[ir.Var]) -> None:
        """Names the scalars that the host reads afterwards, before any loop is asked about."""
        assert not self._findings
        self._live = Liveness(self.run, results)

    @cached_property
    def by_root(self) -> dict[ir.Var | None, list[Access]]:
        """The accesses to each variable's memory, from which its extent is worked out.

        `const int &n` may name an element of the array that it measures, which orders the loop.
        The array's size is still taken from the value that `n` has as the region starts.
        """
        run, integers = self.run, [var for var in self.run.aliased if ir.is_integer(var.type)]
        if integers and all(var.reference or var.selector for var in integers):
            around = replace(self._around, in_memory={})
            run = collect(self._body, run.effects, run.fortran, around)
        found: dict[ir.Var | None, list[Access]] = {}
        for access in run.accesses:
            if not access.is_scalar:
                found.setdefault(access.place.root, []).append(access)
        return found

    def extent(self, var: ir.Var) -> Extent | None:
        """The part of an array that the region reaches, or None if the subscripts do not tell."""
        if not isinstance(var.type, ir.Pointer | ir.Array | ir.View):
            return None
        if None in self.by_root and var in self._stored_pointers:
            return None
        return find_extent(self.by_root.get(var, []))

    def findings(self, scope: LoopScope) -> Findings:
        """Tests the loop's scalars and memory, the first time that it is asked about."""
        if scope not in self._findings:
            inside = self.run.accesses[scope.entry : scope.exit]
            shared = [access for access in inside if access.home < scope.depth]
            named = [access for access in shared if access.is_scalar]
            reached = {
                var for var, by in self.run.reaching.items() if any(scope in a.scopes for a in by)
            }
            scalars = classify(scope, named, self.run.escaped | reached, self._live, self.rules)
            memory = [a for a in shared if not a.is_scalar and a.place.root not in scope.reduced]
            tested = [] if scope.loop.origin and scope.loop.independent else memory
            found = find_dependences(scope, tested + scalars.in_memory, self.rules.fortran)
            self._findings[scope] = Findings(scope, scalars, memory, found)
        return self._findings[scope]

    def _causes(self, found: Findings) -> Iterator[tuple[Cause, bool]]:
        """The reasons for a loop to stay sequential, each with whether it is certain."""
        scope, loop = found.scope, found.scope.loop
        if loop.origin == SECOND_RUN:
            yield Cause(None, loop.pos, "the order matters after a NaN"), False
            return
        if scope.jump is not None:
            yield jump_cause(scope.jump, self.language), True
        if (bound := scope.moving_bound) is not None:
            yield Cause(bound.name, loop.pos, f"it changes its own bound `{bound.name}`"), True
        for var, uses in found.scalars.carried.items():
            yield (
                scalar_cause(scope, uses, var in self.rules.shared and self.rules.keep_shared),
                True,
            )
        if not (self._is_promised(scope) or scope.loop.origin):
            yield from ((cause, False) for cause in self._ordered_reductions(found))
        for var, write in found.scalars.last_wanted.items():
            message = f"only some iterations write `{var.name}`, and its last value is wanted"
            yield Cause(var.name, write.pos, message), True
        if read := next(filter(_is_in_a_header, found.dependences.guarded), None):
            yield Cause(read.name, read.pos, f"it may change a bound in `{read.name}`"), False
        for conflict in found.dependences.conflicts:
            yield from (
                (cause, conflict.sure) for cause in conflict_causes(conflict, self.language)
            )
        if pos := next((pos for pos, scopes in self.run.output if scope in scopes), None):
            yield (
                Cause(None, pos, f"line {pos.line} prints, and the order of output matters"),
                False,
            )

    def _is_promised(self, scope: LoopScope) -> bool:
        return scope.is_promised(self._around.in_kernels)

    def _leaves_order_open(self, scope: LoopScope, var: ir.Var) -> bool:
        """A promise says nothing of a variable that each iteration has to itself."""
        if var in scope.reduced:
            return True
        return self._is_promised(scope) and var in self.findings(scope).scalars.reductions

    def _ordered_reductions(self, found: Findings) -> Iterator[Cause]:
        """The accumulations that a reduction would give another meaning."""
        scope = found.scope
        for var, op in found.scalars.reductions.items():
            writes = [
                access
                for access in self.run.accesses[scope.entry : scope.exit]
                if access.writes and access.place.root is var
                if not any(self._leaves_order_open(s, var) for s in access.scopes)
            ]
            why = next((write.ordered for write in writes if write.ordered), None)
            is_truth = var in scope.truths or var in self._around.origins.truths
            if writes and op in ("&&", "||") and not (is_truth or ir.is_logical(var.type)):
                if not any(is_certain(scope, write) for write in writes):
                    why = why or f"a reduction makes `{var.name}` 0 or 1 even if nothing updates it"
            if why:
                cure = f"if that does not matter, add `reduction({op}:{var.name})`"
                yield Cause(var.name, writes[0].pos, f"{why}; {cure}")

    def _facts(self, loop: ir.Loop) -> LoopFacts:
        found = self.findings(self.run.loops[loop])
        scope, scalars = found.scope, found.scalars
        causes = [(c, sure) for c, sure in self._causes(found) if sure or not loop.independent]
        privates, live = set(scalars.privates), set(scalars.live_after)
        if (counter := scope.variable) is not None and not loop.declares:
            if self.run.homes.get(counter, 0) < scope.depth:
                privates.add(counter)
                live |= {counter} if self._live.after(scope, counter) else set()
        live |= {var for var in (*privates, *scalars.reductions) if var in self._outlives}
        strides = [
            1 if neighbours(a, scope) else stride_of(a, scope) for a in found.memory if a.place.path
        ]

        def named(variables: Set[ir.Var]) -> frozenset[ir.Var]:
            return frozenset(self.run.originals.get(var, var) for var in variables)

        return LoopFacts(
            "dependent" if any(s for _, s in causes) else "unknown" if causes else "independent",
            tuple(dict.fromkeys(cause for cause, _ in causes)),
            {self.run.originals.get(var, var): op for var, op in scalars.reductions.items()},
            named(privates),
            named(scalars.conditional),
            named(live),
            () if causes or loop.independent else tuple(found.dependences.guards),
            unit_strides=strides.count(1) + strides.count(2),
            long_strides=sum(stride not in (0, 1) for stride in strides),
            all_or_none=named(scalars.all_or_none),
            overlaps=self._overlaps(found) if causes else (),
        )

    def _overlaps(self, found: Findings) -> tuple[tuple[ir.Var, ir.Var], ...]:
        """The pairs of arrays that may overlap, if the loop is independent where none does."""
        dependences = found.dependences
        others = [conflict for conflict in dependences.conflicts if conflict.kind != "alias"]
        apart = replace(found, dependences=replace(dependences, conflicts=others))
        if dependences.guards or any(self._causes(apart)):
            return ()
        pairs: dict[tuple[ir.Var, ir.Var], None] = {}
        for both in dependences.aliases:
            write, other = (a.place.root if a.is_direct and a.place.path else None for a in both)
            if write is None or other is None or any(map(_is_in_a_header, both)):
                return ()
            pairs[write, other] = None
        return tuple(pairs)


def _is_in_a_header(access: Access) -> bool:
    """Whether it reads a loop's bound, which a nest does once even after a launch's test fails."""
    return isinstance(access.statement, ir.Loop) and not access.writes


class _Loops(Mapping[ir.Loop, LoopFacts]):
    def __init__(self, region: RegionFacts) -> None:
        self._region = region
        self._known: dict[ir.Loop, LoopFacts] = {}

    def __getitem__(self, loop: ir.Loop) -> LoopFacts:
        if loop not in self._known:
            self._known[loop] = self._region._facts(loop)
        return self._known[loop]

    def __iter__(self) -> Iterator[ir.Loop]:
        return iter(self._region.run.loops)

    def __len__(self) -> int:
        return len(self._region.run.loops)


def analyse_region(
    site: Site,
    effects: EffectTable,
    shared: Set[ir.Var],
    language: ir.Language,
    strict: bool,
    origins: Origins | None = None,
) -> RegionFacts:
    """The facts of a compute construct. A data clause makes the `shared` scalars so."""
    assert site.body is not None
    reduced = site.directive.variables("reduction")
    keep = site.directive.name == "parallel"
    rules = Rules(frozenset(shared) - reduced, keep, strict, language == "fortran")
    in_kernels = site.directive.name == "kernels"
    copied = site.directive.variables("private", "firstprivate")
    in_memory = {
        c.var: c.owner is not None
        for c in site.captures
        if isinstance(c.var.type, ir.Scalar) and (in_kernels or c.owner or c.var in shared)
        if not (c.by_value or c.var.constant or c.var.optional or c.var in copied | reduced)
    }
    around = Surroundings(origins or Origins(), in_memory, in_kernels)
    return RegionFacts(site.body, effects, language, rules, around)


def analyse_routine(routine: ir.Routine, effects: EffectTable) -> RegionFacts:
    """Facts that hold for any call: what is passed by reference may be read afterwards."""
    outlive = {p for p in routine.params if p.by_reference} | set(effects.outer_variables(routine))
    rules = Rules(outlive, False, False, routine.language == "fortran")
    facts = RegionFacts(routine.body, effects, routine.language, rules, Surroundings())
    facts._outlives = outlive
    return facts
