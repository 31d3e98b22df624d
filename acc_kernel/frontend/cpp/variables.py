"""The variables that declarations stand for, and the places that expressions designate."""

from __future__ import annotations

from dataclasses import replace

from ... import ir
from ...diagnostics import Pos, refuse
from ...ir.program import Capture
from ..cfamily import operators as ops
from ..cfamily.glue import length_text
from . import clang, members, types
from .clang import Cursor, K
from .context import Frame

_BYTES = ir.Pointer(ir.CHAR)

_LEAST, _MOST = ("min", "smaller"), ("max", "larger")


def declare(
    declaration: Cursor, frame: Frame, extents: types.Extents | None = None, on_host: bool = False
) -> ir.Var:
    """A reference on the host is captured as what it refers to."""
    file, pos = frame.file, frame.pos(declaration)
    if declaration.is_users:
        pos = file.copy.position(declaration.location.offset)
    refers = types.is_reference(declaration.type)
    type = types.lower(file, types.value_type(declaration.type), pos, extents)
    length = None
    if declaration.kind == K.PARM_DECL and isinstance(type, ir.Array) and not refers:
        length, type = ir.constant_of(type.dims[0].extent), ir.Pointer(type.element)
    is_global = on_host and declaration.linkage != clang.Linkage.NO_LINKAGE
    var = ir.Var(
        declaration.spelling.lstrip("_") or "unnamed",
        type,
        pos,
        file.link_name(declaration) if is_global else None,
        by_reference=refers and not on_host,
        reference=refers and on_host,
        constant=length is None and not refers and types.is_const(declaration.type),
    )
    if length:
        file.lengths[var] = str(length)
    if on_host:
        file.variables[declaration.canonical] = var
    else:
        frame.locals[declaration] = var
    return var


def named(reference: Cursor, frame: Frame) -> ir.Expr:
    is_in_sight = not (frame.inlined or frame.in_routine)
    return of(reference.referenced, frame, frame.pos(reference), reference if is_in_sight else None)


def of(declaration: Cursor, frame: Frame, pos: Pos, mention: Cursor | None = None) -> ir.Expr:
    """What a name designates. One that device code has not declared is the host's."""
    file = frame.file
    if (meaning := frame.bound.get(declaration)) is not None:
        return replace(meaning, pos=pos)
    var = frame.locals.get(declaration) or file.variables.get(declaration.canonical)
    if var is None:
        text, written = declaration.spelling, "" if mention is None else frame.text(mention)
        if declaration.semantic_parent.kind in clang.RECORDS:
            text = written or f"{declaration.semantic_parent.type.spelling}::{text}"
        elif declaration.linkage != clang.Linkage.NO_LINKAGE:
            text = f"::{clang.qualified_name(declaration)}"
            text = written if written.endswith(">") else text  # an instance of a template

        def extent(depth: int) -> ir.Expr:
            name = f"{declaration.spelling}_length{depth}"
            return file.host_length(
                (declaration, depth), name, length_text(text + "[0]" * depth), pos
            )

        var = declare(declaration.get_definition() or declaration, frame, extent, on_host=True)
        is_static = declaration.storage_class.name == "STATIC"
        outlives = is_static or types.is_reference(declaration.type)
        file.captures[var] = Capture(var, text, outlives=outlives)
    return ir.ref(var, pos)


def address(expr: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    """C++ has more that can be referred to than C: `c ? a : b`, `a = b`, and any temporary."""
    match expr:
        case ir.Index(ir.Expr(type=ir.Pointer()) as pointer, (ir.Const(0),)):
            return pointer
        case _ if ir.is_place(expr):
            return ops.address_of(expr, pos)
        case ir.Conditional(test, then, otherwise) if then.type == otherwise.type:
            first, second = address(then, frame, pos), address(otherwise, frame, pos)
            return ir.Conditional(test, first, second, type=first.type, pos=pos)
        case ir.Intrinsic(name, (a, b)) if name in _LEAST + _MOST and not ops.has_effects(expr):
            test = ops.binary("<", b, a, pos) if name in _LEAST else ops.binary("<", a, b, pos)
            return address(ir.Conditional(test, b, a, type=expr.type, pos=pos), frame, pos)
        case ir.Binary(",", left, right):
            return ops.sequence([left, address(right, frame, pos)])
        case ir.Assign(target) if not expr.yields_old:
            if not ops.has_effects(target):
                return ops.sequence([expr, ops.address_of(target, pos)])
            held = frame.temporary("target", ir.Pointer(target.type), pos)
            change = ops.assign(ops.dereference(held, pos), expr.value, pos, expr.op)
            return ops.sequence([ops.assign(held, ops.address_of(target, pos), pos), change, held])
    held = frame.temporary("temporary", expr.type, pos)
    return ops.sequence([ops.assign(held, expr, pos), ops.address_of(held, pos)])


def place(expr: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    return expr if ir.is_place(expr) else ops.dereference(address(expr, frame, pos), pos)


def member(whole: ir.Expr, field: Cursor, frame: Frame, pos: Pos) -> ir.Expr:
    layout = frame.file.layouts.get(whole.type)
    _require_single(field, whole.type, frame, pos)
    name = layout.fields.get(field, field.spelling) if layout else field.spelling
    part = ops.member(whole, name, pos)
    if promoted := members.promoted(part, field, frame, pos):
        return promoted
    return ops.dereference(part, pos) if types.is_reference(field.type) else part


def _require_single(part: object, whole: ir.Type, frame: Frame, pos: Pos) -> None:
    layout = frame.file.layouts.get(whole)
    if layout and part in layout.repeated:
        message = f"Device code cannot tell apart the bases that `{layout.name}` has twice."
        raise refuse(pos, message)


def related(pointer: ir.Expr, to: ir.Type, frame: Frame, pos: Pos) -> ir.Expr | None:
    """A pointer to an object, converted to one to its base or its derived class `to`."""
    source, layouts = ir.element_of(pointer.type), frame.file.layouts
    if source in layouts and to in layouts[source].bases:
        _require_single(to, source, frame, pos)
        offset = layouts[source].bases[to]
    elif to in layouts and source in layouts[to].bases:
        offset = -layouts[to].bases[source]
    else:
        return None
    if not offset:
        result = ops.convert(pointer, ir.Pointer(to))
    elif isinstance(pointer, ir.AddressOf):  # which is never null
        moved = ops.binary("+", ops.convert(pointer, _BYTES), ir.integer(offset), pos)
        result = ops.convert(moved, ir.Pointer(to))
    else:
        held = frame.temporary("whole", _BYTES, pos)
        moved = ops.binary("+", held, ir.integer(offset), pos)
        kept = ops.assign(held, ops.convert(pointer, _BYTES), pos)
        result = ops.convert(ops.conditional(kept, moved, held, pos), ir.Pointer(to))
    if path := members.path_of(ops.dereference(pointer, pos), frame):
        frame.aliases[ops.dereference(result, pos)] = path.part(path.name, offset)
    return result


def seen_as(whole: ir.Expr, type: ir.Type, frame: Frame, pos: Pos) -> ir.Expr:
    if whole.type == type:
        return whole
    pointer = related(address(whole, frame, pos), type, frame, pos)
    if pointer is None:
        name = frame.file.layouts[type].name if type in frame.file.layouts else "this type"
        raise refuse(pos, f"Device code cannot make `{name}` from this value.")
    return ops.dereference(pointer, pos)
