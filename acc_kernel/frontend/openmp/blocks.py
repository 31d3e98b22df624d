"""OpenMP's `teams` and `parallel` blocks, which every team or thread runs, as loops.

Statements that each thread runs become a loop over the threads, whose counter is then
`omp_get_thread_num()`. So they mean the same on every device, and races between them are found.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...directives.nodes import Clause, Directive, Operand
from ...directives.openmp import leaves_of
from .clauses import SHARING, loops_in, with_more, without, written

_DEFAULT_TEAMS, _DEFAULT_THREADS = 4, 32
_OF_TEAM = ("omp_get_team_num", "omp_get_num_teams")
OF_THREAD = ("omp_get_thread_num", "omp_get_num_threads")


@dataclass(frozen=True, eq=False)
class Construct(ir.Stmt):
    directive: Directive
    body: ir.Block


def enclose(directive: Directive, statements: Sequence[ir.Stmt]) -> ir.Stmt:
    """A `teams`, `parallel` or `single` block, which `dissolved` takes apart."""
    return Construct(directive, ir.Block(tuple(statements), pos=directive.pos), pos=directive.pos)


def dissolved(body: ir.Block, hoisted: list[Directive]) -> ir.Block:
    """`body` without its blocks. The directives that concern the whole region go to `hoisted`."""

    def dissolve(node: ir.Node) -> ir.Node:
        if not isinstance(node, Construct) or _is_single(node):
            return node
        if "teams" in leaves_of(node.directive):
            hoisted.append(node.directive)
            return for_teams(node.body, node.directive)
        hoisted.append(without(node.directive, *SHARING))
        return for_threads(node.body, node.directive)

    result: ir.Block = ir.rewrite(body, dissolve)
    for stray in ir.find(result, Construct):
        name = leaves_of(stray.directive)[0]
        raise refuse(stray.pos, f"On the device, `{name}` must stand directly in `parallel`.")
    return result


def _asks(node: ir.Node, names: Sequence[str]) -> bool:
    return any(call.name in names for call in ir.find(node, ir.Intrinsic))


def _counted(
    statements: Sequence[ir.Stmt], directive: Directive, leaf: str, clauses: Sequence[Clause] = ()
) -> ir.Loop:
    """A loop with an iteration for each team (`distribute`) or each thread (`for`)."""
    pos, for_team = directive.pos, leaf == "distribute"
    count: ir.Expr | None = ir.integer(_DEFAULT_TEAMS if for_team else _DEFAULT_THREADS)
    if size := directive.get("num_gangs" if for_team else "vector_length"):
        count = size.arguments[0].expr
    if count is None:
        raise refuse(pos, "Put the number of teams or threads into a variable first.")
    number = ir.Var("team" if for_team else "thread", ir.INT, pos)
    values = dict(
        zip(
            _OF_TEAM if for_team else OF_THREAD,
            (ir.ref(number), ir.cast(count, ir.INT)),
            strict=True,
        )
    )
    body = ir.rewrite(
        ir.Block(tuple(statements), pos=pos),
        lambda node: values.get(node.name, node) if isinstance(node, ir.Intrinsic) else node,
    )
    leaves = Clause("leaves", pos, words=(leaf,))
    own = replace(directive, name="loop", combined=False, clauses=(*clauses, leaves))
    first, step = ir.integer(0), ir.integer(1)
    return ir.Loop(number, first, "<", count, step, body, True, own, last_line=pos.line, pos=pos)


def for_teams(body: ir.Block, directive: Directive) -> ir.Block:
    """Gangs run a block as teams do. It needs a loop only for the teams to have numbers."""
    leaves = {
        leaf for loop in loops_in(body) if loop.directive for leaf in leaves_of(loop.directive)
    }
    if not _asks(body, _OF_TEAM) or leaves & {"distribute", "loop"}:
        return body
    return ir.Block(
        (_counted(body.body, directive, "distribute", directive.all("reduction")),), pos=body.pos
    )


def _is_single(statement: ir.Node) -> bool:
    return isinstance(statement, Construct) and not {"teams", "parallel"} & set(
        leaves_of(statement.directive)
    )


def _is_worksharing(statement: ir.Stmt) -> bool:
    if isinstance(statement, ir.Loop) and statement.directive:
        return leaves_of(statement.directive) != ("simd",)
    return _is_single(statement)


def _flattened(block: ir.Block) -> Iterator[ir.Stmt]:
    for statement in block.body:
        if isinstance(statement, ir.Block) and _shares_work(statement):
            yield from _flattened(statement)
        else:
            yield statement


def _shares_work(node: ir.Node) -> bool:
    return any(isinstance(each, ir.Stmt) and _is_worksharing(each) for each in ir.walk(node))


def for_threads(body: ir.Block, directive: Directive) -> ir.Block:
    """A `parallel` block, as one loop after another, each with the block's private variables."""
    sharing = directive.all(*SHARING)
    if not _shares_work(body):
        return ir.Block((_counted(body.body, directive, "for", sharing),), pos=body.pos)
    statements, changed = list(_flattened(body)), written(body)
    kept = [s for s in statements if isinstance(s, ir.Declare) and _is_common(s, changed)]
    own = [s.var for s in kept if s.init is None and not s.var.synthetic]
    operands = (Operand(v.name, v.name, v.name, v.pos, var=v, expr=ir.ref(v)) for v in own)
    sharing += [Clause("private", directive.pos, operands=tuple(operands))] if own else []
    phases: list[ir.Stmt] = []
    for shares, run in groupby((s for s in statements if s not in kept), _is_worksharing):
        part = list(run)
        phases += part if shares else [_counted(_by_each(part), directive, "for")]
    _require_no_carry(phases, directive, sharing)

    def finished(phase: ir.Stmt) -> ir.Stmt:
        if isinstance(phase, Construct):
            return phase.body
        assert isinstance(phase, ir.Loop) and phase.directive
        return replace(phase, directive=with_more(phase.directive, *sharing))

    return ir.Block((*kept, *map(finished, phases)), pos=body.pos)


def _is_common(declaration: ir.Declare, changed: set[ir.Var]) -> bool:
    """Whether it can be made once, ahead of the block's loops."""
    if declaration.init is None:
        return True
    simple = all(isinstance(n, ir.Const | ir.Unary | ir.Cast) for n in ir.walk(declaration.init))
    return simple and declaration.var not in changed


def _by_each(statements: list[ir.Stmt]) -> list[ir.Stmt]:
    for statement in filter(_shares_work, statements):
        raise _too_free(statement.pos, "a worksharing loop cannot stand in another statement")
    return statements


def _require_no_carry(phases: list[ir.Stmt], directive: Directive, sharing: list[Clause]) -> None:
    """What a thread keeps to itself in a run of plain statements ends with that run."""
    private = {o.var for c in sharing if c.name != "reduction" for o in c.operands}
    for phase in (each for each in phases if each.pos == directive.pos):
        own = private.intersection(ir.free_variables(phase))
        own |= {declaration.var for declaration in ir.find(phase, ir.Declare)}
        for other in (each for each in phases if each is not phase):
            for var in (var for var in ir.free_variables(other) if var in own):
                raise _too_free(other.pos, f"a thread cannot keep its `{var.name}` across a loop")


def _too_free(pos: Pos, problem: str) -> BuildError:
    return refuse(
        pos,
        f"In a `parallel` block on the device, {problem}. Put `parallel` on each loop's own "
        "directive, with a `reduction` clause for what the threads add up.",
    )
