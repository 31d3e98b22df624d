"""Lower calls. A member function takes its object as a first parameter, by reference.

A member function or library function that only returns an expression is replaced by it, so that
analysis sees through accessors: `grid(i, j)` becomes `grid.cells[i * grid.width + j]`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import library, refusals
from ..cfamily import operators as ops
from . import clang, expressions, lambdas, objects, routines, standard, types, variables
from .clang import Cursor, K
from .context import Frame

_DEEPEST = 12  # of calls inlined into each other


def lower(call: Cursor, frame: Frame) -> ir.Expr:
    callee, pos = _callee(call), frame.pos(call)
    if callee is None or callee.kind not in clang.FUNCTIONS:
        raise frame.refuse(call, "a call through a pointer")
    written = list(call.get_arguments())
    if callee.kind == K.CONSTRUCTOR:
        return objects.construct(call.type, callee, written, frame, pos)
    name = clang.qualified_name(callee)
    if ordered := _ordering(callee.spelling.removeprefix("operator"), written, frame, pos):
        return ordered
    if frame.device:
        standard.check_available(name, call, frame)
    if name == "fprintf" and written and expressions.bare(written[0]).spelling == "stdout":
        return library.known_call("printf", arguments(callee, written[1:], frame), pos)
    whole = None
    if callee.kind != K.FUNCTION_DECL:
        is_operator = len(written) > len(list(callee.get_arguments()))
        receiver = written.pop(0) if is_operator else expressions.bare(call.operands[0])
        if routines.has_object(callee):
            read = expressions.lower if is_operator else expressions.object_of
            whole = read(expressions.bare(receiver), frame)
        if frame.device and clang.is_virtual_call(call) and not _is_settled(callee, receiver):
            raise frame.refuse(call, f"the virtual function `{name}`", "Call it on the host.")
    args = arguments(callee, written, frame)
    if whole is not None and callee.spelling == "operator=" and not types.is_written(callee):
        objects.require_plain_copy(callee.semantic_parent.type, frame, pos)
        target = variables.seen_as(whole, args[0].type, frame, pos)
        return expressions.binary("=", target, args[0], frame, pos)
    return applied(callee, whole, args, frame, pos)


def applied(
    callee: Cursor, whole: ir.Expr | None, args: Sequence[ir.Expr], frame: Frame, pos: Pos
) -> ir.Expr:
    """The call of a function on lowered arguments: as the library's, inlined, or as a routine."""
    name, definition = clang.qualified_name(callee), callee.get_definition()
    directive = routines.directive_of(callee, frame.file)
    if not (directive and directive.get("bind")):
        if not callee.canonical.is_users and not (definition and definition.is_users):
            if known := standard.call(name, callee, whole, args, frame, pos):
                return known
        elif definition is None and (known := library.call(name, args, pos)):
            return known
        if definition is not None and (value := _inlined(definition, whole, args, frame, pos)):
            return value
    return invoke(callee, whole, args, frame, pos)


def _callee(call: Cursor) -> Cursor | None:
    """Find the called function, even through a template's argument or a constant pointer."""
    found = call.referenced
    if found is not None and found.kind in clang.FUNCTIONS:
        return found
    named = next(iter(call.operands), None)
    while named is not None:
        if named.kind == K.DECL_REF_EXPR and (target := named.referenced) is not None:
            if target.kind in clang.FUNCTIONS:
                return target
            if target.kind == K.VAR_DECL:
                is_fixed = target.type.canonical.is_const_qualified()
                named = clang.initializer(target) if is_fixed else None
                continue
        passes = named.kind in (K.DECL_REF_EXPR, K.UNEXPOSED_EXPR, K.PAREN_EXPR) or (
            named.kind == K.UNARY_OPERATOR and clang.unary_operator(named) in ("&", "*")
        )
        inner = named.operands
        named = inner[0] if passes and len(inner) == 1 else None
    return None


def _is_settled(method: Cursor, receiver: Cursor) -> bool:
    """Whether nothing can override a virtual function: it is `final`, or the object is in sight."""
    declarations = (method, method.semantic_parent)
    if any(part.kind == K.CXX_FINAL_ATTR for each in declarations for part in each.children):
        return True
    if receiver.kind == K.MEMBER_REF_EXPR and receiver.referenced == method:
        receiver = next(iter(receiver.operands), receiver)
    whole = expressions.bare(receiver)
    if whole.kind not in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR) or whole.referenced is None:
        return False
    return bool(whole.referenced.type.canonical.kind == clang.T.RECORD)


def _ordering(op: str, written: Sequence[Cursor], frame: Frame, pos: Pos) -> ir.Expr | None:
    """C++20 reads `a < b` of two iterators as `(a <=> b) < 0`."""
    if op not in ("<", "<=", ">", ">=") or len(written) != 2:
        return None
    inner = expressions.bare(written[0])
    if inner.kind != K.CALL_EXPR or inner.spelling != "operator<=>":
        return None
    a, b = (expressions.lower(side, frame) for side in inner.get_arguments())
    return ops.binary(op, a, b, pos) if isinstance(a.type, ir.Pointer) else None


def arguments(callee: Cursor, written: Sequence[Cursor], frame: Frame) -> list[ir.Expr]:
    parameters, args = list(callee.get_arguments()), []
    for at, argument in enumerate(written):
        default = None
        left_out = argument.kind == K.UNEXPOSED_EXPR and argument.extent.start.file is None
        if left_out and not argument.operands:
            default = expressions.constant(argument, frame)
            if default is None and (given := clang.initializer(parameters[at])) is not None:
                default = expressions.lower(given, frame)
        args.append(default or expressions.lower(argument, frame))
    return args


def invoke(
    callee: Cursor, whole: ir.Expr | None, args: Sequence[ir.Expr], frame: Frame, pos: Pos
) -> ir.Expr:
    file, passed = frame.file, []
    if callee.type.canonical.is_function_variadic() and frame.device:
        if not callee.is_users:
            raise refusals.host_only(callee.spelling, pos)
        message = f"Device code cannot call `{callee.spelling}`: its arguments vary in number."
        raise refuse(pos, message)
    if whole is not None:
        owner = types.lower(file, callee.semantic_parent.type, pos)
        whole = variables.seen_as(whole, owner, frame, pos) if frame.device else whole
        passed.append(_referred(whole, frame, pos))
    refers = [types.is_reference(parameter.type) for parameter in callee.get_arguments()]
    for at, value in enumerate(args):
        passed.append(_referred(value, frame, pos) if any(refers[at : at + 1]) else value)
    name = callee.spelling
    if frame.device and (version := routines.version(callee, passed, frame, pos)):
        name, passed = version[0], [passed[at] for at in version[1]]
    elif frame.device:
        for value in passed:
            standard.require_reachable(value.type, name, frame, pos)
        name = routines.require(callee, frame, pos)
    call = ir.Call(name, tuple(passed), type=routines.result_of(callee, frame, pos), pos=pos)
    return ops.dereference(call, pos) if types.is_reference(callee.result_type) else call


def _referred(value: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    """What a reference parameter gets. The emitter makes a temporary for a plain value."""
    if not frame.device:
        return standard.lent(value, frame, pos)
    may_designate = isinstance(value, ir.Conditional | ir.Assign) or len(ops.comma_parts(value)) > 1
    return variables.place(value, frame, pos) if may_designate else value


def _inlined(
    function: Cursor, whole: ir.Expr | None, args: Sequence[ir.Expr], frame: Frame, pos: Pos
) -> ir.Expr | None:
    is_accessor = whole is not None and not lambdas.is_lambda(function)
    if function.is_users and not is_accessor:
        return None
    body = clang.body_of(function)
    statements = [s for s in body.children if s.kind != K.NULL_STMT] if body else []
    if [s.kind for s in statements] != [K.RETURN_STMT] or not statements[0].operands:
        return None
    if function in frame.inlined or len(frame.inlined) >= _DEEPEST:
        return None
    if any(ops.has_effects(value) for value in (whole, *args) if value is not None):
        return None
    # A parameter stands for its argument, which holds only while nothing is changed or pointed to.
    for node in statements[0].walk_preorder():
        if node.kind == K.UNARY_OPERATOR and clang.unary_operator(node) == "&":
            return None
    bound = dict(zip(function.get_arguments(), args, strict=False))
    inlined = (*frame.inlined, function)
    inner = replace(frame, at=pos, this=whole, inlined=inlined, bound=bound, hoisted=[])
    if function.is_users:
        frame.file.read.append(clang.span(function))
    value = expressions.lower(statements[0].operands[0], inner)
    return None if inner.hoisted or ops.has_effects(value) else value
