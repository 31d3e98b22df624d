"""`for (T x : range)`, as a loop that counts through contiguous elements.

Over a vector `v`, it counts an index from 0 to `v.size()`, and its body starts by declaring `x` as
a copy of the element at that index. A reference `T &x` just stands for that element.
"""

from __future__ import annotations

from ... import ir
from ...diagnostics import Pos
from ..cfamily import operators as ops
from ..cfamily.loops import For
from . import calls, expressions, objects, standard, statements, types, variables
from .clang import Cursor, K, T
from .context import Frame


def counted(statement: Cursor, frame: Frame, pos: Pos, end: int) -> For:
    declaration, *_, sequence, inner = statement.get_children()
    setup: list[ir.Stmt] = []
    found = _elements(sequence, frame, pos, setup)
    if found is None or declaration.kind != K.VAR_DECL:
        ranges = "It has arrays, lists in braces, and classes whose elements are contiguous."
        raise frame.refuse(sequence, "this range", ranges)
    first, count = found
    at = ir.ref(ir.Var(f"{declaration.spelling}_index", ir.LONG, pos), pos)
    element, copied = ops.index(first, at, pos), []
    var = variables.declare(declaration, frame)
    setup = [*frame.take_hoisted(), *setup, ir.Declare(at.var, ir.integer(0), pos=pos)]
    if var.by_reference and var.type == element.type:
        frame.bound[declaration] = element
    else:
        value = objects.copy_of(element, types.value_type(declaration.type), frame, pos)
        copied = [*frame.take_hoisted(), ir.Declare(var, value, pos=pos)]
    body = ir.Block((*copied, *statements.block(inner, frame).body), pos=pos)
    step = ops.assign(at, ir.integer(1), pos, "+")
    return For(setup, ops.binary("<", at, count, pos), step, body, pos, end)


def _elements(
    sequence: Cursor, frame: Frame, pos: Pos, setup: list[ir.Stmt]
) -> tuple[ir.Expr, ir.Expr] | None:
    """The first element and their number. What must be evaluated once goes into `setup`."""

    def held(name: str, value: ir.Expr) -> ir.Expr:
        var = ir.Var(name, value.type, pos, synthetic=True)
        setup.append(ir.Declare(var, value, pos=pos))
        return ir.ref(var, pos)

    whole = expressions.lower(sequence, frame)
    layout = frame.file.layouts.get(whole.type)
    if layout and layout.name == "std::initializer_list" and isinstance(whole.type, ir.Struct):
        listed = held("range", whole)
        first, count = (ops.member(listed, part.name, pos) for part in whole.type.fields)
        return first, count
    if isinstance(whole, ir.Call | ir.Aggregate) and isinstance(whole.type, ir.Struct):
        objects.require_no_destructor(sequence.type, frame, pos)
        whole = held("range", whole)
    if ops.has_effects(whole):
        return None
    if (known := standard.elements(whole, frame, pos)) is not None:
        return (known[0], known[1]) if known[1] else None
    if not ir.is_place(whole):
        return None
    ends = [_end(name, sequence, whole, frame, pos) for name in ("begin", "end")]
    match ends:
        case [ir.Expr() as first, ir.AddressOf(ir.Index(same, (count,)))] if same == first:
            if not any(map(ops.has_effects, (first, count))):
                return first, ir.cast(count, ir.LONG)
    if ends[0] is None or ends[1] is None:
        return None
    first = held("first", ends[0])
    return first, held("count", ops.binary("-", ends[1], first, pos))


def _end(name: str, sequence: Cursor, whole: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr | None:
    """The `begin()` or `end()` of a class, if that is a pointer."""
    type = sequence.type.canonical
    methods = [m for m in type.get_methods() if m.spelling == name] if type.kind == T.RECORD else []
    usable = [m for m in methods if m.is_const_method() or not type.is_const_qualified()]
    if not usable:
        return None
    method = min(usable, key=lambda method: method.is_const_method())
    value = calls.applied(method, whole, (), frame, pos)
    return ops.convert(value, ops.decayed(value.type)) if ops.is_address(value.type) else None
