"""OpenMP's `teams` and `parallel` blocks, which every team or thread runs, as loops.

Statements that each thread runs become a loop over the threads, whose counter is then
`omp_get_thread_num()`. So they mean the same on every device, and races between them are found.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ... import ir
from ...diagnostics import refuse
from ...directives.openmp import leaves_of
from ...ir.directives import Clause, Directive
from ...ir.frozen import statically_frozen
from .clauses import loop_directives

_DEFAULT_TEAMS, _DEFAULT_THREADS = 4, 32
_OF_TEAM = ("omp_get_team_num", "omp_get_num_teams")
OF_THREAD = ("omp_get_thread_num", "omp_get_num_threads")


@statically_frozen(eq=False)
class Construct(ir.Stmt):
    directive: Directive
    body: ir.Block

    @property
    def kind(self) -> str:
        return leaves_of(self.directive)[-1]


def enclose(directive: Directive, statements: Sequence[ir.Stmt]) -> ir.Stmt:
    """A `teams`, `parallel`, `single` or `critical` block, or a `barrier`, until it is settled."""
    return Construct(directive, ir.Block(tuple(statements), pos=directive.pos), pos=directive.pos)


def criticals(node: ir.Node) -> list[Construct]:
    return [each for each in ir.find(node, Construct) if each.kind == "critical"]


def asks(node: ir.Node, names: Sequence[str]) -> bool:
    return any(call.name in names for call in ir.find(node, ir.Intrinsic))


def answered(node: ir.Node, names: Sequence[str], number: ir.Expr, count: ir.Expr) -> Any:
    """`node` with these values for the two routines that ask for a number and a count."""
    values = dict(zip(names, (number, ir.cast(count, ir.INT)), strict=True))
    return ir.rewrite(node, lambda n: values.get(n.name, n) if isinstance(n, ir.Intrinsic) else n)


def _size(directive: Directive, name: str) -> ir.Expr | None:
    clause = directive.get(name)
    if clause and clause.arguments[0].expr is None:
        raise refuse(directive.pos, "Put the number of teams or threads into a variable first.")
    return clause.arguments[0].expr if clause else None


def thread_count(directive: Directive, around: Sequence[Directive] = ()) -> ir.Expr:
    """Give a directive's `num_threads`, within the `thread_limit` of the directives around it."""
    sizes = [size for d in (directive, *around) if (size := _size(d, "vector_length"))]
    if len(sizes) < 2:
        return sizes[0] if sizes else ir.integer(_DEFAULT_THREADS)
    return ir.Intrinsic("min", tuple(ir.cast(size, ir.INT) for size in sizes[:2]), type=ir.INT)


def counted(
    statements: Sequence[ir.Stmt],
    directive: Directive,
    leaf: str,
    count: ir.Expr,
    clauses: Sequence[Clause] = (),
) -> ir.Loop:
    """A loop with an iteration for each team (`distribute`) or each thread (`for`)."""
    pos, for_team = directive.pos, leaf == "distribute"
    number = ir.Var("team" if for_team else "thread", ir.INT, pos)
    body = ir.Block(tuple(statements), pos=pos)
    body = answered(body, _OF_TEAM if for_team else OF_THREAD, ir.ref(number), count)
    leaves = Clause("leaves", pos, words=(leaf,))
    own = replace(directive, name="loop", combined=False, clauses=(*clauses, leaves))
    first, step = ir.integer(0), ir.integer(1)
    return ir.Loop(number, first, "<", count, step, body, True, own, last_line=pos.line, pos=pos)


def for_teams(body: ir.Block, directive: Directive) -> ir.Block:
    """Gangs run a block as teams do. It needs a loop only for the teams to have numbers."""
    leaves = {leaf for loop in loop_directives(body) for leaf in leaves_of(loop)}
    if not asks(body, _OF_TEAM) or leaves & {"distribute", "loop"}:
        return body
    count = _size(directive, "num_gangs") or ir.integer(_DEFAULT_TEAMS)
    loop = counted(body.body, directive, "distribute", count, directive.all("reduction"))
    return ir.Block((loop,), pos=body.pos)
