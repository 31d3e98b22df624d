"""The levels of a region's loops, and the clauses that OpenMP implies for its scalars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ... import ir
from ...diagnostics import Diagnostic, refuse
from ...directives.openmp import leaves_of
from ...directives.rules import LEVELS
from ...ir.directives import DATA_CLAUSES, Argument, Clause, Directive
from ...ir.loops import counters_in
from ...ir.program import Capture, Site
from . import blocks, threads
from .clauses import (
    SHARING,
    clause_of,
    lasting,
    loop_directives,
    loops_in,
    named,
    with_more,
    without,
    written,
)
from .team_scalars import team_scalars

_SIZES = ("num_gangs", "vector_length")
_ALONE = dict(zip(blocks.OF_THREAD, (ir.integer(0), ir.integer(1)), strict=True))


def _levels(loop: ir.Loop, free: Sequence[str]) -> list[str]:
    """The levels of a loop, of those that the loops around it have left free."""
    assert loop.directive
    leaves = set(leaves_of(loop.directive))
    binding = next((clause.words[0] for clause in loop.directive.all("binding")), None)
    inner = bool(loops_in(loop.body))
    teams = "distribute" in leaves or ("loop" in leaves and binding in (None, "teams"))
    shared = bool(leaves & {"for", "simd"})
    if "loop" in leaves:
        shared = binding != "thread" and not (teams and inner and "gang" in free)
    if (loop.directive.get("safelen") and "for" not in leaves) or blocks.criticals(loop.body):
        shared = False
    if "distribute" in leaves and "gang" not in free:
        raise refuse(
            loop.directive.pos,
            "`distribute` must be the outermost loop of a `teams` region, in the same procedure.",
            code="syntax",
        )
    levels = ["gang"] if teams and "gang" in free else []
    if shared and "vector" in free:
        levels.append("worker" if inner and "worker" in free else "vector")
    return levels


def _own_copies(loop: ir.Loop) -> ir.Block:
    """The body of a loop, in which each iteration copies the `firstprivate` that it changes."""
    assert loop.directive
    changed = written(loop.body)
    copies: dict[ir.Var, ir.Ref] = {}
    for operand in loop.directive.operands("firstprivate"):
        if (var := operand.var) in changed and var is not None:
            if operand.sections or loop.directive.get("collapse"):
                raise refuse(
                    operand.pos,
                    f"`firstprivate({operand.text})` is not supported on a loop that changes it. "
                    "Use `private`, and set it at the start of each iteration.",
                    operand.root,
                )
            copies[var] = ir.ref(ir.Var(var.name, var.type, var.pos), operand.pos)
    if not copies:
        return loop.body
    first = (ir.Declare(copy.var, ir.ref(var), pos=copy.pos) for var, copy in copies.items())
    return ir.Block((*first, ir.substitute(loop.body, copies)), pos=loop.body.pos)


def _with_last_values(directive: Directive, loop: ir.Loop, levels: Sequence[str]) -> Directive:
    """A loop that runs in order leaves the last value of a `lastprivate` variable anyway."""
    counters = counters_in(loop)
    for operand in lasting(directive):
        is_number = isinstance(operand.expr, ir.Ref) and isinstance(operand.expr.type, ir.Scalar)
        if (
            not is_number
            or operand.var in counters
            or operand.var in named(loop.directive, "firstprivate")
        ):
            message = (
                f"`lastprivate({operand.text})` is not supported: it must name a scalar that is "
                "neither a loop's counter nor `firstprivate`."
            )
            raise refuse(operand.pos, message, operand.root)
    kept = (clause for clause in directive.clauses if levels or "last" not in clause.words)
    return replace(directive, clauses=tuple(kept))


def with_levels(node: Any, free: Sequence[str]) -> Any:
    if isinstance(node, ir.Loop) and node.directive and node.directive.openmp:
        levels = _levels(node, free)
        free = free[free.index(levels[-1]) + 1 :] if levels else free
        directive = _with_last_values(
            without(node.directive, *_SIZES, "firstprivate"), node, levels
        )
        words = (Clause(level, directive.pos) for level in levels or ["seq"])
        node = replace(node, directive=with_more(directive, *words), body=_own_copies(node))
    elif isinstance(node, ir.Intrinsic) and "worker" in free and node.name in _ALONE:
        return _ALONE[node.name]
    elif isinstance(node, blocks.Construct):  # `critical`: the loops around it run in sequence
        node = node.body
    return ir.map_children(node, lambda child: with_levels(child, free))


def _changed_by_threads(node: ir.Node) -> set[ir.Var]:
    """What parallel loops assign or reduce, and have no copies of."""
    if not (isinstance(node, ir.Loop) and node.directive and node.directive.all(*LEVELS)):
        return set().union(*(_changed_by_threads(child) for child in ir.children(node)))
    own = named(node.directive, "private") | counters_in(node)
    for inner in loop_directives(node.body):
        own |= inner.variables("private")
    own -= {operand.var for operand in lasting(node.directive)}
    return written(node.body) - own


def _scalar_clauses(site: Site, teams: bool, notes: list[Diagnostic]) -> list[Clause]:
    """A scalar with no clause is firstprivate in the region, and shared by its threads."""
    directive, body = site.directive, site.body
    assert body is not None
    mentioned = directive.mentioned
    on_device = {var for d in site.enclosing if d.name == "declare" for var in d.mentioned}
    scalars = [
        var
        for capture in site.captures
        if isinstance((var := capture.var).type, ir.Scalar)
        and not (var.synthetic or capture.by_value or var in mentioned or var in on_device)
    ]
    if directive.get("defaultmap"):
        counters = counters_in(body)
        return clause_of("copy", site, (var for var in scalars if var not in counters))
    changed = _changed_by_threads(body)
    shared = [var for var in scalars if var in changed]
    for var in team_scalars(body, shared):
        shared.remove(var)
        changed.remove(var)
        notes.append(_taken_as_private(directive, var))
    for loop in loop_directives(body):
        if teams and loop.get("gang"):
            notes += [_lost(directive, var) for var in shared if var in loop.variables("reduction")]
    mapped = {var for around in site.enclosing for var in around.mentioned}
    hidden = (var for var in scalars if var in mapped and var not in changed)
    return clause_of("copyin", site, shared) + clause_of("firstprivate", site, hidden)


def _taken_as_private(directive: Directive, var: ir.Var) -> Diagnostic:
    message = (
        f"Each team gets its own `{var.name}`, which it writes before it reads it. In OpenMP the "
        f"teams share it, which is a race: add `private({var.name})` to `teams`."
    )
    return Diagnostic("portability", "advice", directive.pos, message, var.name)


def _lost(directive: Directive, var: ir.Var) -> Diagnostic:
    clause = f"map(tofrom: {var.name})"
    return Diagnostic(
        "stale-host",
        "warning",
        directive.pos,
        f"`{var.name}` is firstprivate on `target`, so its reduction never reaches the host. "
        f"Add `{clause}`.",
        var.name,
    )


def settle(site: Site, notes: list[Diagnostic]) -> Site:
    if not site.directive.openmp or site.body is None:
        return site
    directive, leaves = site.directive, leaves_of(site.directive)
    hoisted: list[Directive] = []
    body = site.body
    if leaves[-1] == "parallel":
        body = threads.for_threads(body, directive)
        directive = without(directive, "private")
    body = threads.dissolved(body, [] if "parallel" in leaves else [directive], hoisted)
    if leaves[-1] == "teams":
        body = blocks.for_teams(body, directive)
    inner = hoisted + loop_directives(body)
    teams = leaves == ("target", "loop") or any(
        "teams" in leaves_of(d) for d in (directive, *inner)
    )
    for critical in blocks.criticals(body) if teams else ():
        message = "`critical` does not hold between teams. Use `atomic` or `reduction`."
        raise refuse(critical.pos, message)
    scheduled = with_levels(body, LEVELS if teams else LEVELS[1:])
    added = [clause for d in hoisted for clause in d.all(*SHARING)]
    for size in _SIZES:
        # The host evaluates these, which it can do for all that `teams` may name.
        sizes = [
            clause
            for d in inner
            for clause in d.all(size)
            if "teams" in leaves_of(d) or ir.constant_of(clause.arguments[0].expr)
        ]
        added += [] if directive.get(size) else sizes[:1]
    mapped = named(directive, *DATA_CLAUSES)
    returned = tuple(operand for operand in lasting(directive) if operand.var not in mapped)
    added += [Clause("copy", directive.pos, operands=returned)] if returned else []
    if not teams:
        one = Argument("1", expr=ir.integer(1))
        added.append(Clause("num_gangs", directive.pos, (one,)))
    outermost = loops_in(scheduled)[0] if directive.combined else None
    if outermost and outermost.directive:
        added += outermost.directive.all(*LEVELS, "seq")
    before = {*ir.free_variables(site.body), *(capture.var for capture in site.captures)}
    counts = (Capture(var, var.name) for var in ir.free_variables(body) if var not in before)
    captures = (*site.captures, *counts)  # a block's `num_threads(n)` is now a loop's bound
    site = replace(site, directive=with_more(directive, *added), body=scheduled, captures=captures)
    directive = with_more(site.directive, *_scalar_clauses(site, teams, notes))
    if outermost:
        joined = replace(outermost, directive=directive)
        scheduled = ir.rewrite(scheduled, lambda node: joined if node is outermost else node)
    return replace(site, directive=directive, body=scheduled)
