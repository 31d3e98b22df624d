"""What a statement of host code does to variables, for the warnings about stale data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError
from ...ir.host import At, Choice, Invoke, Jump, Repeat, Step, Use
from ...ir.outline import steps_of
from ..cfamily import operators as ops
from ..cfamily.library import ENDS_PROGRAM
from ..cfamily.loops import For
from ..cfamily.skeleton import Statement
from ..cfamily.tokens import Tokens, text_at
from . import declarations, expressions
from .scope import BlockScope, Variable

Steps = tuple[Step, ...]
Visit = Callable[[Statement, BlockScope], Steps]

_JUMPS = {"break": Jump("break"), "continue": Jump("continue"), "goto": Jump("goto")}


def steps(statement: Statement, scope: BlockScope, visit: Visit) -> Steps:
    """It also enters declarations into `scope`. `visit` gives the steps of an inner statement."""
    kind = statement.kind
    if kind == "block":
        return visit(statement, scope)
    if kind in _JUMPS:
        return (_JUMPS[kind],)
    if kind == "for" and len(statement.heads) == 3:
        return _for(statement, scope.inner(), visit)
    head = _head(statement.heads[0], scope)[1] if statement.heads and kind != "case" else ()
    inner = [visit(child, scope) for child in statement.children]
    match kind:
        case "if":
            return (*head, Choice((inner[0], inner[1] if inner[1:] else ())))
        case "while":
            return (_placed(Repeat(head + inner[0]), statement),)
        case "do":
            return (_placed(Repeat(inner[0] + head), statement),)
        case "switch":  # its `break` leaves it as it would a loop
            return (*head, Choice(((Repeat(inner[0]),), ())))
        case "return":
            return (*head, Jump("return"))
    words = statement.heads[0] if kind == "simple" else ()
    ends = text_at(words, 0) in ENDS_PROGRAM and text_at(words, 1) == "("
    return (*head, Jump("return")) if ends else head


def _placed(repeat: Repeat, loop: Statement) -> Repeat:
    return replace(repeat, pos=loop.first.pos, last_line=loop.last.pos.line)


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
    lent = (Use(known.var, "lend", token.pos, whole=True) for token, known in variables)
    return None, (*lent, Invoke("", tokens[0].pos))


def _for(statement: Statement, scope: BlockScope, visit: Visit) -> Steps:
    (setup, before), (tests, test), (changes, change) = (_head(h, scope) for h in statement.heads)
    body = visit(statement.children[0], scope)
    match tests, changes:
        case [ir.Eval(condition)], [ir.Eval(step)] if setup is not None:
            loop = For(setup, condition, step, ir.Block(()), statement.first.pos, 0).lowered()
            *start, repeat = steps_of(loop)
            if isinstance(repeat, Repeat) and repeat.var and repeat.var not in _changed(body):
                return (*start, _placed(replace(repeat, body=repeat.body + body), statement))
    return (*before, _placed(Repeat(test + body + change), statement))


def _changed(steps: Sequence[Step]) -> Iterator[ir.Var]:
    for step in steps:
        if isinstance(step, Use) and step.mode != "read":
            yield step.var
        elif isinstance(step, Repeat | At):
            yield from _changed(step.body)
        elif isinstance(step, Choice):
            for arm in step.arms:
                yield from _changed(arm)
