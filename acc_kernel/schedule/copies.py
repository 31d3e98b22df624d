"""The private copies and reductions of a loop nest, written and inferred."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..analysis.effects import EffectTable, root_of
from ..analysis.region import RegionFacts
from ..analysis.symbolic.counting import directives_over
from ..diagnostics import refuse
from ..ir.directives import Directive
from ..ir.loops import counters_in, declared_in
from .plan import Copy, Nest

Copies = tuple[Copy, ...]


def written_copies(directive: Directive | None, *clauses: str) -> Iterator[Copy]:
    """The copies that these clauses ask for. One that is not contiguous is refused."""
    for clause in directive.all(*clauses) if directive else ():
        for operand in clause.operands:
            if operand.expr is None:
                continue  # device code cannot use it either
            is_member = isinstance(operand.expr, ir.Member) and root_of(operand.expr)[0]
            if any(s.indirect for s in operand.sections) or not (
                is_member or isinstance(operand.expr, ir.Ref)
            ):
                raise refuse(
                    operand.pos,
                    f"`{clause.name}({operand.text})` is not supported: a private copy must be one "
                    "contiguous block. Use a one-dimensional array.",
                    operand.root,
                )
            op = clause.words[0] if clause.name == "reduction" else None
            first, last = clause.name == "firstprivate", "last" in clause.words
            yield Copy(operand.expr, operand.sections, op, initialized=first, last=last)


def sequential_copies(loop: ir.Loop) -> Copies:
    """A loop that runs in sequence keeps its `private` copies, and needs no others."""
    return tuple(
        c for c in written_copies(loop.directive, "private") if c.target != ir.ref(loop.var)
    )


def inherited_copies(loop: ir.Loop, facts: RegionFacts, clause: str) -> list[Copy]:
    """The copies that a loop gets from directives whose `collapse` or `tile` covers it."""
    scope = facts.run.loops.get(loop)
    around = [d for d in directives_over(scope) if d is not loop.directive] if scope else []
    return [c for d in around for c in written_copies(d, clause) if c.var is not loop.var]


def reductions_of(loop: ir.Loop, facts: RegionFacts) -> set[ir.Expr]:
    written = {copy.target for copy in written_copies(loop.directive, "reduction")}
    return written | {ir.ref(var) for var in facts.loops[loop].reductions}


def give_copies(nest: Nest, facts: RegionFacts, effects: EffectTable, reduced: Copies) -> Copies:
    """Fills in the nest's `copies` and `finals`, and returns what is `reduced` inside it."""
    found: dict[ir.Expr, Copy] = {}
    counters = {loop.var for loop in nest.loops}
    outer = facts.loops[nest.loops[0]]
    done = effects(nest.body)
    for loop in nest.loops:
        for copy in written_copies(loop.directive, "reduction", "private"):
            found.setdefault(copy.target, copy)
    for copy in inherited_copies(nest.loops[0], facts, "reduction"):
        found.setdefault(copy.target, copy)
    for var, op in outer.reductions.items():
        written = [c for c in reduced if c.target == ir.ref(var)]
        found.setdefault(ir.ref(var), Copy(ir.ref(var), op=op, inferred=not written))
    for copy in reduced:
        changed = copy.var in done.writes or (copy.is_array and copy.var in done.writes_through)
        if changed and copy.var not in outer.privates:
            if not copy.is_array or outer.verdict != "independent":
                found.setdefault(copy.target, copy)
    counted = counters_in(nest.body)
    for var in ir.in_order(outer.privates - counters):
        own = Copy(ir.ref(var), inferred=True)
        if var in outer.live_after and var not in outer.conditional:
            own = replace(own, last=True, initialized=var in outer.all_or_none)
        elif var in outer.live_after:
            # Only the user's promise lets such a loop run in parallel.
            if var not in done.reads | counted or not isinstance(var.type, ir.Scalar):
                continue
            own = replace(own, last=True, initialized=True, if_changed=var not in counted)
        found.setdefault(own.target, own)
    own_variables = counters | declared_in(nest.body)
    nest.copies = tuple(c for c in found.values() if c.var not in own_variables)
    nest.finals = tuple(
        loop for loop in nest.loops if loop.var in outer.live_after and not loop.declares
    )
    hidden = {copy.target for copy in nest.copies}
    kept = [copy for copy in reduced if copy.target not in hidden]
    return (*kept, *(copy for copy in nest.copies if copy.op))


def unproved_temporaries(nest: Nest, facts: RegionFacts) -> Copies:
    """Scalars that an iteration may read before it writes them, as far as analysis can tell.

    The user has promised independence, so they are temporaries, and threads must not share them.
    A flag is the exception: every write gives it one and the same value.
    """
    if (directive := nest.loops[0].directive) and directive.openmp:
        return ()  # OpenMP shares whatever no clause makes private
    scope, copied = facts.run.loops[nest.loops[0]], {copy.var for copy in nest.copies}
    found = []
    for var, uses in facts.findings(scope).scalars.carried.items():
        if var in copied or var in facts.rules.shared or any(use.by_name for use in uses):
            continue
        stores = [a for a in ir.find(nest.body, ir.Assign) if a.target == ir.ref(var)]
        invariant = all(use.value_depth < scope.depth for use in uses if use.writes)
        is_flag = invariant and len({(store.op, store.value) for store in stores}) == 1
        if not (is_flag and stores[0].op is None) and var not in facts.run.originals:
            found.append(Copy(ir.ref(var), inferred=True, initialized=True))
    return tuple(found)
