"""What the host does between directives, as the steps of `ir/host.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from ... import ir
from ...diagnostics import BuildError
from ...ir.host import Choice, Jump, Repeat, Step, Use
from ...ir.outline import steps_of
from ..cfamily.library import ENDS_PROGRAM
from ..cfamily.loops import For
from . import clang, expressions, standard, statements, types, variables
from .clang import Cursor, K
from .context import Frame

Steps = tuple[Step, ...]
Visit = Callable[[Cursor], Steps]
_JUMPS = {
    K.BREAK_STMT: Jump("break"),
    K.CONTINUE_STMT: Jump("continue"),
    K.RETURN_STMT: Jump("return"),
    K.GOTO_STMT: Jump("goto"),
}


def steps(statement: Cursor, frame: Frame, visit: Visit) -> Steps:
    """`visit` gives the steps of a statement within this one, which may be a directive."""
    kind = statement.kind
    if kind == K.CALL_EXPR and statement.spelling in ENDS_PROGRAM:
        callee = statement.referenced
        if callee is not None and callee.kind == K.FUNCTION_DECL and not clang.is_users(callee):
            with suppress(BuildError):
                return (*_lowered(statement, frame), Jump("return"))
    if kind.is_expression() or kind == K.VAR_DECL:
        with suppress(BuildError):
            if not frame.file.copy.has_marks(*clang.span(statement)):
                bound = kind == K.VAR_DECL and types.is_reference(statement.type)
                return (*_lowered(statement, frame), *(_given(statement, frame) if bound else ()))
        lambdas = (n for n in _lambdas(statement) if frame.file.copy.has_marks(*clang.span(n)))
        for inner in lambdas:
            parts = inner.type.get_declaration().get_children()
            if any(part.kind == K.FUNCTION_TEMPLATE for part in parts):
                frame.file.templates.append(clang.span(inner))  # the unit lists its instances
            else:
                visit(clang.body_of(inner))
        given = _given(statement, frame) if kind == K.VAR_DECL else ()
        return (*_lent(statement, frame), *given)
    if kind.is_declaration():
        frame.file.skipped.append(clang.span(statement))
        return ()
    children = list(statement.get_children())
    if kind == K.FOR_STMT:
        return _for(statement, frame, visit)
    if kind == K.CXX_FOR_RANGE_STMT:
        return (*_lent(children[-2], frame), Repeat(visit(children[-1])))
    parts = [visit(child) for child in children]
    joined = tuple(step for part in parts for step in part)
    if kind == K.IF_STMT and len(parts) in (2, 3) and children[0].kind.is_expression():
        return (*parts[0], Choice((parts[1], parts[2] if parts[2:] else ())))
    if kind in (K.WHILE_STMT, K.DO_STMT):
        return (Repeat(joined),)
    if kind in (K.SWITCH_STMT, K.IF_STMT, K.CXX_CATCH_STMT):
        return (Choice(((Repeat(joined),) if kind == K.SWITCH_STMT else joined, ())),)
    return (*joined, _JUMPS[kind]) if kind in _JUMPS else joined


def _lambdas(cursor: Cursor) -> Iterator[Cursor]:
    for child in (cursor,) if cursor.kind == K.LAMBDA_EXPR else cursor.get_children():
        yield from (child,) if child.kind == K.LAMBDA_EXPR else _lambdas(child)


def _value(cursor: Cursor, frame: Frame) -> ir.Expr | None:
    """An expression, or a declaration as an assignment."""
    if cursor.kind == K.DECL_STMT:
        cursor = next(cursor.get_children())
    if cursor.kind != K.VAR_DECL:
        return expressions.operand(cursor, frame)
    if (given := clang.initializer(cursor)) is None:
        return None
    target, value = variables.named(cursor, frame), expressions.lower(given, frame)
    if types.is_reference(cursor.type):
        return standard.lent(value, frame, target.pos)
    return ir.Assign(target, value, type=target.type, pos=target.pos)


def _lowered(cursor: Cursor, frame: Frame) -> Steps:
    value = _value(cursor, frame)
    return steps_of(value) if value else ()


def _lent(cursor: Cursor, frame: Frame) -> Iterator[Step]:
    """For what cannot be lowered: anything may happen to each variable that it names."""
    for node in cursor.walk_preorder():
        named = node.referenced if node.kind in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR) else None
        with suppress(BuildError):
            if named is not None and named.kind in (K.VAR_DECL, K.PARM_DECL, K.FIELD_DECL):
                lent = standard.lent(expressions.designator(node, frame), frame, frame.pos(node))
                for var in ir.free_variables(lent):
                    yield Use(var, "lend", frame.pos(node), whole=True)


def _given(declaration: Cursor, frame: Frame) -> Iterator[Step]:
    """A variable that starts with a value, or an address, which the outline does not follow."""
    with suppress(BuildError):
        for var in ir.free_variables(variables.named(declaration, frame)):
            yield Use(var, "lend", frame.pos(declaration), whole=True)


def _for(statement: Cursor, frame: Frame, visit: Visit) -> Steps:
    parts, pos = statements.for_parts(statement), frame.pos(statement)
    setup, test, step = (() if part is None else visit(part) for part in parts)
    body, last_line = visit(statements.governed(statement)), statements.last_line(statement, frame)
    with suppress(BuildError):
        first, condition, change = (None if p is None else _value(p, frame) for p in parts)
        loop = For(
            [ir.Eval(first)] if first else [], condition, change, ir.Block(()), pos, 0
        ).lowered()
        if isinstance(loop, ir.Loop) and isinstance(counted := steps_of(loop)[-1], Repeat):
            if counted.var:
                inside = (*test, *body)
                return (
                    *setup,
                    Repeat(inside, counted.var, counted.first, counted.last, pos, last_line),
                )
    return (*setup, Repeat((*test, *body, *step), pos=pos, last_line=last_line))
