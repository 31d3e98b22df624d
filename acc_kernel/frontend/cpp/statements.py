"""Lower the statements of device code."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir.directives import Directive
from .. import openmp
from ..atomics import make_atomic
from ..cfamily import operators as ops
from ..cfamily import refusals
from ..cfamily.loops import For
from ..cfamily.statements import as_block, as_steps, case_labels, evaluated
from . import clang, expressions, members, names, objects, ranges, routines, types, variables
from .clang import Cursor, K
from .clang_copy import Mark
from .context import Frame

_LOOPS = (K.FOR_STMT, K.CXX_FOR_RANGE_STMT)
_DECLARATIONS = (K.DECL_STMT, K.VAR_DECL)
_REFUSED = {K.CXX_TRY_STMT: "`try`", K.ASM_STMT: "`asm`", K.INDIRECT_GOTO_STMT: "`goto *`"}


def region(directive: Directive, statement: Cursor, frame: Frame) -> ir.Block:
    """Lower the statement under a bound compute construct."""
    if directive.combined:
        return as_block(_loop(directive, statement, frame))
    return block(statement, frame)


def block(statement: Cursor, frame: Frame, in_switch: bool = False) -> ir.Block:
    """A statement, or the statements between braces, in a scope of their own."""
    outer = frame.take_hoisted()
    body: list[ir.Stmt] = []
    is_block = statement.kind == K.COMPOUND_STMT and not frame.mark(statement)
    for child in statement.children if is_block else (statement,):
        while child.kind in (K.CASE_STMT, K.DEFAULT_STMT) and in_switch:
            pos, (*ends, child) = frame.pos(child), child.get_children()
            body += case_labels([int(clang.value_of(end) or 0) for end in ends], pos)
        body += _with_temporaries(child, frame)
    frame.hoisted += outer
    return ir.Block(tuple(body), pos=frame.pos(statement))


def _with_temporaries(statement: Cursor, frame: Frame) -> list[ir.Stmt]:
    lowered = _lower(statement, frame)
    return frame.take_hoisted() + lowered


def as_expression(cursor: Cursor, frame: Frame) -> ir.Expr:
    """GNU's `({ ...; value; })`."""
    leading = list(cursor.children[0].get_children())
    last = leading.pop() if leading and leading[-1].kind.is_expression() else None
    outer = frame.take_hoisted()
    body = [lowered for child in leading for lowered in _with_temporaries(child, frame)]
    value = expressions.lower(last, frame) if last else ops.nothing(frame.pos(cursor))
    steps = list(as_steps(body + frame.take_hoisted(), frame))
    frame.hoisted[:0] = outer
    return ops.sequence([*steps, value])


def governed(mark: Cursor) -> Cursor:
    return mark.children[-1]


def _loop(directive: Directive, statement: Cursor, frame: Frame) -> ir.Stmt:
    """The loop under a bound `loop` directive or combined construct."""
    while statement.kind in (K.COMPOUND_STMT, K.UNEXPOSED_STMT):
        if len(statement.children) != 1:
            break
        statement = statement.children[0]
    if statement.kind not in _LOOPS:
        raise refusals.without_loop(directive)
    return _for(statement, frame, directive)


def _lower(statement: Cursor, frame: Frame) -> list[ir.Stmt]:
    kind, pos = statement.kind, frame.pos(statement)
    if kind.is_expression():
        if (inner := expressions.bare(statement)).kind == K.StmtExpr:
            return [block(inner.children[0], frame)]
        value = expressions.lower(statement, frame)
        return routines.in_place(value, frame.file) or list(evaluated(value))
    if mark := frame.mark(statement):
        return _directive(mark, statement, frame)
    children = list(statement.get_children())
    match kind:
        case K.NULL_STMT:
            return []
        case K.DECL_STMT:
            return [s for child in children for s in _with_temporaries(child, frame)]
        case K.VAR_DECL:
            return list(_declare(statement, frame))
        case K.UNEXPOSED_DECL:
            return _bindings(statement, children, frame)
        case _ if kind.is_declaration():
            return []
        case K.COMPOUND_STMT:
            return [block(statement, frame)]
        case K.UNEXPOSED_STMT if children:  # one with an attribute, such as `[[likely]]`
            return _lower(children[-1], frame)
        case K.FOR_STMT | K.CXX_FOR_RANGE_STMT:
            return [_for(statement, frame, None)]
        case K.IF_STMT | K.SWITCH_STMT:
            return _choice(statement, children, frame)
        case K.WHILE_STMT | K.DO_STMT if len(children) == 2:
            test, body = children if kind == K.WHILE_STMT else reversed(children)
            condition, test_first = expressions.operand(test, frame), kind == K.WHILE_STMT
            return [ir.While(condition, block(body, frame), test_first=test_first, pos=pos)]
        case K.WHILE_STMT:
            raise frame.refuse(children[0], "a declaration as a loop's condition")
        case K.BREAK_STMT:
            return [ir.Break(pos=pos)]
        case K.CONTINUE_STMT:
            return [ir.Continue(pos=pos)]
        case K.RETURN_STMT:
            return _return(children, frame, pos)
        case K.LABEL_STMT:
            return [ir.Label(statement.spelling, pos=pos), *_with_temporaries(children[0], frame)]
        case K.GOTO_STMT:
            return [ir.Goto(children[0].spelling, pos=pos)]
        case K.CASE_STMT | K.DEFAULT_STMT:
            raise refusals.nested_case("case" if kind == K.CASE_STMT else "default", pos)
    raise frame.refuse(statement, _REFUSED.get(kind, "this form of statement"))


def stores(target: ir.Expr, value: ir.Expr, frame: Frame, pos: Pos) -> Iterator[ir.Stmt]:
    """Assign `value` to `target`. A whole array is assigned in a loop."""
    if not isinstance(target.type, ir.Array):
        yield ir.Eval(ops.assign(target, value, pos), pos=pos)
        return
    if not ir.is_place(value):
        held = ir.Var("elements", target.type, pos, synthetic=True)
        yield ir.Declare(held, value, pos=pos)
        value = ir.ref(held, pos)
    at, count = ir.Var("element", ir.INT, pos, synthetic=True), target.type.dims[0].extent
    assert count
    each = stores(ops.index(target, ir.ref(at), pos), ops.index(value, ir.ref(at), pos), frame, pos)
    body = ir.Block(tuple(each), pos=pos)
    yield ir.Loop(
        at, ir.integer(0), "<", count, ir.integer(1), body, True, origin="initialisation", pos=pos
    )


def _return(children: list[Cursor], frame: Frame, pos: Pos) -> list[ir.Stmt]:
    if not children:
        return [ir.Return(frame.this if frame.constructs else None, pos=pos)]
    if frame.returns_reference:
        value = variables.address(expressions.designator(children[0], frame), frame, pos)
        if any(isinstance(s, ir.Declare) and s.var.name == "temporary" for s in frame.hoisted):
            raise frame.refuse(children[0], "a returned reference to this", "Return a value.")
    else:
        value = expressions.lower(children[0], frame)
    if value.type == ir.VOID:
        return [*evaluated(value), ir.Return(pos=pos)]
    return [ir.Return(value, pos=pos)]


def _declare(declaration: Cursor, frame: Frame) -> Iterator[ir.Stmt]:
    pos, type, name = frame.pos(declaration), declaration.type, declaration.spelling
    if clang.has_static_storage(declaration) and not types.is_const(type):
        message = f"Device code cannot declare the `static` variable `{name}`. Declare it outside."
        raise refuse(pos, message, name)
    given, (start, end) = clang.initializer(declaration), clang.span(declaration)
    if declaration.is_users and any(start <= at < end for at in frame.file.copy.hidden):
        what = "values in braces for an array of variable length"
        raise frame.refuse(declaration, what, "Set its elements in a loop.")

    def extent(depth: int) -> ir.Expr:
        sizes = [size for size in reversed(declaration.operands) if given is None or size != given]
        if types.value_type(type).kind not in types.ARRAYS or depth >= len(sizes):
            raise frame.refuse(declaration, f"the type of `{name}`")
        length = expressions.operand(sizes[depth], frame)
        return frame.temporary(f"{name}_length{depth}", ir.LONG, pos, length)

    var = variables.declare(declaration, frame, extent)
    if var.by_reference:
        target = ops.dereference(objects.for_field(declaration, given, frame), pos)
        if isinstance(var.type, ir.Struct) and members.path_of(target, frame):
            frame.bound[declaration] = target
        else:
            yield ir.Declare(var, target, pos=pos)
        return
    objects.require_no_destructor(type, frame, pos)
    if given is None:
        yield ir.Declare(var, pos=pos)
        return
    is_bare = (
        given.kind == K.CALL_EXPR and frame.text(given) == name and not list(given.get_arguments())
    )
    value = objects.default(type, frame, pos) if is_bare else objects.initial(type, given, frame)
    if value and isinstance(var.type, ir.Struct) and (path := members.path_of(value, frame)):
        frame.aliases[ir.ref(var)] = path
    yield ir.Declare(var, value, pos=pos)


def _bindings(declaration: Cursor, children: list[Cursor], frame: Frame) -> list[ir.Stmt]:
    """`auto [a, b] = value;` names the parts of an object that has no name of its own."""
    pos, given = frame.pos(declaration), clang.initializer(declaration)
    names = [child for child in children if child.kind == K.UNEXPOSED_DECL]
    if given is None or not names:
        raise frame.refuse(declaration, "this form of declaration")
    whole = expressions.lower(given, frame)
    var = ir.Var("parts", whole.type, pos, by_reference=types.is_reference(declaration.type))
    layout, held = frame.file.layouts.get(whole.type), ir.ref(var, pos)
    if layout and layout.name == "std::array":
        parts = [
            ops.index(ops.member(held, "_M_elems", pos), ir.integer(at), pos)
            for at in range(len(names))
        ]
    elif layout and (layout.name == "std::pair" or layout.type.get_declaration().is_users):
        parts = [variables.member(held, field, frame, pos) for field in layout.fields]
    elif layout and layout.name == "std::tuple":  # each element is in a base, the last one first
        parts = [variables.member(held, field, frame, pos) for field in reversed(layout.fields)]
    else:
        parts = []
    if len(parts) != len(names) or (
        layout and any(m.spelling == "get" for m in layout.type.get_declaration().children)
    ):
        raise frame.refuse(declaration, "a structured binding of this type", "Name each part.")
    frame.bound.update(zip(names, parts, strict=True))
    value = variables.place(whole, frame, pos) if var.by_reference else whole
    return [ir.Declare(var, value, pos=pos)]


def _choice(statement: Cursor, children: list[Cursor], frame: Frame) -> list[ir.Stmt]:
    pos, before = frame.pos(statement), []
    if statement.kind == K.SWITCH_STMT:
        _require_no_initializer(statement, children[0], frame)
    while children[0].kind in _DECLARATIONS or _ends_statement(children[0], frame):
        before += _with_temporaries(children.pop(0), frame)
    test = expressions.operand(children[0], frame)
    if statement.kind == K.SWITCH_STMT:
        choice: ir.Stmt = ir.Switch(test, block(children[1], frame, in_switch=True), pos=pos)
    elif (known := ir.constant_of(test)) is not None and not _has_label(statement):
        # The other arm, as of `if constexpr`, may hold what the device cannot do.
        taken = children[1:2] if known else children[2:]
        choice = block(taken[0], frame) if taken else ir.Block((), pos=pos)
        if frame.file.keeps_branches and _only_computes(statement, set()):
            with suppress(BuildError):
                choice = ir.If(test, *(block(arm, frame) for arm in children[1:]), pos=pos)
    else:
        choice = ir.If(test, *(block(arm, frame) for arm in children[1:]), pos=pos)
    return [ir.Block((*before, choice), pos=pos) if before else choice]


def _only_computes(code: Cursor, seen: set[Cursor]) -> bool:
    """Whether it, with all of the user's that it calls, is in this file and has no message."""
    for node in code.walk_preorder():
        callee = node.referenced if node.kind == K.CALL_EXPR else None
        if node.kind == K.STRING_LITERAL:
            return False
        if callee is not None and callee.is_users and callee not in seen:
            seen.add(callee)
            if (body := callee.get_definition()) is None or not _only_computes(body, seen):
                return False
    return True


def _require_no_initializer(statement: Cursor, first: Cursor, frame: Frame) -> None:
    """The tree leaves out the `x = f();` of `switch (x = f(); x)`, and of a range-for."""
    head = statement.extent.start.offset, first.extent.start.offset
    if statement.is_users and ";" in frame.file.copy.text(*head):
        word = "switch" if statement.kind == K.SWITCH_STMT else "for"
        hint = f"Move it before the `{word}`."
        raise frame.refuse(statement, f"the initialiser of this `{word}`", hint)


def _has_label(statement: Cursor) -> bool:
    return any(node.kind == K.LABEL_STMT for node in statement.walk_preorder())


def _ends_statement(part: Cursor, frame: Frame) -> bool:
    end = part.extent.end.offset
    return part.is_users and frame.file.copy.text(end, end + 80).lstrip().startswith(";")


def last_line(statement: Cursor, frame: Frame) -> int:
    if not statement.is_users:
        return frame.at.line
    return frame.file.copy.position(statement.extent.end.offset - 1).line


def for_parts(statement: Cursor) -> list[Cursor | None]:
    """The three parts of a `for`, of which the tree lists only those that are written."""
    *written, _ = statement.get_children()
    if len(written) == 3 and written[1].kind != K.VAR_DECL:
        return written
    parts: list[Cursor | None] = [None] * 3
    ends = [t.extent.start.offset for t in statement.get_tokens() if t.spelling == ";"][:2]
    for part in reversed(written):
        parts[sum(end < part.extent.start.offset for end in ends)] = part
    return parts


def _for(statement: Cursor, frame: Frame, directive: Directive | None) -> ir.Stmt:
    pos, end = frame.pos(statement), last_line(statement, frame)
    if statement.kind == K.CXX_FOR_RANGE_STMT:
        _require_no_initializer(statement, statement.children[0], frame)
        return ranges.counted(statement, frame, pos, end).lowered(directive, frame.construct)
    first, test, third = for_parts(statement)
    if test is not None and test.kind == K.VAR_DECL:
        raise frame.refuse(test, "a declaration as a loop's condition")
    setup = _with_temporaries(first, frame) if first is not None else []
    condition, step = (None if p is None else expressions.operand(p, frame) for p in (test, third))
    setup = frame.take_hoisted() + setup
    frame.loops += (statement,)
    body = block(governed(statement), frame)
    frame.loops = frame.loops[:-1]
    return For(setup, condition, step, body, pos, end).lowered(directive, frame.construct)


def _directive(mark: Mark, statement: Cursor, frame: Frame) -> list[ir.Stmt]:
    frame.file.lowered.add(mark)
    name, pos = mark.directive.name, mark.directive.pos
    if mark.directive.openmp and not frame.openmp and statement.kind == K.IF_STMT:
        return [block(governed(statement), frame)]
    if name == "barrier":
        return [openmp.enclose(mark.directive, ())] if frame.openmp else []
    if name not in ("loop", "atomic", "cache", "block"):
        raise refusals.in_device_code(mark.directive, frame.in_routine)
    directive = names.bind(mark, statement, frame)
    if name == "cache":
        joined = block(governed(statement), frame).body if statement.kind == K.IF_STMT else ()
        return [ir.Cache(directive, pos=pos), *joined]
    if name == "loop":
        return [_loop(directive, governed(statement), frame)]
    make = make_atomic if name == "atomic" else openmp.enclose
    return [make(directive, block(governed(statement), frame).body)]
