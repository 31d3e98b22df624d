"""Initialisers, with their designators and their left-out braces.

A list is first spread over a tree of the object's parts, as C's rules say. In

    struct { int a[2], b; } s = {1, 2, .b = 3};

the 1 and the 2 go to `s.a[0]` and `s.a[1]`, although `a` has no braces of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from pycparser import c_ast

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import operators as ops
from ..cfamily.literals import array_of
from ..cfamily.statements import stores, zero_of
from . import expressions, types
from .parsing import Node, position
from .scope import BlockScope


@dataclass
class _Object:
    """What is known so far of an object: its whole value, or some of its parts."""

    type: ir.Type
    value: ir.Expr | None = None
    parts: dict[int, _Object] = field(default_factory=dict)

    def part(self, at: int) -> _Object:
        if at not in self.parts:
            if isinstance(self.type, ir.Struct) and self.type.union:
                self.parts.clear()
            self.parts[at] = _Object(_part_type(self.type, at))
        return self.parts[at]

    def has_part(self, at: int) -> bool:
        if isinstance(self.type, ir.Struct):
            return at < (1 if self.type.union else len(self.type.fields))
        assert isinstance(self.type, ir.Array)
        length = ir.constant_of(self.type.dims[0].extent)
        return length is None or at < length


Path = list[tuple[_Object, int]]  # the part that the next item goes into, from the outside in


def _part_type(type: ir.Type, at: int) -> ir.Type:
    return type.fields[at].type if isinstance(type, ir.Struct) else ir.element_of(type)


def lower(type: ir.Type, node: Node, scope: BlockScope) -> ir.Expr:
    """The initial value of an object. An array of open length gets its length from it."""
    whole = _Object(type)
    if isinstance(node, c_ast.InitList):
        _fill(whole, node, scope)
    elif not _take(whole, expressions.lower(node, scope)):
        raise refuse(position(node), "This initialiser needs braces.", code="syntax")
    if isinstance(type, ir.Array) and type.dims[0].extent is None:
        whole.type = array_of(type.element, ir.integer(max(whole.parts, default=-1) + 1))
    return _value(whole, scope, position(node))


def _take(target: _Object, value: ir.Expr) -> bool:
    """Give the object this value, unless the value is meant for its first part."""
    type = target.type
    if isinstance(type, ir.Array):
        element = type.element
        if not (isinstance(value, ir.String) and ir.size_of(element) == ir.size_of(ir.CHAR)):
            return False
        if not ir.is_integer(element):
            return False
        for at, byte in enumerate(value.value + b"\0"):
            if target.has_part(at):
                target.part(at).value = ir.Const(ir.wrap(byte, element), type=element)
    elif isinstance(type, ir.Struct) and value.type is not type:
        return False
    else:
        both_scalar = isinstance(type, ir.Scalar) and isinstance(value.type, ir.Scalar)
        target.value = value if both_scalar else ops.convert(value, type)
    return True


def _fill(whole: _Object, braces: Node, scope: BlockScope) -> None:
    whole.value, whole.parts = None, {}
    if not isinstance(whole.type, ir.Array | ir.Struct):
        whole.value = lower(whole.type, braces.exprs[0], scope) if braces.exprs else None
        return
    path: Path = [(whole, 0)]
    for item in braces.exprs:
        if isinstance(item, c_ast.NamedInitializer):
            path, item = _designated(whole, item.name, scope), item.expr
        else:
            while len(path) > 1 and not path[-1][0].has_part(path[-1][1]):
                path.pop()
                path[-1] = path[-1][0], path[-1][1] + 1
            if not path[-1][0].has_part(path[-1][1]):
                return  # the host compiler warns of the excess
        target = path[-1][0].part(path[-1][1])
        if isinstance(item, c_ast.InitList):
            _fill(target, item, scope)
        else:
            value = expressions.lower(item, scope)
            if path == [(whole, 0)] and isinstance(value, ir.String) and _take(whole, value):
                return
            while not _take(target, value):
                types.require_layout(target.type, scope, value.pos)
                path.append((target, 0))
                target = target.part(0)
        path[-1] = path[-1][0], path[-1][1] + 1


def _designated(whole: _Object, designators: list[Node], scope: BlockScope) -> Path:
    path: Path = []
    for designator in designators:
        if isinstance(designator, c_ast.ArrayDesignator) and isinstance(whole.type, ir.Array):
            path.append((whole, types.integer_constant(designator.expr, scope)))
            whole = whole.part(path[-1][1])
            continue
        name = getattr(designator, "name", "")
        members = ops.field_path(whole.type, name)
        if not members:
            raise refuse(position(designator), "This designator names nothing.", code="syntax")
        for member in members:
            assert isinstance(whole.type, ir.Struct)
            path.append((whole, whole.type.fields.index(member)))
            whole = whole.part(path[-1][1])
    return path


def _value(whole: _Object, scope: BlockScope, pos: Pos) -> ir.Expr:
    type = whole.type
    if whole.value is not None:
        if whole.parts:
            raise refuse(pos, "Device code cannot initialise a struct and then a member of it.")
        return whole.value
    if not whole.parts:
        return zero_of(type)
    values = {at: _value(part, scope, pos) for at, part in whole.parts.items()}
    if isinstance(type, ir.Struct) and type.union and (at := max(values)):
        held = scope.temporary(type.name, type, pos)
        chosen = ops.member(held, type.fields[at].name, pos)
        steps = [*stores(held, zero_of(type), pos), *stores(chosen, values[at], pos)]
        return ops.sequence([*steps, held])
    items = (
        ops.convert(values[at], _part_type(type, at))
        if at in values
        else zero_of(_part_type(type, at))
        for at in range(max(values) + 1)
    )
    return ir.Aggregate(tuple(items), type=type, pos=pos)
