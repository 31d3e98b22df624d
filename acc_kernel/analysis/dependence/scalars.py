"""What a loop does with the scalars from outside it: accumulates, overwrites or carries them."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from ... import ir
from ..symbolic.accesses import Access, LoopScope, depth_of
from ..symbolic.collect import Collector


@dataclass(frozen=True)
class Rules:
    """`shared` scalars are named in a data clause, or outlive the routine."""

    shared: Set[ir.Var]
    keep_shared: bool  # under `parallel`, a shared scalar gets no copies unless a clause says so
    strict: bool
    fortran: bool


@dataclass
class Scalars:
    reductions: dict[ir.Var, str] = field(default_factory=dict)
    privates: set[ir.Var] = field(default_factory=set)
    conditional: set[ir.Var] = field(default_factory=set)
    live_after: set[ir.Var] = field(default_factory=set)
    all_or_none: set[ir.Var] = field(default_factory=set)
    carried: dict[ir.Var, list[Access]] = field(default_factory=dict)
    last_wanted: dict[ir.Var, Access] = field(default_factory=dict)  # a conditional write
    in_memory: list[Access] = field(default_factory=list)  # to be tested as elements are


def accumulator(scope: LoopScope, accesses: Sequence[Access]) -> str | None:
    """The operator, if the loop only accumulates into this variable."""
    root, operators = accesses[0].place.root, set()
    assert root is not None
    for access in accesses:
        written = (s.reduced[root] for s in access.scopes[scope.depth :] if root in s.reduced)
        operators.add(next(written, access.reduces))
    return operators.pop() if len(operators) == 1 else None


def is_overwritten(scope: LoopScope, accesses: Sequence[Access]) -> bool:
    """Whether no iteration reads a value of this scalar that it did not write itself."""
    return all(access.writes or access.defined >= scope.entry for access in accesses)


def _is_in_step(scope: LoopScope, access: Access) -> bool:
    """Whether every iteration of the loop makes the access if any does."""
    return all(depth_of(condition) < scope.depth for condition in access.conditions) and all(
        not inner.jump
        and inner.counter
        and (steps := inner.counter.steps)
        and steps.span
        and steps.span.depth < scope.depth
        for inner in access.scopes[scope.depth :]
    )


class Liveness:
    """Whether a scalar may be read after a loop, before it is written again."""

    def __init__(self, run: Collector, results: Set[ir.Var]) -> None:
        self.loops_back = run.loops_back
        # When each value that the host reads afterwards was last written for certain.
        self.results = {var: run.state.defined.get(var, -1) for var in results}
        # Of the reads that may see one write, the last says all: so for each, and each loop nest.
        self.reads: dict[ir.Var | None, dict[object, Access]] = {}
        for access in run.accesses:
            if access.is_scalar and not access.writes:
                key = access.defined, access.scopes
                self.reads.setdefault(access.place.root, {})[key] = access

    def after(self, scope: LoopScope, var: ir.Var) -> bool:
        if var in self.results and (self.loops_back or self.results[var] < scope.exit):
            return True
        around = [s for s in scope.nest()[:-1] if s.defined.get(var, -1) < scope.exit]
        return any(
            self.loops_back
            or read.defined < scope.exit <= read.time
            or any(read.defined < outer.entry <= read.time < outer.exit for outer in around)
            for read in self.reads.get(var, {}).values()
        )


def classify(
    scope: LoopScope, accesses: Sequence[Access], escaped: Set[ir.Var], live: Liveness, rules: Rules
) -> Scalars:
    """`accesses` are those of the loop to scalars from outside it."""
    found = Scalars()
    by_variable: dict[ir.Var, list[Access]] = {}
    for access in accesses:
        assert access.place.root is not None
        by_variable.setdefault(access.place.root, []).append(access)
    for var, uses in by_variable.items():
        writes = [access for access in uses if access.writes]
        if var in escaped and not writes:
            found.in_memory += uses
        if not writes:
            continue
        if live.after(scope, var):
            found.live_after.add(var)
        if var in scope.reduced:
            continue
        counts = all(access.counts for access in writes)
        ours = counts or var.synthetic or bool(scope.loop.origin)
        kept = rules.keep_shared and var in rules.shared and not ours
        is_reset = not (kept or uses[0].atomic or uses[0].by_name) and is_overwritten(scope, uses)
        if (any(a.atomic for a in uses) and not is_reset) or (var in escaped and not counts):
            found.in_memory += uses
        elif kept or any(access.by_name for access in uses):
            found.carried[var] = uses
        elif (op := accumulator(scope, uses)) and (ours or not rules.strict):
            found.reductions[var] = op
        elif not is_overwritten(scope, uses):
            found.carried[var] = uses
        else:
            found.privates.add(var)
            pointless = len(writes) == len(uses) and not counts
            if scope.defined.get(var, -1) >= scope.entry:
                continue
            if all(_is_in_step(scope, write) for write in writes):
                found.all_or_none.add(var)
            else:
                found.conditional.add(var)
                if var in found.live_after or (var in rules.shared and not counts) or pointless:
                    found.last_wanted[var] = writes[0]
    return found
