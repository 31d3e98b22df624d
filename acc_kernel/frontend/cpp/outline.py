"""What the host does between directives, as the steps of `ir/host.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from ... import ir
from ...diagnostics import BuildError
from ...ir.host import Choice, Invoke, Point, Repeat, Step, Steps, Use
from ...ir.outline import steps_of
from ..cfamily.loops import For
from ..cfamily.outline import control, for_loop
from . import clang, expressions, standard, statements, types, variables
from .clang import Cursor, K
from .context import Frame

Visit = Callable[[Cursor], Steps]
_KEYWORDS = {
    K.BREAK_STMT: "break",
    K.CONTINUE_STMT: "continue",
    K.RETURN_STMT: "return",
    K.GOTO_STMT: "goto",
}


def steps(statement: Cursor, frame: Frame, visit: Visit) -> Steps:
    """`visit` gives the steps of a statement within this one, which may be a directive."""
    kind = statement.kind
    if kind.is_expression() or kind == K.VAR_DECL:
        with suppress(BuildError):
            if not frame.file.copy.has_marks(*clang.span(statement)):
                lowered = _lowered(statement, frame)
                if kind == K.VAR_DECL and types.is_reference(statement.type):
                    return (*lowered, *_given(statement, lowered, frame))
                return lowered
        lambdas = (n for n in _lambdas(statement) if frame.file.copy.has_marks(*clang.span(n)))
        for inner in lambdas:
            parts = inner.type.get_declaration().get_children()
            if any(part.kind == K.FUNCTION_TEMPLATE for part in parts):
                frame.file.templates.append(clang.span(inner))  # the unit lists its instances
            else:
                visit(clang.body_of(inner))
        lent = tuple(_lent(statement, frame))
        return (*lent, *_given(statement, lent, frame)) if kind == K.VAR_DECL else lent
    if kind.is_declaration():
        frame.file.skipped.append(clang.span(statement))
        return ()
    children = list(statement.get_children())
    if kind == K.FOR_STMT:
        return _for(statement, frame, visit)
    pos, last_line = frame.pos(statement), statements.last_line(statement, frame)
    if kind == K.CXX_FOR_RANGE_STMT:
        return (
            *_lent(children[-2], frame),
            Repeat(visit(children[-1]), pos=pos, last_line=last_line),
        )
    parts = [visit(child) for child in children]
    joined = tuple(step for part in parts for step in part)
    if kind == K.IF_STMT and len(parts) in (2, 3) and children[0].kind.is_expression():
        return control("if", parts[0], parts[1:], pos, last_line)
    if kind in (K.WHILE_STMT, K.DO_STMT, K.SWITCH_STMT):
        return control("switch" if kind == K.SWITCH_STMT else "while", (), [joined], pos, last_line)
    if kind in (K.IF_STMT, K.CXX_CATCH_STMT):
        return (Choice((joined, ())),)
    return control(_KEYWORDS.get(kind, ""), joined, (), pos, last_line)


def _lambdas(cursor: Cursor) -> Iterator[Cursor]:
    for child in (cursor,) if cursor.kind == K.LAMBDA_EXPR else cursor.get_children():
        yield from (child,) if child.kind == K.LAMBDA_EXPR else _lambdas(child)


def _value(cursor: Cursor, frame: Frame) -> ir.Expr | None:
    """An expression, or a declaration as an assignment."""
    if cursor.kind == K.DECL_STMT:
        cursor = cursor.children[0]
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
    found = steps_of(value) if value else ()
    if (
        isinstance(value, ir.Call)
        and value.name == "swap"
        and not (cursor.referenced or cursor).is_users
    ):
        pair = tuple(var for argument in value.args for var in ir.free_variables(argument))
        if len(pair) == 2 and all(isinstance(var.type, ir.Pointer) for var in pair):
            points = (Point(a, pair, value.pos, ir.ref(b)) for a, b in (pair, pair[::-1]))
            return (*found[:-1], *points, found[-1])
    return found


def _lent(cursor: Cursor, frame: Frame) -> Iterator[Step]:
    """For what cannot be lowered: anything may happen to each variable that it names."""
    sizes_end = 0  # numbers inside a `new T[n]` are only read
    for node in cursor.walk_preorder():
        if node.kind == K.CXX_NEW_EXPR:
            sizes_end = clang.span(node)[1] if "[" in frame.text(node) else sizes_end
        named = node.referenced if node.kind in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR) else None
        with suppress(BuildError):
            if named is not None and named.kind in (K.VAR_DECL, K.PARM_DECL, K.FIELD_DECL):
                lent = standard.lent(expressions.designator(node, frame), frame, frame.pos(node))
                for var in ir.free_variables(lent):
                    if node.start < sizes_end and isinstance(var.type, ir.Scalar):
                        yield Use(var, "read", frame.pos(node))
                    else:
                        yield Use(var, "lend", frame.pos(node), whole=True)
            elif named is not None and named.kind in clang.FUNCTIONS and named.is_users:
                yield Invoke(named.spelling, frame.pos(node))


def _given(declaration: Cursor, value: Steps, frame: Frame) -> Iterator[Step]:
    """A variable that starts with a value, or an address, which the outline does not follow."""
    targets = tuple(step.var for step in value if isinstance(step, Use))
    with suppress(BuildError):
        for var in ir.free_variables(variables.named(declaration, frame)):
            yield Use(var, "lend", frame.pos(declaration), whole=True)
            if types.is_reference(declaration.type) or not isinstance(var.type, ir.Scalar):
                yield Point(var, targets, frame.pos(declaration))


def _for(statement: Cursor, frame: Frame, visit: Visit) -> Steps:
    parts, pos = statements.for_parts(statement), frame.pos(statement)
    heads, header = [() if part is None else visit(part) for part in parts], None
    body, last_line = visit(statements.governed(statement)), statements.last_line(statement, frame)
    with suppress(BuildError):
        first, condition, change = (None if p is None else _value(p, frame) for p in parts)
        header = For(
            [ir.Eval(first)] if first else [], condition, change, ir.Block(()), pos, 0
        ).lowered()
    return for_loop(header, heads, body, pos, last_line)
