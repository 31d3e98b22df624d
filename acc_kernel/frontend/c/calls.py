"""Lower calls: of the user's functions, of the library, and of what only looks like a function."""

from __future__ import annotations

from pycparser import c_ast

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import library, refusals
from ..cfamily import operators as ops
from . import expressions, types
from .parsing import Node
from .scope import BlockScope, Signature


def lower(node: Node, scope: BlockScope, pos: Pos) -> ir.Expr:
    callee, nodes = node.name, node.args.exprs if node.args else []
    while isinstance(callee, c_ast.GenericSelection):
        callee = expressions.selected(callee, scope)
    name = callee.name if isinstance(callee, c_ast.ID) else ""
    if name == "__builtin_offsetof":
        return _offset(types.type_of(nodes[0], scope), nodes[1], scope, pos)
    if name == "__builtin_tgmath":
        return _type_generic(nodes, scope, pos)
    symbol = scope.find(name)
    direct = bool(name) and (symbol is None or isinstance(symbol, Signature))
    if scope.device and not direct:
        raise refuse(pos, "Device code cannot call a function through a pointer.", name or None)
    file = scope.file
    from_library = file.is_library(name)
    if from_library and name == "fprintf" and nodes and getattr(nodes[0], "name", "") == "stdout":
        name, nodes = "printf", nodes[1:]
    if scope.device and name in refusals.HOST_ONLY_HINTS and from_library:
        raise refusals.host_only(name, pos)
    args = tuple(expressions.lower(argument, scope) for argument in nodes)
    if direct and (from_library or name not in file.definitions) and name not in file.routines:
        if (builtin := library.call(name, args, pos)) is not None:
            return builtin
    result = symbol.result if isinstance(symbol, Signature) else ir.INT
    if not scope.device:
        return ir.Call(name, args, type=result, pos=pos)
    if (from_library and name not in file.definitions) or name.startswith("__builtin_"):
        raise refusals.host_only(name, pos)
    types.require_layout(result, scope, pos)
    file.calls.setdefault(name, pos)
    return ir.Call(file.link_name(name), args, type=result, pos=pos)


def _offset(type: ir.Type, node: Node, scope: BlockScope, pos: Pos) -> ir.Expr:
    def locate(node: Node) -> tuple[ir.Type, ir.Expr]:
        outer, offset = (type, ir.integer(0)) if isinstance(node, c_ast.ID) else locate(node.name)
        if isinstance(node, c_ast.ArrayRef) and isinstance(outer, ir.Array):
            step = ir.size_of(outer.element) or 0
            skipped = ir.binary("*", expressions.lower(node.subscript, scope), step)
            return outer.element, ir.binary("+", offset, skipped)
        name = node.field.name if isinstance(node, c_ast.StructRef) else node.name
        path = ops.field_path(outer, name)
        if not path:
            raise refuse(pos, "Device code does not know the member that this `offsetof` names.")
        return path[-1].type, ir.binary("+", offset, sum(field.offset for field in path))

    return ir.cast(locate(node)[1], ir.ULONG)


def _type_generic(nodes: list[Node], scope: BlockScope, pos: Pos) -> ir.Expr:
    """<tgmath.h> lists a function's variants, and then the arguments."""
    names = []
    while isinstance(nodes[0], c_ast.ID) and isinstance(scope.find(nodes[0].name), Signature):
        names.append(nodes[0].name)
        nodes = nodes[1:]
    args = [expressions.lower(node, scope) for node in nodes]
    plain = min(names, key=len)
    generic = args[:1] if plain in ("ldexp", "scalbn", "frexp") else args
    type = ir.FLOAT
    for argument in generic:
        if isinstance(argument.type, ir.Scalar):
            real = not ir.is_integer(argument.type)
            type = ops.common_type(type, argument.type if real else ir.DOUBLE)
    if ir.is_complex(type):
        plain = next((n for n in ("cabs", f"c{plain}") if n in names), plain)
    name = plain + {4: "f", 8: "", 16: "l"}[ops.part_of(type).size]
    return library.known_call(name, args, pos)
