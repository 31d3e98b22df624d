"""What a statement of host code does to variables, for the warnings about stale data."""

from __future__ import annotations

from collections.abc import Callable

from ... import ir
from ...diagnostics import BuildError
from ...ir.host import Invoke, Point, Steps, Use
from ...ir.outline import steps_of
from ..cfamily import operators as ops
from ..cfamily.loops import For
from ..cfamily.outline import control, for_loop
from ..cfamily.skeleton import Statement
from ..cfamily.tokens import Tokens
from . import declarations, expressions
from .scope import BlockScope, Variable

Visit = Callable[[Statement, BlockScope], Steps]


def steps(statement: Statement, scope: BlockScope, visit: Visit) -> Steps:
    """It also enters declarations into `scope`. `visit` gives the steps of an inner statement."""
    kind = statement.kind
    if kind == "block":
        return visit(statement, scope)
    if kind == "for" and len(statement.heads) == 3:
        return _for(statement, scope.inner(), visit)
    has_head = statement.heads and kind not in ("case", "goto")
    head = _head(statement.heads[0], scope)[1] if has_head else ()
    inner = [visit(child, scope) for child in statement.children]
    return control(kind, head, inner, statement.first.pos, statement.last.pos.line)


def _head(tokens: Tokens, scope: BlockScope) -> tuple[list[ir.Stmt] | None, Steps]:
    """A declaration or expression: its statements, if it can be lowered, and its steps."""
    lowered: list[ir.Stmt] | None = []
    if declarations.is_declaration(tokens, scope):
        lowered = declarations.declare_on_host(tokens, scope)
    elif tokens:
        try:
            parts = ops.comma_parts(expressions.read(tokens, scope))
            lowered = [*scope.take_hoisted(), *(ir.Eval(part, pos=part.pos) for part in parts)]
        except BuildError:
            lowered = None
    scope.take_hoisted()
    if lowered is not None:
        return lowered, tuple(step for part in lowered for step in steps_of(part))
    named = ((token, scope.find(token.text)) for token in tokens if token.is_word)
    variables = ((token, known) for token, known in named if isinstance(known, Variable))
    lent = [Use(known.var, "lend", token.pos, whole=True) for token, known in variables]
    arrays = tuple(use.var for use in lent if not isinstance(use.var.type, ir.Scalar))
    points = (Point(var, arrays, tokens[0].pos) for var in arrays if arrays[1:])
    return None, (*lent, Invoke("", tokens[0].pos), *points)


def _for(statement: Statement, scope: BlockScope, visit: Visit) -> Steps:
    (setup, before), (tests, test), (changes, change) = (_head(h, scope) for h in statement.heads)
    body = visit(statement.children[0], scope)
    header, pos = None, statement.first.pos
    match tests, changes:
        case [ir.Eval(condition)], [ir.Eval(step)] if setup is not None:
            header = For(setup, condition, step, ir.Block(()), pos, 0).lowered()
    return for_loop(header, (before, test, change), body, pos, statement.last.pos.line)
