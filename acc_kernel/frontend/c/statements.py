"""Lower the statements of device code."""

from __future__ import annotations

from itertools import accumulate

from ... import ir
from ...diagnostics import Pos, refuse
from ...ir.directives import Directive
from .. import openmp
from ..atomics import make_atomic
from ..cfamily import operators as ops
from ..cfamily import refusals
from ..cfamily.loops import For
from ..cfamily.skeleton import Statement, read_statement
from ..cfamily.statements import as_block, as_steps, case_labels, evaluated
from ..cfamily.tokens import Tokens, split, text_at
from . import declarations, expressions, names, types
from .keywords import without_extensions
from .parsing import parse_expression
from .scope import BlockScope


def region(directive: Directive, statement: Statement, scope: BlockScope) -> ir.Block:
    """Lower the statement under a bound compute construct."""
    if directive.combined:
        return as_block(_loop(directive, statement, scope))
    return block(statement, scope)


def block(statement: Statement, scope: BlockScope, in_switch: bool = False) -> ir.Block:
    """A statement, or the statements between braces, in a scope of their own."""
    inner = scope.inner()
    body: list[ir.Stmt] = []
    for child in statement.children if statement.kind == "block" else (statement,):
        if child.kind in ("case", "default") and in_switch:
            body += _cases(child, inner)
        else:
            lowered = _lower(child, inner)
            body += inner.take_hoisted() + lowered
    return ir.Block(tuple(body), pos=statement.first.pos)


def _loop(directive: Directive, statement: Statement, scope: BlockScope) -> ir.Stmt:
    """The loop under a bound `loop` directive or combined construct."""
    while statement.kind == "block" and len(statement.children) == 1:
        statement = statement.children[0]
    if statement.kind != "for":
        raise refusals.without_loop(directive)
    return _for(statement, scope, directive)


def _lower(statement: Statement, scope: BlockScope) -> list[ir.Stmt]:
    kind, pos, children = statement.kind, statement.first.pos, statement.children
    head = statement.heads[0] if statement.heads else ()
    match kind:
        case "simple" if braced := _braces_in_parentheses(head):
            return [block(read_statement(scope.file.source, braced), scope)]
        case "simple":
            return _simple(head, scope)
        case "block":
            return [block(statement, scope)]
        case "for":
            return [_for(statement, scope, None)]
        case "if":
            test = _condition(head, scope, pos)
            return [ir.If(test, *(block(child, scope) for child in children), pos=pos)]
        case "while" | "do":
            test, body = _condition(head, scope, pos), block(children[0], scope)
            return [ir.While(test, body, test_first=kind == "while", pos=pos)]
        case "switch":
            value = _condition(head, scope, pos)
            return [ir.Switch(value, block(children[0], scope, in_switch=True), pos=pos)]
        case "break":
            return [ir.Break(pos=pos)]
        case "continue":
            return [ir.Continue(pos=pos)]
        case "return":
            return [ir.Return(expressions.read(head, scope) if head else None, pos=pos)]
        case "label":
            return [ir.Label(statement.first.text, pos=pos)]
        case "goto" if len(head) == 1:
            return [ir.Goto(head[0].text, pos=pos)]
        case "directive":
            return _directive(statement, scope)
        case "case" | "default":
            raise refusals.nested_case(kind, pos)
    raise refuse(pos, f"Device code cannot use this form of `{kind}`.")


def _condition(tokens: Tokens, scope: BlockScope, pos: Pos) -> ir.Expr:
    if not tokens:
        raise refuse(pos, "Expected an expression.", code="syntax")
    return expressions.read(tokens, scope)


def _braces_in_parentheses(tokens: Tokens) -> Tokens:
    """The block of a statement that is nothing but GNU's `({ ... })`."""
    depths = accumulate((token.text == "(") - (token.text == ")") for token in tokens[:-1])
    return tokens[1:-1] if text_at(tokens, 1) == "{" and all(depths) else ()


def _simple(tokens: Tokens, scope: BlockScope) -> list[ir.Stmt]:
    if text_at(tokens, 0) in ("asm", "__asm", "__asm__"):
        raise refuse(tokens[0].pos, "Device code cannot use `asm`.")
    if not without_extensions(tokens):
        return []
    if declarations.is_declaration(tokens, scope):
        return declarations.declare(tokens, scope)
    return list(evaluated(expressions.read(tokens, scope)))


def _for(statement: Statement, outer: BlockScope, directive: Directive | None) -> ir.Stmt:
    pos, scope = statement.first.pos, outer.inner()
    if len(statement.heads) != 3:
        raise refuse(pos, "A `for` has three parts, with `;` between them.", code="syntax")
    setup = _simple(statement.heads[0], scope)
    condition, step = (expressions.read(h, scope) if h else None for h in statement.heads[1:])
    setup = scope.take_hoisted() + setup
    body = block(statement.children[0], scope)
    parts = For(setup, condition, step, body, pos, statement.last.pos.line)
    return parts.lowered(directive, scope.construct)


def _cases(label: Statement, scope: BlockScope) -> list[ir.Stmt]:
    written = split(label.heads[0], "...") if label.kind == "case" else []
    ends = [
        types.integer_constant(parse_expression(part or [label.first], scope.is_type), scope)
        for part in written
    ]
    return case_labels(ends, label.first.pos)


def _directive(statement: Statement, scope: BlockScope) -> list[ir.Stmt]:
    directive = statement.directive
    assert directive
    scope.file.lowered.add(directive)
    match directive.name:
        case "loop":
            return [_loop(names.bind(directive, scope), statement.children[0], scope)]
        case "atomic" | "block":
            make = make_atomic if directive.name == "atomic" else openmp.enclose
            body = block(statement.children[0], scope).body
            return [make(names.bind(directive, scope), body)]
        case "barrier":
            return [openmp.enclose(directive, ())]
        case "cache":
            return [ir.Cache(names.bind(directive, scope), pos=directive.pos)]
        case "routine":
            return []
    raise refusals.in_device_code(directive, scope.in_routine)


def as_expression(tokens: Tokens, scope: BlockScope) -> ir.Expr:
    """GNU's `({ ...; value; })`, which macros such as `assert` expand to."""
    whole = read_statement(scope.file.source, tokens)
    inner, pos = scope.inner(), whole.first.pos
    leading, last = list(whole.children), None
    steps: list[ir.Expr] = []
    if leading and leading[-1].kind == "simple" and leading[-1].heads[0]:
        last = leading.pop().heads[0]
    for child in leading:
        lowered = _lower(child, inner)
        steps += as_steps(inner.take_hoisted() + lowered, scope)
    value = expressions.read(last, inner) if last else ops.nothing(pos)
    steps += as_steps(inner.take_hoisted(), scope)
    return ops.sequence([*steps, value])
