"""Lower pycparser's expressions."""

from __future__ import annotations

from dataclasses import replace

from pycparser import c_ast

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import literals
from ..cfamily import operators as ops
from ..cfamily.statements import stores
from ..cfamily.tokens import Tokens
from . import calls, initializers, statements, types
from .parsing import Node, Unparsed, parse_expression, position
from .scope import BlockScope, Signature, Unreadable, Variable

_QUOTED = {'"': literals.string, "'": literals.character}
_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def read(tokens: Tokens, scope: BlockScope) -> ir.Expr:
    return lower(parse_expression(tokens, scope.is_type), scope)


def unevaluated(node: Node, scope: BlockScope) -> ir.Expr:
    """An operand of which only the type counts, so it may call anything."""
    inner = scope.inner()
    inner.device = False
    return lower(node, inner)


def lower(node: Node, scope: BlockScope) -> ir.Expr:
    pos = position(node)
    match node:
        case c_ast.ID():
            return _name(node.name, scope, pos)
        case c_ast.Constant() if node.value[-1] in _QUOTED:
            char = literals.plain_char(scope.file.source.unsigned_char)
            return _QUOTED[node.value[-1]](node.value, pos, char)
        case c_ast.Constant():
            return literals.number(node.value, pos)
        case c_ast.BinaryOp():
            return _chain(node, scope)
        case c_ast.ArrayRef():
            element = ops.index(lower(node.name, scope), lower(node.subscript, scope), pos)
            return _usable(element, scope)
        case c_ast.Assignment():
            target, value = lower(node.lvalue, scope), lower(node.rvalue, scope)
            return ops.assign(target, value, pos, node.op[:-1] or None)
        case c_ast.UnaryOp():
            return _unary(node, scope, pos)
        case c_ast.StructRef():
            base = lower(node.name, scope)
            if node.type == "->":
                base = _usable(ops.dereference(base, pos), scope)
            return ops.member(base, node.field.name, pos)
        case c_ast.FuncCall():
            return calls.lower(node, scope, pos)
        case c_ast.Cast():
            type = types.type_of(node.to_type, scope)
            types.require_layout(type, scope, pos)
            return ops.convert(lower(node.expr, scope), type)
        case c_ast.TernaryOp():
            test = lower(node.cond, scope)
            if isinstance(node.iftrue, c_ast.ID) and node.iftrue.name == "__omitted__":
                then: ir.Expr = scope.temporary("tested", ops.decayed(test.type), pos)
                test = ops.assign(then, test, pos)
            else:
                then = lower(node.iftrue, scope)
            return ops.conditional(test, then, lower(node.iffalse, scope), pos)
        case c_ast.ExprList():
            return ops.sequence([lower(part, scope) for part in node.exprs])
        case c_ast.CompoundLiteral():
            return _compound_literal(node, scope, pos)
        case c_ast.GenericSelection():
            return lower(selected(node, scope), scope)
    raise refuse(pos, "Device code cannot use this kind of expression.")


def _chain(node: Node, scope: BlockScope) -> ir.Expr:
    """`a + b + c + ...` leans to the left, and may be too long to recurse over."""
    pending = []
    while isinstance(node, c_ast.BinaryOp):
        pending.append(node)
        node = node.left
    result = lower(node, scope)
    for link in reversed(pending):
        result = ops.binary(link.op, result, lower(link.right, scope), position(link))
    return result


def _usable(expr: ir.Expr, scope: BlockScope) -> ir.Expr:
    if scope.device:
        types.require_layout(expr.type, scope, expr.pos)
    return expr


def _name(name: str, scope: BlockScope, pos: Pos) -> ir.Expr:
    if isinstance(name, Unparsed):
        return statements.as_expression(name.tokens, scope)
    match symbol := scope.find(name):
        case Variable():
            var, value = symbol.var, symbol.value
            if value is not None and scope.in_routine and var.link_name:
                return replace(value, pos=pos)
            return _usable(ir.ref(var, pos), scope)
        case ir.Const():
            return replace(symbol, pos=pos)
        case Signature() if not scope.device:
            return ir.Call(name, (), type=ir.Pointer(ir.VOID), pos=pos)
        case Signature():
            raise refuse(pos, f"Device code cannot take the address of the function `{name}`.")
        case Unreadable(reason):
            raise refuse(pos, f"Device code cannot use `{name}`: {reason}.", name)
    if name in _FUNCTION_NAMES:
        char = literals.plain_char(scope.file.source.unsigned_char)
        return literals.string_of(scope.function.encode(), pos, char)
    raise refuse(pos, f"`{name}` is not declared.", name, "syntax")


def _unary(node: Node, scope: BlockScope, pos: Pos) -> ir.Expr:
    if node.op in ("sizeof", "_Alignof"):
        named = isinstance(node.expr, c_ast.Typename)
        type = types.type_of(node.expr, scope) if named else unevaluated(node.expr, scope).type
        types.require_layout(type, scope, pos)
        size = ir.size_of(type) if node.op == "sizeof" else ir.integer(ir.align_of(type))
        if size is None and type != ir.VOID:
            raise refuse(pos, "The size of this is not known to device code.")
        return ir.cast(replace(size or ir.integer(1), pos=pos), ir.ULONG)
    operand = lower(node.expr, scope)
    match node.op:
        case "*":
            return _usable(ops.dereference(operand, pos), scope)
        case "&":
            return ops.address_of(_in_memory(operand, scope), pos)
        case "++" | "--" | "p++" | "p--":
            return ops.assign(operand, ir.integer(1), pos, node.op[-1], node.op[0] == "p")
        case "__real__" | "__imag__":
            return ops.complex_part(operand, node.op[2:4], pos)
    return ops.unary(node.op, operand, pos)


def _in_memory(value: ir.Expr, scope: BlockScope) -> ir.Expr:
    """A compound literal has an address, which an aggregate does not."""
    if isinstance(value, ir.Ref | ir.Index | ir.Member | ir.String):
        return value
    held = scope.temporary("literal", value.type, value.pos)
    steps = [*stores(held, value, value.pos), ops.address_of(held, value.pos)]
    return ops.dereference(ops.sequence(steps), value.pos)


def _compound_literal(node: Node, scope: BlockScope, pos: Pos) -> ir.Expr:
    type = types.type_of(node.type, scope)
    types.require_layout(type, scope, pos)
    value = initializers.lower(type, node.init, scope)
    if isinstance(type, ir.Array):
        return _in_memory(value, scope)
    return ops.convert(value, type)


def selected(node: Node, scope: BlockScope) -> Node:
    """The expression that a `_Generic` chooses."""
    type = ops.decayed(unevaluated(node.expr, scope).type)
    cases = node.associations
    chosen = [c for c in cases if c.type and ops.decayed(types.type_of(c.type, scope)) == type]
    chosen = chosen or [case for case in cases if case.type is None]
    if len(chosen) != 1:
        raise refuse(position(node), "Device code cannot tell the types of this `_Generic` apart.")
    return chosen[0].expr
