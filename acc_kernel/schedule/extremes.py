"""Loops that keep an extreme as the usual `MAX` macro does.

In `m = m > x ? m : x` a NaN replaces `m`, and the next `x` replaces the NaN. No reduction does
that, but without a NaN it is a plain maximum. So the loop counts a NaN as infinite, and is run
again in order if its result is:

    for (...) m = std::max(m, std::min(INFINITY, x));
    if (m == INFINITY || m != m) for (...) m = m > x ? m : x;

The second run needs no earlier value of `m`: a NaN discards it, and if there is none, infinity is
right. A result that is a NaN is the value that `m` started with.

A loop that would compute other values when run again is left as it is, and stays sequential.
So is one that a trial schedule leaves to one thread anyway, where two runs would only be slower.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import reduce

from .. import ir
from ..analysis.origins import find_origins
from ..analysis.region import RegionFacts, analyse_region
from ..analysis.symbolic.accesses import Access, LoopScope
from ..analysis.symbolic.reductions import SECOND_RUN, accumulation
from ..analysis.symbolic.state import may_touch
from ..diagnostics import BuildError
from ..ir.loops import directives_in, statements
from ..ir.program import Site, Unit
from .linking import Linked


def with_second_runs(
    units: Sequence[Unit], shared_loops: Callable[[Sequence[Unit], Site], Set[ir.Loop]]
) -> Sequence[Unit]:
    """`shared_loops` schedules a site of these units, and gives the loops that have levels."""
    pairs = {site: _pairs(site, unit, units) for unit in units for site in unit.sites}
    if not any(pairs.values()):
        return units
    tried = {site: _with_pairs(site, own) for site, own in pairs.items()}
    trial = [unit.with_sites(tried) for unit in units]
    kept = {}
    for site in filter(pairs.get, pairs):
        shared = shared_loops(trial, tried[site])
        useful = {
            loop: pair
            for loop, pair in pairs[site].items()
            if not shared.isdisjoint(ir.find(pair, ir.Loop))
        }
        kept[site] = _with_pairs(site, useful)
    return [unit.with_sites(kept) for unit in units]


def _with_pairs(site: Site, pairs: Mapping[ir.Loop, ir.Block]) -> Site:
    def visit(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Loop) and node in pairs:
            return pairs[node]
        return ir.map_children(node, visit) if isinstance(node, ir.Stmt) else node

    return replace(site, body=ir.map_children(site.body, visit)) if site.body and pairs else site


def _updates(code: ir.Stmt) -> dict[ir.Assign, tuple[str, ir.Expr]]:
    """The assignments in which a NaN replaces the extreme: the operator, and the new value."""
    return {
        node: (found.op, found.candidate)
        for node in ir.find(code, ir.Assign)
        if isinstance(node.target, ir.Ref) and node.type in (ir.FLOAT, ir.DOUBLE)
        if isinstance(node.value, ir.Conditional | ir.Cast | ir.Intrinsic)
        if (found := accumulation(node)) and found.takes_nan and found.candidate
    }


def _pairs(site: Site, unit: Unit, units: Sequence[Unit]) -> dict[ir.Loop, ir.Block]:
    """The outermost loops that can be run twice, each with the code for both runs."""
    if site.body is None or site.directive.name == "serial" or not _updates(site.body):
        return {}
    linked = Linked(units)
    try:
        linked.reached(site.body)
    except BuildError:
        return {}  # scheduling refuses it, along with the faults of the other regions
    origins = find_origins(site, units, linked.effects)
    facts = analyse_region(site, linked.effects, set(), unit.language, False, origins)

    reduced = site.directive.variables("reduction")  # the test between the runs may not read these

    def search(node: ir.Stmt) -> Iterator[tuple[ir.Loop, ir.Block]]:
        if isinstance(node, ir.Loop) and node in facts.loops and _updates(node):
            scope = facts.run.loops[node]
            is_open = not scope.is_promised(site.directive.name == "kernels")
            if (
                is_open
                and reduced.isdisjoint(_extremes(node, facts))
                and _can_run_twice(scope, facts)
            ):
                yield node, _twice(node, facts)
                return
        for child in statements(node):
            yield from search(child)

    return dict(search(site.body))


def _can_run_twice(scope: LoopScope, facts: RegionFacts) -> bool:
    """Whether only its extremes keep it sequential, and a second run changes nothing else."""
    loop, own = scope.loop, facts.loops[scope.loop]
    extremes = set(_extremes(loop, facts))
    if not extremes or any(d.all("private", "reduction", "seq") for d in directives_in(loop)):
        return False
    if own.verdict != "unknown" or {c.variable for c in own.causes} != {v.name for v in extremes}:
        return False
    if ir.find(loop, ir.Label) or not _has_lasting_bounds(loop, facts):
        return False
    for access in facts.run.accesses[scope.entry : scope.exit]:
        root = access.place.root
        var = root and facts.run.originals.get(root, root)
        if var and var in (*own.privates, *own.reductions) and access.is_scalar:
            if access.expr != ir.ref(var):
                return False  # by this other name, the second run would reach the original
            if access.writes and var in extremes and not access.ordered:
                return False  # `if (x > m)` goes on from the value that `m` started with
    memory = facts.findings(scope).memory
    header = [a for a in facts.run.accesses if a.statement is loop and not a.is_scalar]
    writes = [access for access in memory if access.writes]
    return not any(access.atomic for access in memory) and all(
        _comes_after(read, write)
        for read in (*header, *memory)
        for write in writes
        if not read.writes and may_touch(write, read, fortran=False)
    )


def _has_lasting_bounds(loop: ir.Loop, facts: RegionFacts) -> bool:
    """Whether the first run leaves the variables in its bounds as they were."""
    effects, bounds = facts.run.effects, (loop.start, loop.stop, loop.step)
    changed = effects(loop).writes | {loop.var}
    return all(effects(b).pure and changed.isdisjoint(effects(b).reads) for b in bounds)


def _comes_after(read: Access, write: Access) -> bool:
    """Whether it reads what its own iteration has just written."""
    same = read.place == write.place and read.place.exact and read.scopes == write.scopes
    certain = read.conditions[: len(write.conditions)] == write.conditions
    return same and certain and write.time < read.time


def _extremes(loop: ir.Loop, facts: RegionFacts) -> dict[ir.Var, str]:
    updated = {update.target for update in _updates(loop)}
    return {var: op for var, op in facts.loops[loop].reductions.items() if ir.ref(var) in updated}


def _infinity(op: str, type: ir.Type) -> ir.Expr:
    return ir.Const(math.inf if op == "max" else -math.inf, type=type)


def _twice(loop: ir.Loop, facts: RegionFacts) -> ir.Block:
    extremes, updates = _extremes(loop, facts), _updates(loop)
    targets = set(map(ir.ref, extremes))

    def counts_nan(node: ir.Node) -> ir.Node:
        if not (isinstance(node, ir.Assign) and node in updates and node.target in targets):
            return node
        (op, value), type = updates[node], node.type
        # Unlike `fmax` and `fmin`, each of these is one instruction of a CPU's vectors.
        same, other = ("larger", "smaller") if op == "max" else ("smaller", "larger")
        marked = ir.Intrinsic(other, (_infinity(op, type), ir.cast(value, type)), type=type)
        return replace(node, value=ir.Intrinsic(same, (replace(node.target), marked), type=type))

    # The first run has left the temporaries and the other totals right, so the second has its own.
    totals = facts.loops[loop].reductions.keys() - extremes.keys()
    renamed = ir.in_order(facts.loops[loop].privates | totals)
    own = {var: ir.Var(var.name, var.type, var.pos, synthetic=True) for var in renamed}
    zeroes = {var: ir.cast(ir.integer(0), var.type) for var in totals}
    declared = [ir.Declare(own[var], zeroes.get(var)) for var in renamed]

    def in_order(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Ref):
            return replace(node, var=own.get(node.var, node.var))
        if isinstance(node, ir.Loop):
            return replace(node, var=own.get(node.var, node.var), directive=None, origin=SECOND_RUN)
        return replace(node) if isinstance(node, ir.Stmt) else node

    tests = [ir.binary("==", ir.ref(v), _infinity(op, v.type)) for v, op in extremes.items()]
    tests += [ir.binary("!=", ir.ref(var), ir.ref(var)) for var in extremes]
    again = ir.Block((*declared, ir.rewrite(loop, in_order)))
    check = ir.If(reduce(lambda a, b: ir.binary("||", a, b), tests), again, pos=loop.pos)
    return ir.Block((ir.rewrite(loop, counts_nan), check))
