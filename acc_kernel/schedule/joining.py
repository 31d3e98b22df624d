"""Joins tightly nested loops into one nest, for `collapse` and `tile` or for speed."""

from __future__ import annotations

from .. import ir
from ..analysis.symbolic.counting import covered_loops
from ..analysis.symbolic.state import may_touch
from ..ir.loops import clauses_of
from .copies import reductions_of, written_copies
from .independence import Independence
from .loops import deepened, is_short
from .plan import Nest


def collapsed(known: Independence, nest: Nest) -> Nest:
    """Adds to the nest the loops that its last one names in `collapse` or `tile`.

    Those that cannot be joined, or are neither promised nor proved, are planned as inner ones.
    """
    loop = nest.loops[-1]
    for _ in range(covered_loops(loop.directive) - 1 if loop.directive else 0):
        deeper = deepened(nest, known.linked.effects)
        if deeper is None or not (known.is_asserted(loop) or _may_join(known, deeper)):
            break
        nest = deeper
    return nest


def _may_join(known: Independence, deeper: Nest) -> bool:
    inner = deeper.loops[-1]
    if clauses_of(inner, "seq"):
        return False
    return known.is_proved(inner) and _keeps_meaning(known, deeper)


def _keeps_meaning(known: Independence, deeper: Nest) -> bool:
    """Whether a last loop that is independent by itself is so as a part of the nest too."""
    outer, inner = deeper.loops[0], deeper.loops[-1]
    reduced = reductions_of(outer, known.facts)
    if not reductions_of(inner, known.facts) <= reduced:
        return False
    # The declarations before it are made in each iteration, after others have stored.
    run, scope = known.facts.run, known.facts.run.loops[inner]
    stores = [a for a in run.accesses[scope.entry : scope.exit] if a.writes and not a.is_scalar]
    return not any(
        may_touch(store, load, known.facts.rules.fortran)
        for load in run.accesses[run.loops[outer].entry : scope.entry]
        if not load.is_scalar and load.statement in deeper.body.body
        for store in stores
    )


def merged(known: Independence, nest: Nest, anything: bool) -> Nest:
    """Adds the parallel loops inside. With `anything`, even those that name levels of their own."""
    while (anything or not known.conventional) and (deeper := deepened(nest, known.linked.effects)):
        inner, outer = deeper.loops[-1], nest.loops[0]
        if not known.is_parallel(inner) or (known.linked.named_levels(inner) and not anything):
            break
        if not _keeps_meaning(known, deeper) or not _same_sharing(known, outer, inner):
            break
        if is_short(inner) and not inner.directive and known.is_coalesced(nest.loops[-1]):
            break
        deeper = collapsed(known, deeper)
        unasserted = set(deeper.loops) - known.asserted_in(deeper)
        if known.is_asserted(outer) and any(known.facts.loops[x].guards for x in unasserted):
            break  # a guard that failed would leave the user's parallel loop to one thread
        nest = deeper
    return nest


def _same_sharing(known: Independence, outer: ir.Loop, inner: ir.Loop) -> bool:
    """False if the inner loop's iterations share an array that the outer one keeps private."""
    return not any(copy.is_array for copy in written_copies(outer.directive, "private")) or (
        not known.linked.effects(inner).external
    )
