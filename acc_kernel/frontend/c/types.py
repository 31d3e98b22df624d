"""From pycparser's declarators to types."""

from __future__ import annotations

from pycparser import c_ast

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily.glue import length_text
from ..cfamily.literals import UINT, array_of
from . import expressions, structs
from .keywords import BUILTIN_TYPES, OPAQUE_TYPES, TYPE_WORDS
from .parsing import Node, position
from .scope import BlockScope, Signature, Typedef, Unreadable, Variable

_SIZES = {"char": 1, "short": 2, "long": 8}


def type_of(
    node: Node, scope: BlockScope, designator: str | None = None, name: str = ""
) -> ir.Type:
    """The type that a declarator gives.

    `designator` is host text for an object of the type, from which the glue can measure a
    variable-length array. `name` is what to call a struct without a tag, or an array's length.
    """
    match node:
        case c_ast.TypeDecl() | c_ast.PtrDecl() if "_Atomic" in (node.quals or ()):
            return opaque("_Atomic", "use a plain variable, under `#pragma acc atomic`", scope)
        case c_ast.Typename() | c_ast.TypeDecl():
            return type_of(node.type, scope, designator, name)
        case c_ast.IdentifierType():
            return _named(node.names, scope, position(node))
        case c_ast.PtrDecl():
            to = type_of(node.type, scope, designator and f"{designator}[0]", name)
            return ir.Pointer(
                ir.VOID if isinstance(to, Signature) else to, "restrict" in node.quals
            )
        case c_ast.ArrayDecl():
            extent = node.dim and _extent(node.dim, scope, designator, name)
            element = type_of(node.type, scope, designator and f"{designator}[0]", name)
            return array_of(element, extent)
        case c_ast.FuncDecl():
            return Signature(type_of(node.type, scope))
        case c_ast.Struct() | c_ast.Union():
            return structs.struct_of(node, scope, name)
        case c_ast.Enum():
            return _enum(node, scope)
        case c_ast.TypeOf() if isinstance(node.expr, c_ast.Typename):
            return type_of(node.expr, scope, designator)
        case c_ast.TypeOf():
            return expressions.unevaluated(node.expr, scope).type
    raise refuse(position(node), "Device code cannot use this type.")


def is_const(node: Node, scope: BlockScope) -> bool:
    """Whether an object that is declared so is itself constant."""
    while isinstance(node, c_ast.ArrayDecl):
        node = node.type
    if isinstance(node, c_ast.TypeDecl) and isinstance(node.type, c_ast.IdentifierType):
        symbol = scope.find(node.type.names[0])
        if isinstance(symbol, Typedef) and symbol.const:
            return True
    return "const" in (getattr(node, "quals", None) or ())


def opaque(name: str, reason: str, scope: BlockScope) -> ir.Struct:
    """A type that the host can move, and that device code can only point to."""
    struct = ir.Struct(name)
    scope.file.unusable[struct] = reason
    return struct


def require_layout(type: ir.Type, scope: BlockScope, pos: Pos) -> None:
    inner = ir.innermost(type)
    if isinstance(inner, ir.Struct) and not inner.size:
        reason = scope.file.unusable.get(inner, "its members are not known here")
        raise refuse(pos, f"Device code cannot use the type `{inner.name}`: {reason}.")


def _named(names: list[str], scope: BlockScope, pos: Pos) -> ir.Type:
    if names[0] not in TYPE_WORDS:
        symbol = scope.find(names[0])
        if isinstance(symbol, Typedef):
            return symbol.type
        reason = symbol.reason if isinstance(symbol, Unreadable) else "it is not declared"
        return opaque(names[0], reason, scope)
    if unusable := OPAQUE_TYPES.intersection(names):
        return opaque(min(unusable), "devices do not have it", scope)
    words = " ".join(BUILTIN_TYPES.get(name, name) for name in names).split()
    if "void" in words:
        return ir.VOID
    if "_Bool" in words:
        return ir.BOOL
    if "float" in words or "double" in words or words == ["_Complex"]:
        size = 4 if "float" in words else 16 if "long" in words else 8
        return ir.Scalar("complex", 2 * size) if "_Complex" in words else ir.Scalar("float", size)
    if "_Complex" in words:
        return opaque("complex_integer", "devices do not have it", scope)
    size = next((_SIZES[word] for word in words if word in _SIZES), 4)
    unsigned = "unsigned" in words or (words == ["char"] and scope.file.source.unsigned_char)
    return ir.Scalar("uint" if unsigned else "int", size)


def folded(expr: ir.Expr, scope: BlockScope) -> ir.Expr:
    """`expr` with the values of `const` variables in their place."""
    values = {
        var: symbol.value
        for var in ir.free_variables(expr)
        if isinstance(symbol := scope.find(var.name), Variable)
        and symbol.var is var
        and symbol.value is not None
    }
    return ir.substitute(expr, values) if values else expr


def integer_constant(node: Node, scope: BlockScope) -> int:
    value = ir.constant_of(folded(expressions.lower(node, scope), scope))
    if value is None:
        raise refuse(position(node), "An integer constant is needed here.")
    return value


def _extent(node: Node, scope: BlockScope, designator: str | None, name: str) -> ir.Expr:
    pos = position(node)
    expr = expressions.lower(node, scope)
    value = ir.constant_of(folded(expr, scope))
    if value is not None:
        return ir.integer(value)
    name = f"{name or 'array'}_length"
    if scope.device:
        return scope.temporary(name, ir.LONG, pos, expr)
    if designator is None:
        raise refuse(pos, "The length of this array is not known to device code.")
    # One of the host's arrays, whose length the glue finds.
    length = ir.Var(name, ir.LONG, pos, constant=True, synthetic=True)
    scope.file.host_text[length] = length_text(designator)
    return ir.ref(length)


def _enum(node: Node, scope: BlockScope) -> ir.Type:
    tag = f"struct {node.name}"
    if node.values is None:
        symbol = scope.find(tag)
        return symbol.type if isinstance(symbol, Typedef) else opaque(node.name, "unknown", scope)
    values: list[int] = []
    for item in node.values.enumerators:
        following = values[-1] + 1 if values else 0
        values.append(integer_constant(item.value, scope) if item.value else following)
        scope.names[item.name] = ir.Const(values[-1], type=_holding([values[-1]], ir.INT))
    type = _holding(values, UINT)
    if node.name:
        scope.names[tag] = Typedef(type)
    return type


def _holding(values: list[int], preferred: ir.Scalar) -> ir.Scalar:
    types = (preferred, ir.INT, UINT, ir.LONG)
    return next((t for t in types if all(ir.wrap(v, t) == v for v in values)), ir.ULONG)
