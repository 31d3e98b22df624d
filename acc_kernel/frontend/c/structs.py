"""Lay out structs and unions as the host's ABI does."""

from __future__ import annotations

from collections.abc import Iterator

from pycparser import c_ast

from ... import ir
from . import types
from .attributes import ALIGNED, PACKED
from .parsing import Node, position
from .scope import BlockScope, Typedef


def struct_of(node: Node, scope: BlockScope, name: str) -> ir.Type:
    """The type that a `struct` or `union` specifier names or defines."""
    if node in scope.file.structs:  # the declarators of one declaration share their specifier
        return scope.file.structs[node]
    tag = f"struct {node.name}"
    defines = node.decls is not None
    symbol = None if not node.name else scope.names.get(tag) if defines else scope.find(tag)
    if isinstance(symbol, Typedef):
        struct = symbol.type
    else:
        name = node.name or name or f"struct_{position(node).line}"
        while scope.parent and name in scope.file.struct_names:
            name += "_"
        scope.file.struct_names.add(name)
        struct = ir.Struct(name, union=isinstance(node, c_ast.Union))
        if node.name:
            scope.names[tag] = Typedef(struct)
    if defines and isinstance(struct, ir.Struct):
        scope.file.structs[node] = struct
        _lay_out(struct, node.decls, scope)
    return struct


def _members(
    struct: ir.Struct, nodes: list[Node], scope: BlockScope
) -> Iterator[tuple[str | None, ir.Type, int, int | None]]:
    """The name, type, alignment and bit width of each."""
    for at, node in enumerate(n for n in nodes if isinstance(n, c_ast.Decl)):
        type = types.type_of(node.type, scope, name=f"{struct.name}_{node.name or at}")
        name = node.name
        if name is None and node.bitsize is None:
            if not isinstance(type, ir.Struct) or getattr(node.type, "name", True):
                continue
            name = f"anonymous_{at}"
        align = ir.align_of(type)
        for wanted in (specifier.alignment for specifier in node.align or ()):
            if isinstance(wanted, c_ast.Typename):
                align = max(align, ir.align_of(types.type_of(wanted, scope)))
            else:
                align = max(align, types.integer_constant(wanted, scope))
        yield name, type, align, node.bitsize and types.integer_constant(node.bitsize, scope)


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _lay_out(struct: ir.Struct, nodes: list[Node], scope: BlockScope) -> None:
    fields = []
    end = 0  # in bits, as is `at`
    for name, type, align, width in _members(struct, nodes, scope):
        if name == PACKED:
            scope.file.unusable[struct] = "it is packed"
            return
        flexible = isinstance(type, ir.Array) and type.dims[0].extent is None
        size = 0 if flexible else ir.bytes_in(type)
        if size is None:
            why = scope.file.unusable.get(ir.innermost(type), "its size is not known")
            scope.file.unusable[struct] = f"it cannot use its member `{name}`: {why}"
            return
        at = 0 if struct.union else end
        if not width or at // (8 * size) != (at + width - 1) // (8 * size):
            at = _round_up(at, 8 * align)
        end = max(end, at + (8 * size if width is None else width))
        if name:
            offset = at // 8 // align * align
            bits = (at - 8 * offset, width) if width else None
            fields += [] if name == ALIGNED else [ir.Field(name, type, offset, bits)]
            struct.align = max(struct.align, align)
    struct.fields, struct.size = tuple(fields), _round_up(end, 8 * struct.align) // 8
    if not struct.size:
        scope.file.unusable[struct] = "it is empty"
